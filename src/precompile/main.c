// `precompile PATH OUTPUT` turns one of dpwb's Lua modules into bytecode for the build, which saves
// every run the parsing. luac would not give it the chunk name that marks it as dpwb's own.
#include "bindings/binding.h"
#include <lualib.h>
#include <stdio.h>

static const char script[] =
    "local path, output = ...\n"
    "local source <close> = assert(io.open(path))\n"
    "local chunk = assert(load(source:read 'a', '" OWN_CHUNK_PREFIX "' .. path))\n"
    "assert(assert(assert(io.open(output, 'wb')):write(string.dump(chunk))):close())\n";

int main(int count, char **arguments) {
  lua_State *L = luaL_newstate();
  if (!L) return 1;
  luaL_openlibs(L);
  luaL_loadstring(L, script);
  for (int i = 1; i < count; i++) lua_pushstring(L, arguments[i]);
  int status = lua_pcall(L, count - 1, 0, 0);
  if (status) fprintf(stderr, "%s\n", lua_tostring(L, -1));
  lua_close(L);
  return status;
}
