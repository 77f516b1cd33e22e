// Loops over threads whose results do not depend on the number of threads, and threads that
// work in the background.
#pragma once

#include "base/run.h"
#include <pthread.h>
#include <stddef.h>

// One step of a loop. `run` is the step's own: it has one thread and takes its error message.
// `worker` is below the loop's thread count, and no two steps that run at once share it.
typedef Status (*ParallelStep)(Run *run, void *context, size_t index, int worker);

// Runs steps 0 .. count - 1, handed out in order to whichever thread is free. After a failure or a
// cancellation no further step starts, and the failure with the lowest index is returned.
// With a `label` the loop reports its progress.
Status parallel_for(Run *run, const char *label, size_t count, ParallelStep step, void *context);

// Starts a thread that takes no signals, as Ctrl-C has to interrupt the script's own waits.
bool thread_start(pthread_t *thread, void *(*body)(void *context), void *context);

// Joins a thread and returns true, unless it runs for longer than this.
bool thread_join_within(pthread_t thread, double seconds);

// Waits for a condition, but no longer than this.
void thread_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double seconds);
