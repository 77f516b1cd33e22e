// The entry points of dpwb.so, by which `require "dpwb"` works in a stock Lua.
#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/session.h"

#define EXPORTED __attribute__((visibility("default")))
#define SAME_ENTRY __attribute__((alias("luaopen_dpwb")))

// Makes all modules known, and then requires the one that was asked for.
EXPORTED int luaopen_dpwb(lua_State *L) {
  modules_register(L);
  Run *run = session_run(L);
  binding_check(L, run_set_threads(run, run->threads));
  binding_require(L, luaL_checkstring(L, 1));
  return 1;
}

// For a script that requires a part before it has required the whole.
EXPORTED int luaopen_dpwb_data(lua_State *L) SAME_ENTRY;
EXPORTED int luaopen_dpwb_preprocess(lua_State *L) SAME_ENTRY;
EXPORTED int luaopen_dpwb_cluster(lua_State *L) SAME_ENTRY;
EXPORTED int luaopen_dpwb_classify(lua_State *L) SAME_ENTRY;
EXPORTED int luaopen_dpwb_mixture(lua_State *L) SAME_ENTRY;
EXPORTED int luaopen_dpwb_process(lua_State *L) SAME_ENTRY;
EXPORTED int luaopen_dpwb_dp(lua_State *L) SAME_ENTRY;
EXPORTED int luaopen_dpwb_random(lua_State *L) SAME_ENTRY;
EXPORTED int luaopen_dpwb_metrics(lua_State *L) SAME_ENTRY;
EXPORTED int luaopen_dpwb_plot(lua_State *L) SAME_ENTRY;
EXPORTED int luaopen_dpwb_map(lua_State *L) SAME_ENTRY;
EXPORTED int luaopen_dpwb_progress(lua_State *L) SAME_ENTRY;
