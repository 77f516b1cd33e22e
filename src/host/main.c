// The dpwb program: prepares a Lua interpreter and hands the command line to dpwb.cli.
#include "bindings/modules.h"
#include "host/host.h"
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

static int open_host(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"protect", interrupt_protect},
      {"columns", terminal_columns},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}

static void prepare(lua_State *L) {
  luaL_openlibs(L);
  modules_register(L);
  ordered_install(L);
  math_random_install(L);
  interrupt_install(L);
  progress_install(L);
  luaL_requiref(L, "dpwb.native.host", open_host, false);
}

static int run_command_line(lua_State *L) {
  char **words = lua_touserdata(L, 1);
  prepare(L);
  lua_getglobal(L, "require");
  lua_pushliteral(L, "dpwb.cli");
  lua_call(L, 1, 1);
  lua_getfield(L, -1, "main");
  lua_newtable(L);
  for (int i = 0; words[i]; i++) {
    lua_pushstring(L, words[i]);
    lua_seti(L, -2, i);
  }
  lua_call(L, 1, 1);
  return 1;
}

int main(int argc, char **argv) {
  (void)argc;
  output_install();
  lua_State *L = luaL_newstate();
  if (!L) return EXIT_FAILURE;
  lua_pushcfunction(L, run_command_line);
  lua_pushlightuserdata(L, argv);
  bool failed = lua_pcall(L, 1, 1, 0) != LUA_OK;
  if (failed) fprintf(stderr, "dpwb: %s\n", lua_tostring(L, -1));
  int status = failed ? EXIT_FAILURE : (int)lua_tointeger(L, -1);
  lua_close(L);
  return status;
}
