#include "parallel/tasks.h"

#include "parallel/scheduler.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const Run *run;
  const Tasks *tasks;
  Scheduler scheduler;
} TasksJob;

// A failed task's result.
typedef struct {
  Status status;
  char message[RUN_MESSAGE_SIZE];
} Failure;

// Results leave room for the longest run, and most end in zeros that need not travel.
static size_t used_size(TaskResult result) {
  static const char zeros[256];
  size_t size = result.size;
  while (size > sizeof zeros &&
         memcmp((char *)result.data + size - sizeof zeros, zeros, sizeof zeros) == 0)
    size -= sizeof zeros;
  return size;
}

static void run_task(Run *run, TasksJob *job, size_t index, int worker) {
  const Tasks *tasks = job->tasks;
  Status status = tasks->step(run, tasks->context, index, worker);
  if (status) {
    Failure failure = {.status = status};
    strcpy(failure.message, run->message);
    scheduler_finish(&job->scheduler,
                     (ResultHeader){.index = index, .size = sizeof failure, .has_failed = true},
                     &failure);
    return;
  }
  bool travels = job->scheduler.journal || (job->scheduler.ranks && !tasks->is_collective);
  TaskResult result = travels ? tasks->result(tasks->context, index) : (TaskResult){0};
  size_t size = used_size(result);
  scheduler_finish(&job->scheduler,
                   (ResultHeader){.index = index, .size = size, .lasting_size = size}, result.data);
}

static Status work(Run *run, void *context, size_t turn, int worker) {
  (void)turn;
  TasksJob *job = context;
  const Tasks *tasks = job->tasks;
  for (size_t index = 0; scheduler_next(run, &job->scheduler, &index);) {
    if (tasks->label && worker == 0)
      run_report(job->run, tasks->label, (double)job->scheduler.finished / (double)tasks->count);
    run_task(run, job, index, worker);
  }
  return STATUS_OK;
}

static void work_in_turn(const Run *run, TasksJob *job) {
  Run own = *run;
  own.journal = NULL;
  if (!job->tasks->is_collective) own.ranks = NULL;
  work(&own, job, 0, 0);
}

static Status place_results(Run *run, const TasksJob *job) {
  const Tasks *tasks = job->tasks;
  Status status = STATUS_OK;
  size_t cursor = 0, first_failed = SIZE_MAX;
  ResultHeader found;
  for (;;) {
    const void *bytes = scheduler_read(&job->scheduler, &cursor, &found);
    if (!bytes) return status;
    if (found.has_failed && found.index < first_failed) {
      Failure failure;
      memcpy(&failure, bytes, sizeof failure);
      first_failed = found.index;
      status = run_fail(run, failure.status, "%s", failure.message);
    }
    if (found.has_failed || found.size == 0) continue;
    TaskResult place = tasks->result(tasks->context, found.index);
    if (found.size > place.size)
      return run_fail(run, STATUS_INVALID, "the checkpoint is from another build of dpwb");
    memcpy(place.data, bytes, found.size);
    memset((char *)place.data + found.size, 0, place.size - found.size);
  }
}

// Each task takes and frees a workspace, and to map its pages anew costs a fifth of a short task.
// Once glibc has freed a block of up to 32 MB, it keeps blocks of that size for reuse, unless the
// host has set limits of its own. Not at start-up, as a file's growing columns would leave holes.
static void keep_freed_memory(void) {
  enum { BLOCK_BYTES = 31 << 20 };
  void *volatile block = malloc(BLOCK_BYTES);
  free(block);
}

Status tasks_run(Run *run, const Tasks *tasks) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, keep_freed_memory);
  bool takes_turns = tasks->is_each_parallel || tasks->is_collective;
  int workers = takes_turns || tasks->count < 2 ? 1 : run->threads;
  TasksJob job = {.run = run,
                  .tasks = tasks,
                  .scheduler = {.count = tasks->count,
                                .workers = workers,
                                .is_collective = tasks->is_collective}};
  Status status = scheduler_open(
      run, &job.scheduler, ranks_meeting(tasks->label ? tasks->label : "a search", tasks->count));
  if (!status && takes_turns) work_in_turn(run, &job);
  if (!status && !takes_turns) status = parallel_for(run, NULL, workers, work, &job);
  if (!status) status = scheduler_collect(run, &job.scheduler);
  if (!status) status = place_results(run, &job);
  if (tasks->label) run_report(run, tasks->label, 1);
  scheduler_close(&job.scheduler);
  return status;
}
