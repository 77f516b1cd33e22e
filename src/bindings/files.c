// dpwb.native.files
#include "bindings/files.h"

#include "base/file.h"
#include "bindings/binding.h"
#include "bindings/embedded.h"
#include "bindings/modules.h"
#include "bindings/session.h"
#include <nettle/base16.h>
#include <nettle/version.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { CHUNK_SIZE = 1 << 16 };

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
  for (;;) {
    lua_pushvalue(L, 2);
    lua_call(L, 0, 1);
    size_t size = 0;
    const char *piece = lua_tolstring(L, -1, &size);
    if (!piece) break;
    binding_check(L, file_append(run, writer, piece, size));
    lua_pop(L, 1);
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

void files_push_checksum(lua_State *L, struct sha256_ctx checksum) {
  uint8_t digest[SHA256_DIGEST_SIZE];
  char text[BASE16_ENCODE_LENGTH(SHA256_DIGEST_SIZE)];
#if NETTLE_VERSION_MAJOR >= 4
  sha256_digest(&checksum, digest);
#else
  sha256_digest(&checksum, sizeof digest, digest);
#endif
  base16_encode_update(text, sizeof digest, digest);
  lua_pushlstring(L, text, sizeof text);
}

// Only of a regular file: reading a pipe would take its data from the script.
static int file_checksum(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  struct stat status;
  FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
  if (!file) return 0;
  struct sha256_ctx checksum;
  sha256_init(&checksum);
  uint8_t chunk[CHUNK_SIZE];
  while (!feof(file) && !ferror(file)) {
    size_t size = fread(chunk, 1, sizeof chunk, file);
    sha256_update(&checksum, size, chunk);
  }
  fclose(file);
  files_push_checksum(L, checksum);
  return 1;
}

static int is_special(lua_State *L) {
  struct stat status;
  lua_pushboolean(L, stat(luaL_checkstring(L, 1), &status) == 0 && !S_ISREG(status.st_mode));
  return 1;
}

static int real_path(lua_State *L) {
  char resolved[PATH_MAX];
  const char *path = luaL_checkstring(L, 1);
  if (!realpath(path, resolved)) return luaL_fileresult(L, false, path);
  lua_pushstring(L, resolved);
  return 1;
}

static int stamp(lua_State *L) {
  struct stat file;
  if (stat(luaL_checkstring(L, 1), &file) != 0) return 0;
  lua_pushfstring(L, "%I bytes at %I s %I ns", (lua_Integer)file.st_size,
                  (lua_Integer)file.st_mtim.tv_sec, (lua_Integer)file.st_mtim.tv_nsec);
  return 1;
}

static int results_of_call(lua_State *L, int status, lua_KContext unused) {
  (void)status, (void)unused;
  return lua_gettop(L);
}

// One of Lua's own functions runs in this very frame, so that its errors still name the script's
// line.
static int call_rerouted(lua_State *L) {
  if (lua_type(L, 1) == LUA_TSTRING) {
    lua_pushvalue(L, lua_upvalueindex(2));
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
  }
  lua_CFunction original = lua_tocfunction(L, lua_upvalueindex(1));
  if (original && lua_isnil(L, lua_upvalueindex(3))) return original(L);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  lua_callk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, results_of_call);
  return lua_gettop(L);
}

// reroute(original, route) -> function
static int reroute(lua_State *L) {
  lua_settop(L, 2);
  lua_getupvalue(L, 1, 1); // a closure needs a frame of its own
  lua_settop(L, 3);
  lua_pushcclosure(L, call_rerouted, 3);
  return 1;
}

static int embedded(lua_State *L) {
  const EmbeddedFile *file = embedded_find(luaL_checkstring(L, 1));
  if (!file) return 0;
  lua_pushlstring(L, file->start, file->end - file->start);
  return 1;
}

int open_files(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"replace", replace},       {"check_writable", check_writable},
      {"is_same", is_same},       {"checksum", file_checksum},
      {"is_special", is_special}, {"real_path", real_path},
      {"stamp", stamp},           {"reroute", reroute},
      {"embedded", embedded},     {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
