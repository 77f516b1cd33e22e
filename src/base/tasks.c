#include "base/tasks.h"

Status tasks_run(Run *run, const Tasks *tasks) {
  return parallel_for(run, tasks->label, tasks->count, tasks->step, tasks->context);
}
