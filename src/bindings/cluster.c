// dpwb.native.cluster: the vote among partitions, groups of components, and rare groups.
#include "bindings/binding.h"
#include "bindings/mixture.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include "bindings/shards.h"
#include "metrics/consensus.h"
#include "mixture/predict/assign.h"
#include "mixture/predict/groups.h"
#include "mixture/search/clump.h"

static Partition check_partition(lua_State *L, int index) {
  Partition partition = {.groups = (int32_t)field_integer(L, index, "groups", 0)};
  partition.labels = field_codes(L, index, "labels", &partition.rows);
  return partition;
}

// Of the voters at index 1.
static Loss check_votes(lua_State *L, Arena *arena) {
  size_t count = luaL_len(L, 1);
  Partition *voters = arena_alloc(arena, count, sizeof *voters);
  double *weights = arena_doubles(arena, count);
  binding_check_arena(L, arena);
  for (size_t m = 0; m < count; m++) {
    lua_geti(L, 1, (lua_Integer)m + 1);
    voters[m] = check_partition(L, lua_gettop(L));
    weights[m] = field_number(L, lua_gettop(L), "weight", 0);
    lua_pop(L, 1);
  }
  Loss votes = consensus_loss(arena, voters, weights, count);
  binding_check_arena(L, arena);
  return votes;
}

// Pushes its storage, and reads the start on top of the stack.
static MergePath push_path(lua_State *L) {
  MergePath path = {.start = check_partition(L, lua_gettop(L))};
  lua_newtable(L);
  path.from = sequence_push_codes(L, path.start.groups - 1);
  lua_setfield(L, -2, "from");
  path.to = sequence_push_codes(L, path.start.groups - 1);
  lua_setfield(L, -2, "to");
  path.values = sequence_push_numbers(L, path.start.groups);
  lua_setfield(L, -2, "losses");
  return path;
}

// merge(voters, starts) -> paths
static int merge(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  Loss votes = check_votes(L, arena);
  size_t count = luaL_len(L, 2);
  MergePath *paths = arena_alloc(arena, count, sizeof *paths);
  binding_check_arena(L, arena);
  lua_newtable(L);
  for (size_t k = 0; k < count; k++) {
    lua_geti(L, 2, (lua_Integer)k + 1);
    paths[k] = push_path(L);
    lua_seti(L, -3, (lua_Integer)k + 1);
    lua_pop(L, 1);
  }
  binding_check(L, consensus_merge(session_run(L), &votes, paths, count));
  return 1;
}

// support(voters, estimate) -> numbers
static int support(lua_State *L) {
  Loss votes = check_votes(L, binding_push_arena(L));
  double *shares = sequence_push_numbers(L, votes.rows);
  binding_check(L, consensus_support(session_run(L), &votes, check_partition(L, 2), shares));
  return 1;
}

static Limits check_limits(lua_State *L, int index, const Dataset *data) {
  size_t lows = 0, highs = 0;
  Limits limits = {.low = field_numbers(L, index, "low", &lows),
                   .high = field_numbers(L, index, "high", &highs)};
  luaL_argcheck(L, lows == highs && lows <= (size_t)data->columns, index, "too many limits");
  limits.columns = (int)lows;
  return limits;
}

// within(data, limits) -> weights, is_any_wild
static int within(lua_State *L) {
  Dataset data = shards_dataset(L, 1, binding_push_arena(L));
  const double *given = shards_field(L, 1, "weights", data.shard);
  Limits limits = check_limits(L, 2, &data);
  double *weights = sequence_push_numbers(L, data.rows);
  bool is_any_wild = false;
  for (size_t i = 0; i < data.rows; i++) {
    bool is_wild = limits_exclude(&limits, &data, i);
    weights[i] = given ? given[i] : 1;
    if (is_wild) weights[i] = 0;
    is_any_wild |= is_wild;
  }
  shards_mark(L, -1, data.shard);
  lua_pushboolean(L, shard_any(data.shard, is_any_wild));
  return 2;
}

// Reads argument 3.
static Grouping check_grouping(lua_State *L, const Dataset *data, Arena *arena) {
  Grouping grouping = {.groups = (int)field_integer(L, 3, "groups", 0),
                       .limits = check_limits(L, 3, data)};
  grouping.width = grouping.groups + field_boolean(L, 3, "has_outliers");
  lua_getfield(L, 3, "group_of");
  grouping.components = (int)luaL_len(L, -1);
  int32_t *group_of = arena_alloc(arena, grouping.components, sizeof *group_of);
  binding_check_arena(L, arena);
  for (int c = 0; c < grouping.components; c++) {
    lua_geti(L, -1, c + 1);
    group_of[c] = (int32_t)lua_tointeger(L, -1) - 1;
    luaL_argcheck(L, group_of[c] >= 0 && group_of[c] < grouping.width, 3, "there is no such group");
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  grouping.group_of = group_of;
  return grouping;
}

// assign(data, posterior, grouping) -> outputs
static int assign(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  Dataset data = shards_dataset(L, 1, arena);
  Grouping grouping = check_grouping(L, &data, arena);
  const Sequence *posterior = shards_test(L, 2);
  bool fits = posterior->length == data.rows && posterior->width == (size_t)grouping.components;
  luaL_argcheck(L, fits, 2, "the posterior does not fit the groups");
  lua_newtable(L);
  GroupAssignment assignment = {.labels = sequence_push_codes(L, data.rows)};
  lua_getfield(L, 3, "names");
  sequence_set_levels(L, -2);
  lua_setfield(L, -2, "labels");
  assignment.posterior = matrix_push(L, data.rows, grouping.width);
  lua_setfield(L, -2, "posterior");
  shards_mark(L, -1, data.shard);
  assignment.sizes = sequence_push_numbers(L, (size_t)grouping.groups + 1);
  lua_setfield(L, -2, "sizes");
  const double *weights = shards_field(L, 1, "weights", data.shard);
  binding_check(
      L, groups_assign(session_run(L), &data, weights, posterior->values, &grouping, &assignment));
  return 1;
}

// clump(data, mixture, options) -> labels, members
static int clump(lua_State *L) {
  Run *run = session_run(L);
  Arena *arena = binding_push_arena(L);
  Rows rows = rows_check(L, 1, 2, arena);
  Mixture mixture = mixture_check(L, 2, arena);
  Clump found;
  binding_check(L, clump_find(run, arena, &rows, &mixture, session_analysis_stream(L, 3), &found));
  if (!found.is_found) return 0;
  int32_t *labels = sequence_push_codes(L, rows.data.rows);
  shards_mark(L, -1, rows.data.shard);
  binding_check(L, mixture_assign(run, &rows, &mixture, &(Assignment){.labels = labels}));
  clump_recruit(&found, &rows, mixture.form.groups, labels);
  double *members = sequence_push_numbers(L, rows.data.rows);
  shards_mark(L, -1, rows.data.shard);
  for (size_t i = 0; i < rows.data.rows; i++) members[i] = labels[i] == mixture.form.groups;
  return 2;
}

int open_cluster(lua_State *L) {
  static const luaL_Reg functions[] = {{"merge", merge},   {"support", support}, {"within", within},
                                       {"assign", assign}, {"clump", clump},     {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
