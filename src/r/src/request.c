#include "glue.h"
#include <R_ext/Memory.h>
#include <R_ext/Utils.h>
#include <R_ext/Visibility.h>
#include <limits.h>

enum { POLL_MILLISECONDS = 50 }; // between looks for Ctrl-C
enum { SPARE_BYTES = 1 << 28 };  // filling these takes far longer than a collection

Dpwb *interpreter;
static DpwbStatus status = DPWB_DONE;

static SEXP wait_for_the_end(void *unused) {
  (void)unused;
  status = dpwb_wait(interpreter, POLL_MILLISECONDS);
  while (status == DPWB_RUNNING) {
    R_CheckUserInterrupt();
    status = dpwb_wait(interpreter, POLL_MILLISECONDS);
  }
  return R_NilValue;
}

static void stop_if_running(void *unused) {
  (void)unused;
  if (status != DPWB_RUNNING) return;
  dpwb_cancel(interpreter);
  status = dpwb_wait(interpreter, INT_MAX);
}

DpwbStatus request_run(const char *name, const DpwbValue *arguments, size_t count) {
  if (status == DPWB_RUNNING) Rf_error("dpwb is busy with another call");
  dpwb_start(interpreter, name, arguments, count);
  R_ExecWithCleanup(wait_for_the_end, NULL, stop_if_running, NULL);
  return status;
}

// To R a result is a few bytes, so a loop could fill the memory with dead ones before R collects.
static void collect_if_doubled(double bytes) {
  static double live_bytes; // after the last collection
  if (bytes < 2 * live_bytes + SPARE_BYTES) return;
  R_gc();
  if (request_run("library.collect", NULL, 0) == DPWB_DONE)
    live_bytes = dpwb_result(interpreter)->number;
}

static SEXP request(SEXP name, SEXP arguments) {
  DpwbValue listed = argument_from(arguments);
  DpwbStatus ending = request_run(CHAR(Rf_asChar(name)), listed.items, listed.count);
  const DpwbValue *result = dpwb_result(interpreter);
  const char *names[] = {"is_done", "value", "notes", ""};
  SEXP reply = PROTECT(Rf_mkNamed(VECSXP, names));
  SET_VECTOR_ELT(reply, 0, Rf_ScalarLogical(ending == DPWB_DONE));
  SET_VECTOR_ELT(reply, 1, result_from(result, arguments));
  SET_VECTOR_ELT(reply, 2, Rf_ScalarString(Rf_mkCharCE(dpwb_notes(interpreter), CE_UTF8)));
  if (result->kind == DPWB_OBJECT) collect_if_doubled(result->number);
  UNPROTECT(1);
  return reply;
}

attribute_visible void R_init_dpwb(DllInfo *package) {
  static const R_CallMethodDef routines[] = {{"request", (DL_FUNC)request, 2}, {NULL, NULL, 0}};
  R_registerRoutines(package, NULL, routines, NULL, NULL);
  R_useDynamicSymbols(package, FALSE);
  handle_register(package);
  interpreter = dpwb_open();
  if (!interpreter) Rf_error("there is no memory to start dpwb");
}
