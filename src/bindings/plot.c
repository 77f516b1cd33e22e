// dpwb.native.plot: the passes over all rows that a plot needs, and the way to gnuplot.
#include "base/filter.h"
#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include "table/thinning.h"
#include <math.h>

static int extent(lua_State *L) {
  size_t count = 0;
  const double *values = sequence_numbers(L, 1, &count);
  double low = INFINITY, high = -INFINITY;
  bool is_whole = true;
  for (size_t i = 0; i < count; i++) {
    if (!isfinite(values[i])) continue;
    low = values[i] < low ? values[i] : low;
    high = values[i] > high ? values[i] : high;
    is_whole = is_whole && values[i] == floor(values[i]);
  }
  lua_pushnumber(L, low);
  lua_pushnumber(L, high);
  lua_pushboolean(L, is_whole);
  return 3;
}

static int count_incomplete(lua_State *L) {
  size_t rows = 0, incomplete = 0;
  sequence_numbers(L, 1, &rows);
  int columns = lua_gettop(L);
  Arena *arena = binding_push_arena(L);
  bool *has_gap = arena_alloc(arena, rows, sizeof *has_gap);
  binding_check_arena(L, arena);
  for (int j = 1; j <= columns; j++) {
    size_t length = 0;
    const double *values = sequence_numbers(L, j, &length);
    for (size_t i = 0; i < rows && i < length; i++) has_gap[i] |= !isfinite(values[i]);
  }
  for (size_t i = 0; i < rows; i++) incomplete += has_gap[i];
  lua_pushinteger(L, (lua_Integer)incomplete);
  return 1;
}

static ThinningAxis check_axis(lua_State *L, int index, size_t rows) {
  size_t length = 0;
  ThinningAxis axis = {
      .values = sequence_numbers(L, index, &length),
      .low = field_number(L, index + 1, "low", 0),
      .high = field_number(L, index + 1, "high", 1),
      .bins = field_integer(L, index + 1, "cells", 1),
  };
  luaL_argcheck(L, length == rows, index, "one value for each row is needed");
  return axis;
}

static int visible_rows(lua_State *L) {
  Thinning thinning = {.group_count = luaL_checkinteger(L, 6), .fewest = luaL_checkinteger(L, 7)};
  thinning.groups = sequence_codes(L, 5, &thinning.rows);
  thinning.x = check_axis(L, 1, thinning.rows);
  thinning.y = check_axis(L, 3, thinning.rows);
  Arena *arena = binding_push_arena(L);
  bool *is_drawn = arena_alloc(arena, thinning.rows, sizeof *is_drawn);
  binding_check_arena(L, arena);
  binding_check(L, thinning_mark(session_run(L), &thinning, is_drawn));
  lua_newtable(L);
  lua_Integer count = 0;
  for (lua_Integer i = 0; i < (lua_Integer)thinning.rows; i++) {
    if (!is_drawn[i]) continue;
    lua_pushinteger(L, i + 1);
    count++;
    lua_rawseti(L, -2, count);
  }
  return 1;
}

static int close_filtered(lua_State *L) {
  filter_release(lua_touserdata(L, 1));
  return 0;
}

static int filter(lua_State *L) {
  const char *command = luaL_checkstring(L, 1);
  size_t size = 0;
  const char *input = luaL_checklstring(L, 2, &size);
  Filtered *result = binding_push_owner(L, sizeof *result, "dpwb.filtered", close_filtered);
  lua_toclose(L, -1);
  binding_check(L, filter_run(session_run(L), command, input, size, result));
  lua_pushinteger(L, result->status);
  lua_pushlstring(L, result->output.data, result->output.size);
  lua_pushlstring(L, result->errors.data, result->errors.size);
  return 3;
}

int open_plot(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"extent", extent},
      {"count_incomplete", count_incomplete},
      {"visible_rows", visible_rows},
      {"filter", filter},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
