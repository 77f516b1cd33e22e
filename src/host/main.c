#include "bindings/modules.h"
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
  if (argc < 3 || strcmp(argv[1], "run") != 0) {
    fputs("usage: dpwb run script.lua [arguments]\n", stderr);
    return 2;
  }
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  modules_register(L);
  lua_newtable(L);
  for (int i = 0; i < argc; i++) {
    lua_pushstring(L, argv[i]);
    lua_seti(L, -2, i - 2);
  }
  lua_setglobal(L, "arg");
  int failed = luaL_dofile(L, argv[2]);
  if (failed) fprintf(stderr, "dpwb: %s\n", lua_tostring(L, -1));
  lua_close(L);
  return failed;
}
