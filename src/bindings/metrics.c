// dpwb.native.metrics. A partition arrives as two arguments: its codes and its number of groups.
#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include "metrics/matching.h"
#include "metrics/silhouette.h"

static Partition check_partition(lua_State *L, int index) {
  Partition partition = {.groups = (int32_t)luaL_checkinteger(L, index + 1)};
  partition.labels = sequence_codes(L, index, &partition.rows);
  for (size_t i = 0; i < partition.rows; i++)
    if (partition.labels[i] < 0 || partition.labels[i] >= partition.groups)
      binding_fail(L, "label %I is not among its levels", (lua_Integer)i + 1);
  return partition;
}

static CrossTable check_cross_table(lua_State *L) {
  Partition a = check_partition(L, 1), b = check_partition(L, 3);
  luaL_argcheck(L, a.rows == b.rows && a.rows > 0, 3, "one label for each row expected");
  CrossTable table;
  binding_check(L, cross_table_count(session_run(L), binding_push_arena(L), a, b, &table));
  return table;
}

static int agreement(lua_State *L) {
  CrossTable table = check_cross_table(L);
  Agreement found = agreement_of(&table);
  lua_newtable(L);
  set_number(L, "rand", found.rand);
  set_number(L, "ari", found.adjusted_rand);
  set_number(L, "nmi", found.normalized_mutual_information);
  set_number(L, "vi", found.variation_of_information);
  return 1;
}

static int counts(lua_State *L) {
  CrossTable table = check_cross_table(L);
  lua_createtable(L, table.rows, 0);
  for (int32_t r = 0; r < table.rows; r++) {
    lua_createtable(L, table.columns, 0);
    for (int32_t c = 0; c < table.columns; c++) {
      lua_pushinteger(L, 0);
      lua_rawseti(L, -2, c + 1);
    }
    for (size_t k = table.row_starts[r]; k < table.row_starts[r + 1]; k++) {
      lua_pushinteger(L, (lua_Integer)table.cell_counts[k]);
      lua_rawseti(L, -2, table.cell_columns[k] + 1);
    }
    lua_rawseti(L, -2, r + 1);
  }
  return 1;
}

// Argument 5 lists, for each group of the first partition, its namesake in the second, or 0.
static int count_equal(lua_State *L) {
  CrossTable table = check_cross_table(L);
  size_t count = 0;
  for (int32_t r = 0; r < table.rows; r++) {
    lua_geti(L, 5, r + 1);
    lua_Integer namesake = lua_tointeger(L, -1);
    lua_pop(L, 1);
    for (size_t k = table.row_starts[r]; k < table.row_starts[r + 1]; k++)
      if (table.cell_columns[k] + 1 == namesake) count += table.cell_counts[k];
  }
  lua_pushinteger(L, (lua_Integer)count);
  return 1;
}

static int count_matched(lua_State *L) {
  CrossTable table = check_cross_table(L);
  size_t count = 0;
  binding_check(L, matching_largest_sum(session_run(L), &table, &count));
  lua_pushinteger(L, (lua_Integer)count);
  return 1;
}

static int silhouette(lua_State *L) {
  Partition partition = check_partition(L, 2);
  Dataset data = dataset_check(L, 1, binding_push_arena(L));
  luaL_argcheck(L, partition.rows == data.rows, 2, "one label for each row expected");
  double *widths = sequence_push_numbers(L, data.rows);
  binding_check(L, silhouette_widths(session_run(L), &data, partition, widths));
  return 1;
}

int open_metrics(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"agreement", agreement},         {"counts", counts},         {"count_equal", count_equal},
      {"count_matched", count_matched}, {"silhouette", silhouette}, {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
