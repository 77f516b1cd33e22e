// A handle is an ALTREP vector, because only those have a say in how they are serialized. Its bytes
// are its number, so that identical() tells two results apart.
#include "glue.h"
#include <R_ext/Altrep.h>
#include <string.h>

static R_altrep_class_t handle_class;

static int64_t number_in(SEXP pointer) {
  return (int64_t)(intptr_t)R_ExternalPtrAddr(pointer);
}

static void release(SEXP pointer) {
  dpwb_release(interpreter, number_in(pointer));
}

SEXP handle_new(int64_t number, SEXP lent) {
  SEXP pointer = PROTECT(R_MakeExternalPtr((void *)(intptr_t)number, R_NilValue, lent));
  R_RegisterCFinalizer(pointer, release);
  SEXP bytes = PROTECT(Rf_allocVector(RAWSXP, sizeof number));
  memcpy(RAW(bytes), &number, sizeof number);
  SEXP handle = R_new_altrep(handle_class, pointer, bytes);
  UNPROTECT(2);
  return handle;
}

int64_t handle_number(SEXP handle) {
  if (!R_altrep_inherits(handle, handle_class))
    Rf_error("this result was saved in R's old format 2, which cannot hold it");
  return number_in(R_altrep_data1(handle));
}

static const DpwbValue *call_with(const char *name, DpwbValue argument) {
  DpwbStatus status = request_run(name, &argument, 1);
  const DpwbValue *result = dpwb_result(interpreter);
  if (status != DPWB_DONE) Rf_error("%s", (const char *)result->data);
  return result;
}

static SEXP pack(SEXP handle) {
  DpwbValue object = {.kind = DPWB_OBJECT, .integer = handle_number(handle)};
  const DpwbValue *packed = call_with("library.pack", object);
  SEXP bytes = Rf_allocVector(RAWSXP, (R_xlen_t)packed->length);
  memcpy(RAW(bytes), packed->data, packed->length);
  return bytes;
}

static SEXP unpack(SEXP class, SEXP bytes) {
  (void)class;
  DpwbValue packed = {.kind = DPWB_TEXT, .data = RAW(bytes), .length = XLENGTH(bytes)};
  return handle_new(call_with("library.unpack", packed)->integer, R_NilValue);
}

static SEXP share(SEXP handle, Rboolean is_deep) {
  (void)is_deep;
  return handle;
}

static R_xlen_t length_of(SEXP handle) {
  return XLENGTH(R_altrep_data2(handle));
}

static void *bytes_of(SEXP handle, Rboolean is_writable) {
  (void)is_writable;
  return RAW(R_altrep_data2(handle));
}

void handle_register(DllInfo *package) {
  handle_class = R_make_altraw_class("handle", "dpwb", package);
  R_set_altrep_Serialized_state_method(handle_class, pack);
  R_set_altrep_Unserialize_method(handle_class, unpack);
  R_set_altrep_Duplicate_method(handle_class, share);
  R_set_altrep_Length_method(handle_class, length_of);
  R_set_altvec_Dataptr_method(handle_class, bytes_of);
}
