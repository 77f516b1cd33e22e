// The dpwb program: prepares a Lua interpreter and hands the command line to dpwb.cli.
#include "bindings/binding.h"
#include "host/host.h"
#include "interpreter/interpreter.h"
#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>

static int open_host(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"protect", interrupt_protect}, {"join_ranks", launch_join},
      {"fail_ranks", launch_fail},    {"foretell_failure", launch_foretell_failure},
      {"columns", terminal_columns},  {"start_editing", editor_start},
      {"edit_line", editor_read},     {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}

static void prepare(lua_State *L) {
  interpreter_prepare(L);
  interrupt_install(L);
  progress_install(L);
  luaL_requiref(L, "dpwb.native.host", open_host, false);
  luaL_requiref(L, "dpwb.native.record", open_record, false);
}

static int run_command_line(lua_State *L) {
  int count = (int)lua_tointeger(L, 1);
  char **words = lua_touserdata(L, 2);
  prepare(L);
  binding_require(L, "dpwb.cli");
  lua_getfield(L, -1, "main");
  luaL_checkstack(L, count, "too many arguments");
  for (int i = 0; i < count; i++) lua_pushstring(L, words[i]);
  lua_call(L, count, 1);
  return 1;
}

int main(int argc, char **argv) {
  arithmetic_match_kernels(argv);
  output_install();
  lua_State *L = luaL_newstate();
  if (!L) return EXIT_FAILURE;
  lua_pushcfunction(L, run_command_line);
  lua_pushinteger(L, argc);
  lua_pushlightuserdata(L, argv);
  bool failed = lua_pcall(L, 2, 1, 0) != LUA_OK;
  if (failed) fprintf(stderr, "dpwb: %s\n", lua_tostring(L, -1));
  int status = failed ? EXIT_FAILURE : (int)lua_tointeger(L, -1);
  lua_close(L);
  return status;
}
