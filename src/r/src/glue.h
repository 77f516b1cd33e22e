// R's side of libdpwb.
#pragma once

#define R_NO_REMAP
#include "dpwb.h"
#include <R_ext/Rdynload.h>
#include <Rinternals.h>

extern Dpwb *interpreter;

// Runs a call to its end, or until the user interrupts it.
DpwbStatus request_run(const char *name, const DpwbValue *arguments, size_t count);

// An argument that as_argument() has prepared. The value lasts until R's .Call returns.
DpwbValue argument_from(SEXP object);

// `lent` is what the objects in the result must keep alive.
SEXP result_from(const DpwbValue *value, SEXP lent);

// A handle is a vector that releases its object when it is collected, and that saveRDS can write.
void handle_register(DllInfo *package);
SEXP handle_new(int64_t number, SEXP lent);
int64_t handle_number(SEXP handle);
