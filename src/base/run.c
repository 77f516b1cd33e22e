#include "base/run.h"

#include "base/address_space.h"
#include <cblas.h>
#include <gsl/gsl_errno.h>
#include <omp.h>
#include <stdarg.h>
#include <stdio.h>

int run_prepare_libraries(void) {
  // An OpenBLAS built for OpenMP sets OpenMP's count along with its own.
  static int default_threads;
  if (!default_threads) default_threads = omp_get_max_threads();
  gsl_set_error_handler_off();
  openblas_set_num_threads(1);
  return default_threads;
}

Status run_set_threads(Run *run, int wanted) {
  int count = address_space_secure_threads(wanted);
  if (count == 0)
    return run_fail(run, STATUS_NO_MEMORY,
                    "not enough memory: OpenBLAS needs %d MB of address space; raise ulimit -v",
                    BLAS_BUFFER_MEGABYTES);
  run->threads = count;
  return STATUS_OK;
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
