// Long, independent tasks whose results are plain bytes: grid cells, starts, chains. Because a
// result can be copied, a task may run on another rank or come from a checkpoint.
#pragma once

#include "parallel/threads.h"

typedef struct {
  void *data; // holds no pointers
  size_t size;
} TaskResult;

typedef struct {
  const char *label; // for progress, or NULL
  size_t count;
  ParallelStep step;                                 // its only lasting effect is its result
  TaskResult (*result)(void *context, size_t index); // the memory for that
  void *context;
  // Few large tasks: they take turns on the calling thread, each with all of the run's threads.
  bool is_each_parallel;
  // They take turns on every rank, because they read distributed data or call back to the script.
  bool is_collective;
} Tasks;

// As parallel_for. On success every task's result is in place, on every rank.
Status tasks_run(Run *run, const Tasks *tasks);
