// dpwb.native.dp_means
#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include "bindings/shards.h"
#include "dp/means/means.h"
#include <math.h>
#include <string.h>

// Each function takes the data and then the options.
enum { DATA = 1, OPTIONS };

static Metric check_metric(lua_State *L) {
  static const char *const names[] = {"squared", "euclidean", "manhattan", NULL};
  return field_choice(L, OPTIONS, "metric", names);
}

static void start(lua_State *L, Dataset *data, Means *means) {
  Arena *arena = binding_push_arena(L);
  *data = shards_dataset(L, DATA, arena);
  if (dataset_is_distributed(data) && field_integer(L, OPTIONS, "starts", 0) > 0)
    binding_fail(L, "method \"search\" cannot run on a distributed frame");
  *means = (Means){.data = data,
                   .weights = shards_field(L, DATA, "weights", data->shard),
                   .has_gaps = field_boolean(L, DATA, "has_gaps"),
                   .metric = check_metric(L),
                   .arena = arena};
  binding_check(L, means_start(session_run(L), means));
}

static void push_fit(lua_State *L, const Means *means) {
  size_t rows = means->data->rows, columns = means->data->columns;
  lua_newtable(L);
  set_integer(L, "groups", means->count);
  set_number(L, "cost", means->cost);
  set_integer(L, "iterations", means->iterations);
  set_boolean(L, "converged", means->converged);
  memcpy(sequence_push_codes(L, rows), means->labels, rows * sizeof *means->labels);
  shards_mark(L, -1, means->data->shard);
  lua_setfield(L, -2, "labels");
  double *sizes = sequence_push_numbers(L, means->count);
  bool are_whole = true;
  for (int c = 0; c < means->count; c++) {
    sizes[c] = means_total(means, c)[TOTAL_SIZE];
    are_whole &= sizes[c] == floor(sizes[c]);
  }
  shards_test(L, -1)->is_whole = are_whole;
  lua_setfield(L, -2, "sizes");
  size_t cells = means->count * columns;
  memcpy(matrix_push(L, means->count, columns), means->centers, cells * sizeof(double));
  lua_setfield(L, -2, "_centers");
  double *centers = matrix_push(L, means->count, columns);
  for (size_t i = 0; i < cells; i++)
    centers[i] =
        means->data->center[i % columns] + means->data->scale[i % columns] * means->centers[i];
  lua_setfield(L, -2, "centers");
}

static int fit(lua_State *L) {
  Dataset data;
  Means means;
  start(L, &data, &means);
  MeansRules rules = {
      .lambda = field_number(L, OPTIONS, "lambda", 0),
      .tolerance = field_number(L, OPTIONS, "tolerance", 0),
      .max_iterations = (int)field_integer(L, OPTIONS, "max_iterations", 1),
      .max_groups = (int)field_integer(L, OPTIONS, "max_groups", 1),
  };
  binding_check(L, means_converge(session_run(L), &means, rules));
  int starts = (int)field_integer(L, OPTIONS, "starts", 0);
  Stream stream = session_analysis_stream(L, OPTIONS);
  if (starts > 0) binding_check(L, means_search(session_run(L), &means, rules, starts, &stream));
  push_fit(L, &means);
  return 1;
}

static int farthest_distance(lua_State *L) {
  int rounds = (int)luaL_checkinteger(L, 3);
  Dataset data;
  Means means;
  start(L, &data, &means);
  double distance = 0;
  binding_check(L, means_farthest_first(session_run(L), &means, rounds, &distance));
  lua_pushnumber(L, distance);
  return 1;
}

static int least_costs(lua_State *L) {
  int first = (int)luaL_checkinteger(L, 3), last = (int)luaL_checkinteger(L, 4);
  Dataset data;
  Means means;
  start(L, &data, &means);
  Stream stream = session_analysis_stream(L, OPTIONS);
  lua_newtable(L);
  for (int groups = first; groups <= last; groups++) {
    binding_check(L, means_grow(session_run(L), &means, groups, true, &stream));
    lua_pushnumber(L, means.cost);
    lua_seti(L, -2, groups);
  }
  return 1;
}

static int predict(lua_State *L) {
  size_t count = 0, columns = 0;
  const double *centers = matrix_values(L, 3, &count, &columns);
  Dataset data = shards_dataset(L, DATA, binding_push_arena(L));
  if (count == 0 || columns != (size_t)data.columns)
    binding_fail(L, "this result was changed: its centres do not match its columns");
  Means means = {.data = &data,
                 .has_gaps = field_boolean(L, DATA, "has_gaps"),
                 .metric = check_metric(L),
                 .count = (int)count,
                 .centers = (double *)centers};
  means.labels = sequence_push_codes(L, data.rows);
  means.distances = sequence_push_numbers(L, data.rows);
  binding_check(L, means_predict(session_run(L), &means));
  shards_mark(L, -2, data.shard);
  shards_mark(L, -1, data.shard);
  return 2;
}

int open_dp_means(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"fit", fit},
      {"farthest_distance", farthest_distance},
      {"least_costs", least_costs},
      {"predict", predict},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
