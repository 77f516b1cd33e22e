// dpwb.native.record: the checksums and the folders that recording a run needs.
#include "bindings/binding.h"
#include "host/host.h"
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <nettle/version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_SIZE = 1 << 16, KEPT_OUTPUT = 1 << 16 };

static struct {
  struct sha256_ctx checksum;
  size_t size;
  char start[KEPT_OUTPUT];
} output;

static void push_checksum(lua_State *L, struct sha256_ctx checksum) {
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
  for (size_t size; (size = fread(chunk, 1, sizeof chunk, file)) > 0;)
    sha256_update(&checksum, size, chunk);
  fclose(file);
  push_checksum(L, checksum);
  return 1;
}

static int is_special(lua_State *L) {
  struct stat status;
  lua_pushboolean(L, stat(luaL_checkstring(L, 1), &status) == 0 && !S_ISREG(status.st_mode));
  return 1;
}

static void take_output(const char *bytes, size_t size) {
  sha256_update(&output.checksum, size, (const uint8_t *)bytes);
  size_t room = output.size < KEPT_OUTPUT ? KEPT_OUTPUT - output.size : 0;
  if (room) memcpy(output.start + output.size, bytes, size < room ? size : room);
  output.size += size;
}

static int start_output(lua_State *L) {
  sha256_init(&output.checksum);
  output_tap(take_output, lua_toboolean(L, 1));
  return 0;
}

static int finish_output(lua_State *L) {
  fflush(NULL); // the files that the script has left open, too
  output_tap(NULL, false);
  push_checksum(L, output.checksum);
  lua_pushinteger(L, (lua_Integer)output.size);
  lua_pushlstring(L, output.start, output.size < KEPT_OUTPUT ? output.size : KEPT_OUTPUT);
  return 3;
}

static int real_path(lua_State *L) {
  char resolved[PATH_MAX];
  const char *path = luaL_checkstring(L, 1);
  if (!realpath(path, resolved)) return luaL_fileresult(L, false, path);
  lua_pushstring(L, resolved);
  return 1;
}

static int change_folder(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  return luaL_fileresult(L, chdir(path) == 0, path);
}

static int make_scratch_folder(lua_State *L) {
  char path[] = P_tmpdir "/dpwb-XXXXXX";
  if (!mkdtemp(path)) return luaL_fileresult(L, false, path);
  lua_pushstring(L, path);
  return 1;
}

int open_record(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"checksum", file_checksum},
      {"is_special", is_special},
      {"start_output", start_output},
      {"finish_output", finish_output},
      {"real_path", real_path},
      {"change_folder", change_folder},
      {"make_scratch_folder", make_scratch_folder},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
