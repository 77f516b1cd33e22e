// dpwb.native.process
#include "dp/process/process.h"

#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include <string.h>

// Each function takes a count and then the options.
enum { COUNT = 1, OPTIONS };

static Process check_process(lua_State *L) {
  return (Process){.alpha = field_number(L, OPTIONS, "alpha", 1),
                   .discount = field_number(L, OPTIONS, "discount", 0)};
}

static void push_sizes(lua_State *L, const size_t *sizes, int32_t tables) {
  lua_createtable(L, tables, 0);
  for (int32_t j = 0; j < tables; j++) {
    lua_pushinteger(L, (lua_Integer)sizes[j]);
    lua_rawseti(L, -2, j + 1);
  }
}

static int seat(lua_State *L) {
  size_t customers = luaL_checkinteger(L, COUNT);
  Stream stream = session_making_stream(L, OPTIONS);
  Arena *arena = binding_push_arena(L);
  int32_t *labels = sequence_push_codes(L, customers);
  int32_t tables = 0;
  binding_check(
      L, process_seat(session_run(L), check_process(L), &stream, customers, labels, &tables));
  size_t *sizes = arena_alloc(arena, tables, sizeof *sizes);
  binding_check_arena(L, arena);
  for (size_t i = 0; i < customers; i++) sizes[labels[i]]++;
  push_sizes(L, sizes, tables);
  return 2;
}

static int break_stick(lua_State *L) {
  size_t count = luaL_checkinteger(L, COUNT);
  Stream stream = session_making_stream(L, OPTIONS);
  double *weights = sequence_push_numbers(L, count);
  double remainder = 0;
  binding_check(L, process_break_stick(session_run(L), check_process(L), &stream, count, weights,
                                       &remainder));
  lua_pushnumber(L, remainder);
  return 2;
}

// Under one seed the base must not repeat the draws of the process.
static Stream base_stream(lua_State *L) {
  Stream stream = session_making_stream(L, OPTIONS);
  return stream_split(&stream, 1);
}

static int normals(lua_State *L) {
  size_t count = luaL_checkinteger(L, COUNT);
  Stream stream = base_stream(L);
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    lua_pushnumber(L, stream_normal(&stream));
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int colors(lua_State *L) {
  size_t count = luaL_checkinteger(L, COUNT);
  Stream stream = base_stream(L);
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    char color[sizeof "#rrggbb"];
    snprintf(color, sizeof color, "#%06x", (unsigned)(stream_bits(&stream) >> 40));
    lua_pushstring(L, color);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int draws(lua_State *L) {
  size_t length = 0;
  const int32_t *labels = sequence_codes(L, 1, &length);
  memcpy(sequence_push_codes(L, length), labels, length * sizeof *labels);
  lua_pushvalue(L, 2);
  sequence_set_levels(L, 3);
  return 1;
}

int open_process(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"seat", seat},       {"break_stick", break_stick},
      {"normals", normals}, {"colors", colors},
      {"draws", draws},     {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
