// Gives numbered tasks to whichever thread of whichever rank is free, leaves out those that the
// run's checkpoint holds, and brings every result to every rank.
//
// Rank 0, the coordinator, gives out the tasks and keeps the checkpoint. It works like the others,
// and answers them in the background. Quick tasks go out several at a time.
#pragma once

#include "parallel/journal.h"
#include "parallel/ranks.h"
#include <pthread.h>

typedef struct {
  size_t index;
  size_t size, lasting_size; // of its bytes, and of that first part which a checkpoint keeps
  bool has_failed;           // no later task starts, and no checkpoint keeps it
} ResultHeader;

// The largest allotment of tasks, which bounds a message and the buffer for it.
enum { SCHEDULER_MOST_AT_ONCE = 1024 };

typedef struct {
  // The caller sets these on a zeroed scheduler.
  size_t count;
  int workers;        // the threads of this rank that take tasks
  bool is_collective; // every rank runs every task

  const Ranks *ranks;
  Journal *journal;
  uint64_t chapter;
  bool is_open;
  pthread_mutex_t lock;
  bool *is_restored;
  size_t next, end; // the tasks still to give out lie between these
  _Atomic size_t finished;
  Buffer results, copy;
  bool is_out_of_memory;
  // What another rank has been given.
  size_t allotment[SCHEDULER_MOST_AT_ONCE], allotment_next, allotment_size;
  bool has_asked;
  double start_time;
} Scheduler;

// All ranks open a scheduler together, with the same count and meeting.
Status scheduler_open(Run *run, Scheduler *scheduler, Meeting meeting);

// Gives the next task for the calling thread, unless none is left or the run is cancelled.
bool scheduler_next(Run *run, Scheduler *scheduler, size_t *index);

// Hands in a task's result, from any thread.
void scheduler_finish(Scheduler *scheduler, ResultHeader result, const void *bytes);

// Waits for the other ranks' results, once this rank's threads have finished.
Status scheduler_collect(Run *run, Scheduler *scheduler);

// After scheduler_collect: the bytes of the next result, in no order, or NULL. `cursor` starts at
// 0.
const void *scheduler_read(const Scheduler *scheduler, size_t *cursor, ResultHeader *result);

// The same before it, when only rank 0 has results. The bytes are valid until the next call.
const void *scheduler_peek(Scheduler *scheduler, size_t *cursor, ResultHeader *result);

// Accepts a scheduler in any state.
void scheduler_close(Scheduler *scheduler);
