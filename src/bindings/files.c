// dpwb.native.files
#include "base/file.h"
#include "bindings/binding.h"
#include "bindings/embedded.h"
#include "bindings/modules.h"
#include "bindings/session.h"
#include <stdio.h>

static int close_writer(lua_State *L) {
  file_release(lua_touserdata(L, 1));
  return 0;
}

static int replace(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  Run *run = session_run(L);
  FileWriter *writer = binding_push_owner(L, sizeof *writer, "dpwb.file_writer", close_writer);
  lua_toclose(L, -1);
  fflush(stdout); // the path may be /dev/stdout
  binding_check(L, file_begin(run, writer, path));
  for (;; lua_pop(L, 1)) {
    lua_pushvalue(L, 2);
    lua_call(L, 0, 1);
    size_t size = 0;
    const char *piece = lua_tolstring(L, -1, &size);
    if (!piece) break;
    binding_check(L, file_append(run, writer, piece, size));
  }
  binding_check(L, file_commit(run, writer));
  return 0;
}

static int check_writable(lua_State *L) {
  binding_check(L, file_check_writable(session_run(L), luaL_checkstring(L, 1)));
  return 0;
}

static int is_same(lua_State *L) {
  lua_pushboolean(L, file_is_same(luaL_checkstring(L, 1), luaL_checkstring(L, 2)));
  return 1;
}

static int embedded(lua_State *L) {
  const EmbeddedFile *file = embedded_find(luaL_checkstring(L, 1));
  if (!file) return 0;
  lua_pushlstring(L, file->start, file->end - file->start);
  return 1;
}

int open_files(lua_State *L) {
  static const luaL_Reg functions[] = {{"replace", replace},
                                       {"check_writable", check_writable},
                                       {"is_same", is_same},
                                       {"embedded", embedded},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
