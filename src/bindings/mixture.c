// dpwb.native.mixture: the search. lua/types has the tables' fields.
#include "bindings/mixture.h"

#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include "bindings/shards.h"
#include "mixture/predict/axes.h"
#include "mixture/search/search.h"

static const char *const STRUCTURES[] = {"eigen", "factor", NULL};

static const char *const VERDICTS[] = {
    [VERDICT_CONVERGED] = "converged",
    [VERDICT_NOT_CONVERGED] = "not_converged",
    [VERDICT_EMPTIED] = "emptied",
    [VERDICT_COLLAPSED] = "collapsed",
    [VERDICT_TOO_FEW_ROWS] = "too_few_rows",
    [VERDICT_ON_TIES] = "on_ties",
    [VERDICT_TOO_MANY_GROUPS] = "too_many_groups",
    [VERDICT_TOO_MANY_FACTORS] = "too_many_factors",
    [VERDICT_TOO_LITTLE_DATA] = "too_little_data",
    [VERDICT_DEPENDENT_COLUMN] = "dependent_column",
    [VERDICT_OUTRUN] = "no_start",
};

Rows rows_check(lua_State *L, int index, Arena *arena) {
  Dataset data = shards_dataset(L, index, arena);
  Rows rows = {data, shards_field(L, index, "weights", data.shard),
               shards_field(L, index, "known", data.shard),
               (int)field_integer(L, index, "known_classes", 0), .patterns = {0}};
  binding_check(L, rows_find_patterns(session_run(L), arena, &rows));
  return rows;
}

Mixture mixture_check(lua_State *L, int index) {
  Form form = {(int)field_integer(L, index, "groups", 0),
               (int)field_integer(L, index, "columns", 0), field_boolean(L, index, "is_dense"),
               (int)field_integer(L, index, "rank", 0), field_boolean(L, index, "is_t")};
  size_t size = 0;
  const double *values = field_numbers(L, index, "values", &size);
  luaL_argcheck(L, size == form_size(form), index, "the values do not fit the form");
  return mixture_in(form, (double *)values);
}

static void push_mixture(lua_State *L, const Mixture *mixture) {
  lua_createtable(L, 0, 6);
  set_integer(L, "groups", mixture->form.groups);
  set_integer(L, "columns", mixture->form.columns);
  set_boolean(L, "is_dense", mixture->form.is_dense);
  set_integer(L, "rank", mixture->form.rank);
  set_boolean(L, "is_t", mixture->form.is_t);
  set_numbers(L, "values", mixture->weights, form_size(mixture->form));
}

static Model check_model(lua_State *L, int index) {
  return (Model){field_choice(L, index, "structure", STRUCTURES),
                 field_integer(L, index, "volume", 0),
                 field_integer(L, index, "shape", 0),
                 field_integer(L, index, "orientation", 0),
                 field_integer(L, index, "tails", 0),
                 (int)field_integer(L, index, "groups", 1),
                 (int)field_integer(L, index, "factors", 0)};
}

// Reads the cell on top of the stack. `donor` is room for its initial mixture.
static void read_cell(lua_State *L, Shard shard, Cell *cell, Mixture *donor) {
  int index = lua_gettop(L);
  cell->model = check_model(L, index);
  cell->is_hint = field_boolean(L, index, "is_hint");
  cell->initial.memberships.labels = shards_field(L, index, "labels", shard);
  cell->initial.memberships.posterior = shards_field(L, index, "posterior", shard);
  if (lua_getfield(L, index, "donor")) {
    *donor = mixture_check(L, index + 1);
    cell->initial.donor = donor;
  }
  lua_pop(L, 1);
}

static void push_result(lua_State *L, const Cell *cell) {
  const Summary *summary = &cell->summary;
  const Outcome *outcome = &summary->outcome;
  lua_newtable(L);
  set_string(L, "verdict", VERDICTS[outcome->verdict.kind]);
  set_integer(L, "starts", summary->starts);
  if (outcome->verdict.column >= 0) set_integer(L, "column", outcome->verdict.column + 1);
  if (outcome->verdict.needed > 0) set_integer(L, "needed", (lua_Integer)outcome->verdict.needed);
  if (!verdict_has_score(outcome->verdict)) return;
  set_integer(L, "hits", summary->hits);
  set_number(L, "loglik", outcome->loglik);
  set_number(L, "log_certainty", summary->log_certainty);
  set_number(L, "entropy", summary->entropy);
  set_boolean(L, "is_df_held", outcome->is_df_held);
  set_numbers(L, "trace", cell->trace, outcome->iterations);
  push_mixture(L, &cell->mixture);
  lua_setfield(L, -2, "mixture");
}

