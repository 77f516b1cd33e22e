#include "base/tasks.h"

Status tasks_run(Run *run, const Tasks *tasks) {
  if (!tasks->is_each_parallel)
    return parallel_for(run, tasks->label, tasks->count, tasks->step, tasks->context);
  Status status = STATUS_OK;
  for (size_t index = 0; index < tasks->count && !status; index++) {
    if (tasks->label) run_report(run, tasks->label, (double)index / (double)tasks->count);
    status = tasks->step(run, tasks->context, index, 0);
  }
  if (tasks->label) run_report(run, tasks->label, 1);
  return status;
}
