// Deals numbered tasks to whichever thread of whichever rank is free, leaves out those that the
// run's checkpoint holds, and brings every result to every rank.
//
// Rank 0 deals and keeps the checkpoint. It works like the others, and answers them in the
// background. Quick tasks go out several at a time.
#pragma once

#include "parallel/journal.h"
#include "parallel/ranks.h"
#include <pthread.h>

typedef struct {
  size_t index;
  size_t size, lasting_size; // of its bytes, and of that first part which a checkpoint keeps
  bool has_failed;           // no later task starts, and no checkpoint keeps it
} DealResult;

enum { DEAL_MOST_AT_ONCE = 1024 };

typedef struct {
  // The caller sets these on a zeroed deal.
  size_t count;
  int workers;        // the threads of this rank that take tasks
  bool is_collective; // every rank runs every task

  const Ranks *ranks;
  Journal *journal;
  uint64_t chapter;
  bool is_open;
  pthread_mutex_t lock;
  bool *is_restored;
  size_t next, end; // the tasks still to deal lie between these
  _Atomic size_t finished;
  Buffer results, copy;
  bool is_out_of_memory;
  // What another rank has been dealt.
  size_t hand[DEAL_MOST_AT_ONCE], hand_next, hand_size;
  bool has_asked;
  double start_time;
} Deal;

// All ranks open a deal together, with the same count and step.
Status deal_open(Run *run, Deal *deal, Step step);

// Gives the next task for the calling thread, unless none is left or the run is cancelled.
bool deal_next(Run *run, Deal *deal, size_t *index);

// Hands in a task's result, from any thread.
void deal_finish(Deal *deal, DealResult result, const void *bytes);

// Waits for the other ranks' results, once this rank's threads have finished.
Status deal_collect(Run *run, Deal *deal);

// After deal_collect: the bytes of the next result, in no order, or NULL. `cursor` starts at 0.
const void *deal_read(const Deal *deal, size_t *cursor, DealResult *result);

// The same before it, when only rank 0 has results. The bytes are valid until the next call.
const void *deal_peek(Deal *deal, size_t *cursor, DealResult *result);

// Accepts a deal in any state.
void deal_close(Deal *deal);