// A Lua error may not jump over the core, so it stops the run and waits on the stack.
typedef struct {
  lua_State *L;
  int callback;
  bool has_failed;
} Observer;

static bool observe(void *context, int iteration, double loglik) {
  Observer *observer = context;
  lua_State *L = observer->L;
  if (observer->has_failed) return true;
  lua_pushvalue(L, observer->callback);
  lua_pushinteger(L, iteration);
  lua_pushnumber(L, loglik);
  observer->has_failed = lua_pcall(L, 2, 1, 0) != LUA_OK;
  if (observer->has_failed) return true;
  bool is_stopped = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return is_stopped;
}

static const Moments *check_moments(lua_State *L, int index, int columns, Arena *arena) {
  Moments *moments = arena_alloc(arena, columns, sizeof *moments);
  binding_check_arena(L, arena);
  const double *means = field_numbers(L, index, "means", NULL);
  const double *variances = field_numbers(L, index, "variances", NULL);
  for (int j = 0; j < columns; j++)
    moments[j] = (Moments){.mean = means[j], .variance = variances[j]};
  return moments;
}

// search(data, cells, options) -> results, report
static int search(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  Rows rows = rows_check(L, 1, arena);
  const Moments *moments = check_moments(L, 1, rows.data.columns, arena);
  size_t count = luaL_len(L, 2);
  Cell *cells = arena_alloc(arena, count, sizeof *cells);
  Mixture *donors = arena_alloc(arena, count, sizeof *donors);
  binding_check_arena(L, arena);
  for (size_t i = 0; i < count; i++) {
    lua_geti(L, 2, (lua_Integer)i + 1);
    read_cell(L, rows.data.shard, &cells[i], &donors[i]);
    lua_pop(L, 1);
  }
  bool is_observed = lua_getfield(L, 3, "on_iteration");
  Observer observer = {L, lua_gettop(L), false};
  SearchOptions options = {
      .em = {.tolerance = field_number(L, 3, "tolerance", -1),
             .max_iterations = (int)field_integer(L, 3, "max_iterations", 1),
             .accelerate = field_boolean(L, 3, "accelerate"),
             .on_iteration = is_observed ? observe : NULL,
             .observer = &observer},
      .starts = (int)field_integer(L, 3, "starts", 1),
      .stream = session_analysis_stream(L, 3),
  };

  SearchReport report;
  Status status =
      search_cells(session_run(L), arena, &rows, moments, &options, cells, count, &report);
  if (observer.has_failed) return lua_error(L);
  binding_check(L, status);
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count && report.copy < 0; i++) {
    binding_check(L, mixture_turn_to_axes(session_run(L), &cells[i].mixture));
    push_result(L, &cells[i]);
    lua_seti(L, -2, (lua_Integer)i + 1);
  }
  lua_newtable(L);
  set_number(L, "count", report.count);
  if (report.copy >= 0) set_integer(L, "copy", report.copy + 1);
  if (report.copy >= 0) set_integer(L, "original", report.original + 1);
  return 2;
}

// parameter_count(model, columns)
static int parameter_count(lua_State *L) {
  Model model = check_model(L, 1);
  lua_pushinteger(L, (lua_Integer)model_parameter_count(&model, (int)luaL_checkinteger(L, 2)));
  return 1;
}

// recode(codes, map, overrides)
static int recode(lua_State *L) {
  size_t count = 0;
  const int32_t *codes = sequence_codes(L, 1, &count);
  const int32_t *overrides = lua_isnoneornil(L, 3) ? NULL : sequence_codes(L, 3, NULL);
  int32_t *recoded = sequence_push_codes(L, count);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, 2, codes[i] + 1);
    recoded[i] = overrides && overrides[i] >= 0 ? overrides[i] : (int32_t)lua_tointeger(L, -1) - 1;
    lua_pop(L, 1);
  }
  return 1;
}

int open_mixture(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"search", search}, {"recode", recode}, {"parameter_count", parameter_count}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
