// dpwb.native.metrics. A partition arrives as two arguments: its codes and its number of groups.
#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include "metrics/agreement.h"

static Partition check_partition(lua_State *L, int index) {
  Partition partition = {.groups = (int32_t)luaL_checkinteger(L, index + 1)};
  partition.labels = sequence_codes(L, index, &partition.rows);
  return partition;
}

static CrossTable check_cross_table(lua_State *L) {
  Partition a = check_partition(L, 1), b = check_partition(L, 3);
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

int open_metrics(lua_State *L) {
  static const luaL_Reg functions[] = {{"agreement", agreement}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
