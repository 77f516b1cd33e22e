// The mail between ranks, and how a run on several ranks ends.
//
// A thread on each rank reads the mail while the script computes. So rank 0 can give out tasks in
// the middle of one of its own, and a failed or silent rank ends the run whatever the others are
// doing.
#pragma once

#include "mpi/transport.h"
#include "parallel/ranks.h"

// Starts MPI. NULL if it cannot serve threads. A rank is lost after `patience` seconds of silence.
const Ranks *mailbox_open(const Transport *transport, int patience);

// Ends MPI, after all ranks have agreed to.
void mailbox_close(void);

// Ends all ranks with this status. Rank 0 shows the message, which may be empty, unless it comes to
// a failure of its own first.
_Noreturn void mailbox_fail(int status, const char *message);

// The same in a few seconds, unless the ranks have come to that failure in good order by then.
void mailbox_foretell_failure(int status, const char *message);
