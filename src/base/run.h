// The run context: all that the core knows of its host. The core never prints, exits or jumps.
#pragma once

#include <signal.h>
#include <stdbool.h>

typedef enum {
  STATUS_OK,
  STATUS_INVALID, // the input cannot be used
  STATUS_IO,
  STATUS_NO_MEMORY,
  STATUS_CANCELLED,
} Status;

enum { RUN_MESSAGE_SIZE = 1024 };

typedef struct Run {
  int threads;
  const volatile sig_atomic_t *cancel;                  // may be NULL; polled by long work
  void (*progress)(const char *label, double fraction); // may be NULL; fraction 1 ends the work
  const struct Ranks *ranks;      // NULL for a process on its own, and inside a task
  struct Journal *journal;        // the checkpoint of the tasks that are run, or NULL
  char message[RUN_MESSAGE_SIZE]; // why the last call failed
} Run;

// Keeps GSL from aborting and OpenBLAS at one thread. Call it before any other core function.
// Returns the default number of threads: OMP_NUM_THREADS, or else one for each core.
int run_prepare_libraries(void);

// Sets the run's threads, to fewer if a limit on the address space has no room for them all. Call
// it before any fit: it fails if there is no room for one.
Status run_set_threads(Run *run, int wanted);

// Records the message and returns the status, as in `return run_fail(run, STATUS_INVALID, ...)`.
__attribute__((format(printf, 3, 4))) Status run_fail(Run *run, Status status, const char *format,
                                                      ...);
Status run_out_of_memory(Run *run);

// STATUS_CANCELLED once the host has asked to stop.
Status run_poll(Run *run);

// Any thread may report, and a label's fraction only rises.
void run_report(const Run *run, const char *label, double fraction);
