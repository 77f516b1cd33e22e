// R's values as libdpwb's. Doubles are lent, as R changes no vector that something still holds.
#include "glue.h"
#include <R_ext/Memory.h>
#include <limits.h>
#include <math.h>
#include <string.h>

static DpwbValue *new_items(DpwbValue *owner, R_xlen_t count) {
  DpwbValue *items = (DpwbValue *)R_alloc(count, sizeof *items);
  owner->items = items;
  owner->count = count;
  return items;
}

static const char *text_at(SEXP texts, R_xlen_t i) {
  return Rf_translateCharUTF8(STRING_ELT(texts, i));
}

static DpwbValue text_from(const char *text) {
  return (DpwbValue){.kind = DPWB_TEXT, .data = text, .length = strlen(text)};
}

static DpwbValue numbers_from(const double *numbers, R_xlen_t length) {
  return (DpwbValue){.kind = DPWB_NUMBERS, .data = numbers, .length = length};
}

static DpwbValue codes_from(SEXP factor) {
  DpwbValue value = {.kind = DPWB_CODES, .length = XLENGTH(factor)};
  value.is_category = !Rf_inherits(factor, "dpwb_text");
  const int *given = INTEGER_RO(factor);
  int32_t *codes = (int32_t *)R_alloc(value.length, sizeof *codes);
  for (size_t i = 0; i < value.length; i++) codes[i] = given[i] == NA_INTEGER ? -1 : given[i] - 1;
  value.data = codes;
  SEXP levels = Rf_getAttrib(factor, R_LevelsSymbol);
  DpwbValue *items = new_items(&value, XLENGTH(levels));
  for (R_xlen_t k = 0; k < XLENGTH(levels); k++) items[k] = text_from(text_at(levels, k));
  return value;
}

static DpwbValue column_from(SEXP column) {
  return Rf_isFactor(column) ? codes_from(column) : numbers_from(REAL_RO(column), XLENGTH(column));
}

// From a list of the cells, as a matrix or a list of columns, and their names.
static DpwbValue frame_from(SEXP table) {
  SEXP cells = VECTOR_ELT(table, 0), names = VECTOR_ELT(table, 1);
  DpwbValue value = {.kind = DPWB_FRAME};
  DpwbValue *columns = new_items(&value, XLENGTH(names));
  for (R_xlen_t j = 0; j < XLENGTH(names); j++) {
    if (Rf_isMatrix(cells))
      columns[j] = numbers_from(REAL_RO(cells) + j * Rf_nrows(cells), Rf_nrows(cells));
    else
      columns[j] = column_from(VECTOR_ELT(cells, j));
    columns[j].name = text_at(names, j);
  }
  return value;
}

static DpwbValue list_from(SEXP list) {
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  DpwbValue value = {.kind = Rf_isNull(names) ? DPWB_LIST : DPWB_RECORD};
  DpwbValue *items = new_items(&value, XLENGTH(list));
  for (R_xlen_t i = 0; i < XLENGTH(list); i++) {
    items[i] = argument_from(VECTOR_ELT(list, i));
    if (!Rf_isNull(names)) items[i].name = text_at(names, i);
  }
  return value;
}

static DpwbValue number_from(double number) {
  if (number == trunc(number) && fabs(number) <= INT_MAX)
    return (DpwbValue){.kind = DPWB_INTEGER, .integer = (int64_t)number};
  return (DpwbValue){.kind = DPWB_NUMBER, .number = number};
}

DpwbValue argument_from(SEXP object) {
  if (Rf_isNull(object)) return (DpwbValue){.kind = DPWB_NOTHING};
  if (Rf_inherits(object, "dpwb"))
    return (DpwbValue){.kind = DPWB_OBJECT, .integer = handle_number(VECTOR_ELT(object, 0))};
  if (Rf_inherits(object, "dpwb_table")) return frame_from(object);
  if (Rf_isNewList(object)) return list_from(object);
  if (Rf_isMatrix(object)) // which R has transposed
    return (DpwbValue){.kind = DPWB_MATRIX,
                       .data = REAL_RO(object),
                       .length = Rf_ncols(object),
                       .count = Rf_nrows(object)};
  if (Rf_isString(object)) return text_from(text_at(object, 0));
  if (Rf_isLogical(object))
    return (DpwbValue){.kind = DPWB_BOOLEAN, .integer = Rf_asLogical(object)};
  if (Rf_isReal(object) && XLENGTH(object) == 1) return number_from(Rf_asReal(object));
  return column_from(object);
}
