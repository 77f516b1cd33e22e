// dpwb.native.record: the output and the folders that recording a run needs.
#include "bindings/binding.h"
#include "bindings/files.h"
#include "host/host.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { KEPT_OUTPUT = 1 << 16 };

static struct {
  struct sha256_ctx checksum;
  size_t size;
  char start[KEPT_OUTPUT];
} output;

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
  files_push_checksum(L, output.checksum);
  lua_pushinteger(L, (lua_Integer)output.size);
  lua_pushlstring(L, output.start, output.size < KEPT_OUTPUT ? output.size : KEPT_OUTPUT);
  return 3;
}

static int change_folder(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  return luaL_fileresult(L, chdir(path) == 0, path);
}

static int make_scratch_folder(lua_State *L) {
  const char *folder = getenv("TMPDIR");
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/dpwb-XXXXXX", folder && *folder ? folder : P_tmpdir);
  if (!mkdtemp(path)) return luaL_fileresult(L, false, path);
  lua_pushstring(L, path);
  return 1;
}

int open_record(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"start_output", start_output},
      {"finish_output", finish_output},
      {"change_folder", change_folder},
      {"make_scratch_folder", make_scratch_folder},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
