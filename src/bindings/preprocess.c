// dpwb.native.preprocess: the arithmetic of the preprocessing steps.
#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include "preprocess/principal.h"
#include "preprocess/spectra.h"
#include <math.h>

static const char *const ROW_STEPS[] = {"snv",  "msc",    "savgol", "detrend",
                                        "area", "length", "peak",   NULL};

static bool fits_columns(const RowStep *step, int columns, size_t reference_size) {
  if (step->kind == ROW_MSC) return reference_size == (size_t)columns;
  if (step->order < 0 || step->order > MOST_POLYNOMIAL_ORDER) return false;
  if (step->kind != ROW_SAVGOL) return true;
  return step->window > step->order && step->window <= columns && step->derivative >= 0;
}

// rows(data, step) -> columns
static int rows(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  Dataset data = dataset_check(L, 1, arena);
  size_t reference_size = 0;
  RowStep step = {.kind = field_choice(L, 2, "kind", ROW_STEPS),
                  .reference = field_numbers(L, 2, "reference", &reference_size),
                  .order = (int)field_integer(L, 2, "order", 0),
                  .window = (int)field_integer(L, 2, "window", 0),
                  .derivative = (int)field_integer(L, 2, "derivative", 0)};
  luaL_argcheck(L, fits_columns(&step, data.columns, reference_size), 2, "it does not fit");
  double **out = columns_push(L, data.rows, data.columns, arena);
  binding_check(L, spectra_apply(session_run(L), &data, &step, out));
  return 1;
}

// cells(data, function) -> columns
static int cells(lua_State *L) {
  enum { PLAIN, LOG, ASINH };
  static const char *const names[] = {"plain", "log", "asinh", NULL};
  Arena *arena = binding_push_arena(L);
  Dataset data = dataset_check(L, 1, arena);
  int function = luaL_checkoption(L, 2, NULL, names);
  double **out = columns_push(L, data.rows, data.columns, arena);
  for (int j = 0; j < data.columns; j++)
    for (size_t i = 0; i < data.rows; i++) {
      double cell = dataset_cell(&data, i, j);
      if (function == LOG) cell = cell <= 0 ? -INFINITY : log(cell);
      out[j][i] = function == ASINH ? asinh(cell) : cell;
    }
  return 1;
}

// count_cells(data) -> numbers
static int count_cells(lua_State *L) {
  Dataset data = dataset_check(L, 1, binding_push_arena(L));
  double *counts = sequence_push_numbers(L, data.rows);
  for (size_t i = 0; i < data.rows; i++) counts[i] = data.columns;
  for (int j = 0; j < data.columns; j++)
    for (size_t i = 0; i < data.rows; i++) counts[i] -= isnan(data.values[j][i]) ? 1 : 0;
  return 1;
}

// principal(data, count) -> {axes, variances, total}
static int principal(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  Dataset data = dataset_check(L, 1, arena);
  size_t length = data.rows;
  const double *weights = field_numbers(L, 1, "weights", &length);
  luaL_argcheck(L, !weights || length == data.rows, 1, "one weight for each row expected");
  PrincipalAxes found = {.count = (int)luaL_checkinteger(L, 2)};
  luaL_argcheck(L, found.count > 0 && found.count <= data.columns, 2, "out of range");
  found.axes = arena_doubles(arena, (size_t)found.count * data.columns);
  found.variances = arena_doubles(arena, found.count);
  binding_check_arena(L, arena);
  binding_check(L, principal_find(session_run(L), &data, weights, &found));
  lua_newtable(L);
  set_numbers(L, "axes", found.axes, (size_t)found.count * data.columns);
  set_numbers(L, "variances", found.variances, found.count);
  set_number(L, "total", found.total);
  return 1;
}

// project(data, axes) -> columns
static int project(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  Dataset data = dataset_check(L, 1, arena);
  size_t size = 0;
  const double *axes = sequence_numbers(L, 2, &size);
  luaL_argcheck(L, data.columns > 0 && size > 0 && size % data.columns == 0, 2, "it does not fit");
  int count = (int)(size / data.columns);
  double **out = columns_push(L, data.rows, count + 1, arena);
  binding_check(L, principal_project(session_run(L), &data, axes, count, out));
  return 1;
}

int open_preprocess(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"rows", rows},           {"cells", cells},     {"count_cells", count_cells},
      {"principal", principal}, {"project", project}, {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
