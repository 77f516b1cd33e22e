// libdpwb's values as R's.
#include "glue.h"
#include <R_ext/Memory.h>
#include <limits.h>
#include <math.h>

static SEXP string_of(const DpwbValue *text) {
  return Rf_mkCharLenCE(text->data, (int)text->length, CE_UTF8);
}

static double or_missing(double number) {
  return isnan(number) ? NA_REAL : number;
}

// A vector is a matrix of one column.
static SEXP fill(SEXP target, const double *cells, size_t rows, size_t width) {
  double *by_columns = REAL(target);
  for (size_t i = 0; i < rows; i++)
    for (size_t j = 0; j < width; j++) by_columns[j * rows + i] = or_missing(cells[i * width + j]);
  return target;
}

static SEXP items_of(const DpwbValue *value, SEXP lent) {
  SEXP list = PROTECT(Rf_allocVector(VECSXP, (R_xlen_t)value->count));
  for (size_t i = 0; i < value->count; i++)
    SET_VECTOR_ELT(list, (R_xlen_t)i, result_from(&value->items[i], lent));
  UNPROTECT(1);
  return list;
}

static SEXP record_of(const DpwbValue *value, SEXP lent) {
  SEXP record = PROTECT(items_of(value, lent));
  SEXP names = PROTECT(Rf_allocVector(STRSXP, (R_xlen_t)value->count));
  for (size_t i = 0; i < value->count; i++)
    SET_STRING_ELT(names, (R_xlen_t)i, Rf_mkCharCE(value->items[i].name, CE_UTF8));
  Rf_setAttrib(record, R_NamesSymbol, names);
  UNPROTECT(2);
  return record;
}

// Calls a function of base R, with one argument or two.
static SEXP in_r(const char *name, SEXP first, SEXP second) {
  PROTECT(first);
  SEXP function = Rf_install(name);
  SEXP call = PROTECT(second ? Rf_lang3(function, first, second) : Rf_lang2(function, first));
  SEXP result = Rf_eval(call, R_BaseEnv);
  UNPROTECT(2);
  return result;
}

// A level that no row has is NA, so that an unused "outlier" does not make text of the numbers.
static SEXP levels_of(const DpwbValue *value) {
  const int32_t *codes = value->data;
  bool *is_used = (bool *)S_alloc((long)value->count, sizeof *is_used);
  for (size_t i = 0; i < value->length; i++)
    if (codes[i] >= 0) is_used[codes[i]] = true;
  SEXP levels = PROTECT(items_of(value, R_NilValue));
  for (size_t k = 0; k < value->count; k++)
    if (!is_used[k]) SET_VECTOR_ELT(levels, (R_xlen_t)k, Rf_ScalarLogical(NA_LOGICAL));
  UNPROTECT(1);
  return in_r("unlist", levels, NULL);
}

static SEXP labels_of(const DpwbValue *value) {
  const int32_t *codes = value->data;
  SEXP labels = PROTECT(Rf_allocVector(INTSXP, (R_xlen_t)value->length));
  int *positions = INTEGER(labels);
  for (size_t i = 0; i < value->length; i++)
    positions[i] = codes[i] < 0 ? NA_INTEGER : codes[i] + 1;
  if (value->count) labels = in_r("[", levels_of(value), labels);
  UNPROTECT(1);
  return labels;
}

// Of the classes "dpwb_TYPE" and "dpwb".
static SEXP object_of(const DpwbValue *value, SEXP lent) {
  char own[64];
  snprintf(own, sizeof own, "dpwb_%s", (const char *)value->data);
  SEXP object = PROTECT(Rf_allocVector(VECSXP, 1));
  SET_VECTOR_ELT(object, 0, handle_new(value->integer, lent));
  SEXP classes = PROTECT(Rf_allocVector(STRSXP, 2));
  SET_STRING_ELT(classes, 0, Rf_mkChar(own));
  SET_STRING_ELT(classes, 1, Rf_mkChar("dpwb"));
  Rf_setAttrib(object, R_ClassSymbol, classes);
  UNPROTECT(2);
  return object;
}

SEXP result_from(const DpwbValue *value, SEXP lent) {
  size_t length = value->length;
  switch (value->kind) {
  case DPWB_BOOLEAN:
    return Rf_ScalarLogical((int)value->integer);
  case DPWB_INTEGER:
    if (fabs((double)value->integer) > INT_MAX) return Rf_ScalarReal((double)value->integer);
    return Rf_ScalarInteger((int)value->integer);
  case DPWB_NUMBER:
    return Rf_ScalarReal(or_missing(value->number));
  case DPWB_TEXT:
    return Rf_ScalarString(string_of(value));
  case DPWB_NUMBERS:
    return fill(Rf_allocVector(REALSXP, (R_xlen_t)length), value->data, length, 1);
  case DPWB_CODES:
    return labels_of(value);
  case DPWB_MATRIX:
    return fill(Rf_allocMatrix(REALSXP, (int)length, (int)value->count), value->data, length,
                value->count);
  case DPWB_LIST:
    return items_of(value, lent);
  case DPWB_RECORD:
    return record_of(value, lent);
  case DPWB_FRAME:
    return in_r("list2DF", record_of(value, lent), NULL);
  case DPWB_OBJECT:
    return object_of(value, lent);
  default:
    return R_NilValue;
  }
}
