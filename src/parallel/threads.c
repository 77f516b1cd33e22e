#include "parallel/threads.h"

#include <omp.h>
#include <signal.h>
#include <stdatomic.h>

typedef struct {
  Run *run;
  const char *label;
  size_t count;
  ParallelStep step;
  void *context;
  atomic_size_t next;
  size_t failed_index;
  Status status;
} Loop;

static void record_failure(Loop *loop, size_t index, Status status, const char *message) {
  loop->next = loop->count;
#pragma omp critical(parallel_failure)
  if (!loop->status || index < loop->failed_index) {
    loop->failed_index = index;
    loop->status = run_fail(loop->run, status, "%s", message);
  }
}

static void work(Loop *loop, int worker) {
  Run own; // an initializer would also clear the long message, in every pass over the rows
  own.threads = 1;
  own.cancel = loop->run->cancel;
  own.progress = NULL;
  own.ranks = NULL;
  own.journal = NULL;
  for (size_t index = loop->next++; index < loop->count; index = loop->next++) {
    if (loop->label && worker == 0)
      run_report(loop->run, loop->label, (double)index / (double)loop->count);
    Status status = run_poll(&own);
    if (!status) status = loop->step(&own, loop->context, index, worker);
    if (status) record_failure(loop, index, status, own.message);
  }
}

Status parallel_for(Run *run, const char *label, size_t count, ParallelStep step, void *context) {
  Loop loop = {.run = run, .label = label, .count = count, .step = step, .context = context};
  if (run->threads > 1 && count > 1) {
#pragma omp parallel num_threads(run->threads)
    work(&loop, omp_get_thread_num());
  } else {
    work(&loop, 0);
  }
  if (label) run_report(run, label, 1);
  return loop.status;
}

bool thread_start(pthread_t *thread, void *(*body)(void *context), void *context) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before); // which the new thread inherits
  bool has_started = pthread_create(thread, NULL, body, context) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return has_started;
}

static struct timespec time_in(double seconds) {
  enum { BILLION = 1000000000 };
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  long nanoseconds = now.tv_nsec + (long)(seconds * BILLION);
  return (struct timespec){.tv_sec = now.tv_sec + nanoseconds / BILLION,
                           .tv_nsec = nanoseconds % BILLION};
}

bool thread_join_within(pthread_t thread, double seconds) {
  struct timespec end = time_in(seconds);
  return pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &end) == 0;
}

void thread_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double seconds) {
  struct timespec end = time_in(seconds);
  pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &end);
}
