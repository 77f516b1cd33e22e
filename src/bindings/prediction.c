// dpwb.native.prediction: applying a mixture to rows, and drawing rows from it.
#include "bindings/binding.h"
#include "bindings/mixture.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include "bindings/shards.h"
#include "mixture/predict/assign.h"
#include "mixture/predict/draw.h"
#include "mixture/predict/typicality.h"
#include "mixture/predict/unmeasured.h"
#include <math.h>
#include <string.h>

// Pushes codes that read as the `names` of the table at `index`, if it has any.
static int32_t *push_labels(lua_State *L, size_t rows, int index) {
  int32_t *labels = sequence_push_codes(L, rows);
  lua_getfield(L, index, "names");
  sequence_set_levels(L, -2);
  return labels;
}

// If the third argument asks for this output, makes it in the table on top. Width 0 is a sequence.
static double *make_output(lua_State *L, const char *key, size_t rows, size_t width) {
  if (!field_boolean(L, 3, key)) return NULL;
  double *values = width ? matrix_push(L, rows, width) : sequence_push_numbers(L, rows);
  lua_setfield(L, -2, key);
  return values;
}

static double **make_imputed(lua_State *L, const Dataset *data, Arena *arena) {
  double **imputed = columns_push(L, data->rows, data->columns, arena);
  for (int j = 0; j < data->columns; j++)
    memcpy(imputed[j], data->values[j], data->rows * sizeof(double));
  lua_setfield(L, -2, "imputed");
  return imputed;
}

static void impute_in_data_units(const Dataset *data, double **imputed) {
  for (int j = 0; j < data->columns; j++)
    for (size_t i = 0; i < data->rows; i++)
      if (isnan(data->values[j][i]))
        imputed[j][i] = data->center[j] + data->scale[j] * imputed[j][i];
}

// A row's density is over the cells that it has, in the columns that every component had.
static void to_data_units(const Rows *rows, const bool *is_unmeasured, int groups,
                          double *log_density) {
  const Dataset *data = &rows->data;
  for (int j = 0; j < data->columns; j++) {
    double log_scale = log(data->scale[j]);
    if (is_unmeasured)
      for (int g = 0; g < groups; g++) log_scale *= !is_unmeasured[g * data->columns + j];
    if (!rows_have_missing(rows)) {
      for (size_t i = 0; i < data->rows; i++) log_density[i] -= log_scale;
      continue;
    }
    const double *values = data->values[j];
    for (size_t i = 0; i < data->rows; i++) log_density[i] -= isnan(values[i]) ? 0 : log_scale;
  }
}

// The field `unmeasured` of the table at `index` as components x columns, or NULL.
static const bool *check_unmeasured(lua_State *L, int index, const Form *form, Arena *arena) {
  int top = lua_gettop(L);
  if (!lua_getfield(L, index, "unmeasured")) {
    lua_settop(L, top);
    return NULL;
  }
  bool *is_unmeasured = arena_alloc(arena, form->components, form->columns);
  binding_check_arena(L, arena);
  for (int g = 0; g < form->groups; g++) {
    lua_geti(L, top + 1, g + 1);
    for (lua_Integer k = 1; lua_geti(L, -1, k); k++) {
      lua_Integer column = luaL_checkinteger(L, -1) - 1;
      luaL_argcheck(L, column >= 0 && column < form->columns, index, "there is no such column");
      is_unmeasured[(size_t)g * form->columns + column] = true;
      lua_pop(L, 1);
    }
    lua_pop(L, 2);
  }
  lua_settop(L, top);
  return is_unmeasured;
}

// The first argument's `matrix` is read in place, as to copy it would take as long as the rest.
static Rows check_matrix_rows(lua_State *L) {
  size_t width = 0, centers = 0, scales = 0;
  Rows rows = {0};
  rows.matrix = matrix_values(L, -1, &rows.data.rows, &width);
  rows.data.columns = (int)width;
  rows.data.center = field_numbers(L, 1, "center", &centers);
  rows.data.scale = field_numbers(L, 1, "scale", &scales);
  luaL_argcheck(L, centers == width && scales == width, 1, "the columns do not fit the model");
  return rows;
}

