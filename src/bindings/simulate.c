// dpwb.native.simulate
#include "table/simulate.h"

#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include "bindings/session.h"

static int groups(lua_State *L) {
  Simulation simulation = {
      .rows = field_integer(L, 1, "rows", 0),
      .columns = (int)field_integer(L, 1, "columns", 0),
      .groups = (int)field_integer(L, 1, "groups", 0),
  };
  Stream stream = session_making_stream(L, 1);
  simulation.values = columns_push(L, simulation.rows, simulation.columns, binding_push_arena(L));
  simulation.labels = sequence_push_codes(L, simulation.rows);
  binding_check(L, simulate_groups(session_run(L), &stream, &simulation));
  return 2;
}

int open_simulate(lua_State *L) {
  static const luaL_Reg functions[] = {{"groups", groups}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
