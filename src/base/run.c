#include "base/run.h"

#include <cblas.h>
#include <gsl/gsl_errno.h>
#include <stdarg.h>
#include <stdio.h>

void run_prepare_libraries(void) {
  gsl_set_error_handler_off();
  openblas_set_num_threads(1);
}

Status run_fail(Run *run, Status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(run->message, sizeof run->message, format, arguments);
  va_end(arguments);
  return status;
}

Status run_out_of_memory(Run *run) {
  return run_fail(run, STATUS_NO_MEMORY, "not enough memory");
}

Status run_poll(Run *run) {
  return run->cancel && *run->cancel ? run_fail(run, STATUS_CANCELLED, "interrupted") : STATUS_OK;
}

void run_report(const Run *run, const char *label, double fraction) {
  if (run->progress) run->progress(label, fraction);
}