// assign(data, mixture, wanted) -> outputs
static int assign(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  Rows rows = lua_getfield(L, 1, "matrix") ? check_matrix_rows(L) : rows_check(L, 1, 2, arena);
  Mixture mixture = mixture_check(L, 2, arena);
  size_t n = rows.data.rows;
  lua_newtable(L);
  Assignment assignment = {
      .posterior = make_output(L, "posterior", n, mixture.form.components),
      .log_density = make_output(L, "log_density", n, 0),
      .answers.distances = make_output(L, "distances", n, 0),
      .answers.dimensions = make_output(L, "dimensions", n, 0),
      .answers.scores = make_output(L, "scores", n, field_integer(L, 2, "factors", 0)),
      .answers.imputed = field_boolean(L, 3, "imputed") ? make_imputed(L, &rows.data, arena) : NULL,
  };
  if (field_boolean(L, 3, "labels")) {
    assignment.labels = push_labels(L, n, 3);
    lua_setfield(L, -2, "labels");
  }
  if (field_boolean(L, 3, "nearest")) {
    assignment.nearest = sequence_push_codes(L, n);
    lua_setfield(L, -2, "nearest");
  }
  shards_mark(L, -1, rows.data.shard);
  assignment.sizes = make_output(L, "sizes", mixture.form.components, 0);
  assignment.certainties = make_output(L, "certainties", mixture.form.components, 0);
  assignment.cell_counts =
      make_output(L, "cell_counts", mixture.form.components, rows.data.columns);
  const bool *is_unmeasured = check_unmeasured(L, 3, &mixture.form, arena);
  Run *run = session_run(L);
  binding_check(L, is_unmeasured
                       ? unmeasured_assign(run, &rows, &mixture, is_unmeasured, &assignment)
                       : mixture_assign(run, &rows, &mixture, &assignment));
  if (assignment.log_density)
    to_data_units(&rows, is_unmeasured, mixture.form.groups, assignment.log_density);
  if (assignment.answers.imputed) impute_in_data_units(&rows.data, assignment.answers.imputed);
  set_number(L, "loglik", assignment.loglik);
  set_boolean(L, "is_finite", isfinite(assignment.loglik));
  return 1;
}

static void blank_unmeasured(const Draws *draws, size_t columns, const bool *is_unmeasured) {
  for (size_t j = 0; j < columns; j++)
    for (size_t i = 0; i < draws->rows; i++)
      if (is_unmeasured[draws->labels[i] * columns + j]) draws->values[j][i] = NAN;
}

// draw(mixture, options) -> columns, labels
static int draw(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  Mixture mixture = mixture_check(L, 1, arena);
  Stream stream = session_making_stream(L, 2);
  Draws draws = {.rows = field_integer(L, 2, "rows", 0),
                 .center = field_numbers(L, 2, "center", NULL),
                 .scale = field_numbers(L, 2, "scale", NULL)};
  draws.covariates = covariates_check(L, 2, (Shard){0}, arena);
  draws.values = columns_push(L, draws.rows, mixture.form.columns, arena);
  draws.labels = push_labels(L, draws.rows, 2);
  binding_check(L, mixture_draw(session_run(L), &mixture, &stream, &draws));
  const bool *is_unmeasured = check_unmeasured(L, 2, &mixture.form, arena);
  if (is_unmeasured) blank_unmeasured(&draws, mixture.form.columns, is_unmeasured);
  return 2;
}

static Distances check_distances(lua_State *L, int index) {
  size_t count = 0;
  const int32_t *labels = field_codes(L, index, "labels", &count);
  return (Distances){count, labels, field_numbers(L, index, "distances", NULL),
                     field_numbers(L, index, "dimensions", NULL)};
}

// The part of a calibration that follows from the mixture at index 1.
static Calibration blank_calibration(lua_State *L, Arena *arena) {
  Mixture mixture = mixture_check(L, 1, arena);
  const Term *dense = form_find(&mixture.form, "covariance");
  return (Calibration){.groups = mixture.form.groups, .dense_columns = dense ? dense->columns : 0};
}

// calibrate(mixture, held_out) -> calibration
static int calibrate(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  Distances held_out = check_distances(L, 2);
  double tails[MOST_KNOTS], levels[MOST_KNOTS];
  Calibration law = blank_calibration(L, arena);
  law.scales = arena_doubles(arena, law.groups);
  law.inverse_df = arena_doubles(arena, law.groups);
  law.tails = tails;
  law.levels = levels;
  binding_check_arena(L, arena);
  binding_check(L, calibration_fit(session_run(L), &held_out, &law));
  lua_newtable(L);
  set_numbers(L, "scales", law.scales, law.groups);
  set_numbers(L, "inverse_df", law.inverse_df, law.groups);
  set_numbers(L, "tails", tails, law.knots);
  set_numbers(L, "levels", levels, law.knots);
  return 1;
}

// typicality(mixture, calibration, rows) -> numbers
static int typicality(lua_State *L) {
  size_t knots = 0;
  Calibration law = blank_calibration(L, binding_push_arena(L));
  law.scales = (double *)field_numbers(L, 2, "scales", NULL);
  law.inverse_df = (double *)field_numbers(L, 2, "inverse_df", NULL);
  law.tails = (double *)field_numbers(L, 2, "tails", &knots);
  law.levels = (double *)field_numbers(L, 2, "levels", NULL);
  law.knots = (int)knots;
  if (!lua_getfield(L, 3, "nearest")) lua_getfield(L, 3, "labels");
  const Sequence *labels = shards_test(L, -1);
  Distances rows = {labels->length, labels->values, shards_field(L, 3, "distances", labels->shard),
                    shards_field(L, 3, "dimensions", labels->shard)};
  double *values = sequence_push_numbers(L, rows.count);
  shards_mark(L, -1, labels->shard);
  binding_check(L, calibration_apply(session_run(L), &law, &rows, values));
  return 1;
}

int open_prediction(lua_State *L) {
  static const luaL_Reg functions[] = {{"assign", assign},
                                       {"draw", draw},
                                       {"calibrate", calibrate},
                                       {"typicality", typicality},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
