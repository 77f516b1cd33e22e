// dpwb.native.rows: taking, joining, ordering and summarizing the rows of columns.
#include "table/rows.h"

#include "bindings/binding.h"
#include "bindings/column.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include <math.h>
#include <string.h>

static const Sequence *check_column(lua_State *L, int index) {
  const Sequence *column = sequence_test(L, index);
  luaL_argexpected(L, column && column->kind != SEQUENCE_MATRIX, index, "column");
  return column;
}

static int first_bad_index(lua_State *L) {
  size_t count = 0;
  const double *indices = sequence_numbers(L, 1, &count);
  double rows = luaL_checknumber(L, 2);
  for (size_t i = 0; i < count; i++) {
    if (indices[i] >= 1 && indices[i] <= rows && indices[i] == floor(indices[i])) continue;
    lua_pushinteger(L, (lua_Integer)i + 1);
    return 1;
  }
  return 0;
}

static int take(lua_State *L) {
  const Sequence *column = check_column(L, 1);
  size_t count = 0;
  const double *indices = sequence_numbers(L, 2, &count);
  if (column->kind == SEQUENCE_CODES) {
    const int32_t *codes = column->values;
    int32_t *taken = sequence_push_codes(L, count);
    for (size_t i = 0; i < count; i++) taken[i] = codes[(ptrdiff_t)indices[i] - 1];
    sequence_get_levels(L, 1);
    sequence_set_levels(L, -2);
  } else {
    const double *values = column->values;
    double *taken = sequence_push_numbers(L, count);
    for (size_t i = 0; i < count; i++) taken[i] = values[(ptrdiff_t)indices[i] - 1];
    sequence_test(L, -1)->is_whole = column->is_whole;
  }
  return 1;
}

static int join_numbers(lua_State *L) {
  size_t upper_count = 0, lower_count = 0;
  const double *upper = sequence_numbers(L, 1, &upper_count);
  const double *lower = sequence_numbers(L, 2, &lower_count);
  double *joined = sequence_push_numbers(L, upper_count + lower_count);
  memcpy(joined, upper, upper_count * sizeof *upper);
  memcpy(joined + upper_count, lower, lower_count * sizeof *lower);
  sequence_test(L, -1)->is_whole = sequence_test(L, 1)->is_whole && sequence_test(L, 2)->is_whole;
  return 1;
}

// Argument 3 is a text column of the upper levels and then the lower, so it maps both to one list.
static int join_texts(lua_State *L) {
  size_t upper_count = 0, lower_count = 0;
  const int32_t *upper = sequence_codes(L, 1, &upper_count);
  const int32_t *lower = sequence_codes(L, 2, &lower_count);
  const int32_t *upper_map = sequence_codes(L, 3, NULL);
  sequence_get_levels(L, 1);
  const int32_t *lower_map = upper_map + lua_rawlen(L, -1);
  int32_t *joined = sequence_push_codes(L, upper_count + lower_count);
  for (size_t i = 0; i < upper_count; i++) *joined++ = upper[i] < 0 ? -1 : upper_map[upper[i]];
  for (size_t i = 0; i < lower_count; i++) *joined++ = lower[i] < 0 ? -1 : lower_map[lower[i]];
  sequence_get_levels(L, 3);
  sequence_set_levels(L, -2);
  return 1;
}

static int sort_key(lua_State *L) {
  const Sequence *column = check_column(L, 1);
  lua_settop(L, 1);
  if (column->kind == SEQUENCE_NUMBERS) return 1;
  Arena *arena = binding_push_arena(L);
  size_t level_count = 0;
  sequence_get_levels(L, 1);
  const Text *levels = texts_check(L, -1, arena, &level_count);
  double *ranks = arena_doubles(arena, level_count);
  binding_check_arena(L, arena);
  binding_check(L, texts_rank(session_run(L), levels, level_count, ranks));
  const int32_t *codes = column->values;
  double *keys = sequence_push_numbers(L, column->length);
  for (size_t i = 0; i < column->length; i++) keys[i] = codes[i] < 0 ? NAN : ranks[codes[i]];
  return 1;
}

static const double *key_at(lua_State *L, lua_Integer k) {
  lua_geti(L, 1, k);
  const double *keys = sequence_numbers(L, -1, NULL);
  lua_pop(L, 1);
  return keys;
}

static int order(lua_State *L) {
  size_t count = luaL_checkinteger(L, 2);
  Arena *arena = binding_push_arena(L);
  size_t *rows = arena_alloc(arena, count, sizeof *rows);
  binding_check_arena(L, arena);
  for (size_t i = 0; i < count; i++) rows[i] = i;
  for (lua_Integer k = luaL_len(L, 1); k >= 1; k--) {
    lua_geti(L, 3, k);
    binding_check(L, rows_sort(session_run(L), key_at(L, k), lua_toboolean(L, -1), rows, count));
    lua_pop(L, 1);
  }
  double *indices = sequence_push_whole_numbers(L, count);
  for (size_t i = 0; i < count; i++) indices[i] = (double)rows[i] + 1;
  return 1;
}

static int groups(lua_State *L) {
  size_t count = 0, group_count = 0;
  const double *indices = sequence_numbers(L, 2, &count);
  Arena *arena = binding_push_arena(L);
  bool *starts = arena_alloc(arena, count + 1, sizeof *starts);
  binding_check_arena(L, arena);
  starts[0] = true;
  for (lua_Integer k = luaL_len(L, 1); k >= 1; k--) {
    const double *keys = key_at(L, k);
    for (size_t i = 1; i < count; i++) {
      double a = keys[(ptrdiff_t)indices[i - 1] - 1];
      double b = keys[(ptrdiff_t)indices[i] - 1];
      starts[i] |= a != b && !(isnan(a) && isnan(b));
    }
  }
  for (size_t i = 0; i < count; i++) group_count += starts[i];
  double *firsts = sequence_push_whole_numbers(L, group_count);
  double *sizes = sequence_push_whole_numbers(L, group_count);
  ptrdiff_t g = -1;
  for (size_t i = 0; i < count; i++) {
    if (starts[i]) {
      g++;
      firsts[g] = indices[i];
      sizes[g] = 0;
    }
    sizes[g]++;
  }
  return 2;
}

static int summarize(lua_State *L) {
  static const char *const names[] = {"mean", "sd", "median", "min", "max", "sum", NULL};
  size_t count = 0, group_count = 0;
  const double *values = sequence_numbers(L, 1, &count);
  const double *indices = sequence_numbers(L, 2, NULL);
  const double *sizes = sequence_numbers(L, 3, &group_count);
  bool is_quantile = lua_type(L, 4) == LUA_TNUMBER;
  Statistic statistic = is_quantile ? STATISTIC_MEDIAN : luaL_checkoption(L, 4, NULL, names);
  Arena *arena = binding_push_arena(L);
  double *present = arena_doubles(arena, count);
  binding_check_arena(L, arena);
  double *results = sequence_push_numbers(L, group_count);
  for (size_t g = 0; g < group_count; g++) {
    size_t present_count = 0;
    for (const double *end = indices + (size_t)sizes[g]; indices < end; indices++) {
      double value = values[(ptrdiff_t)*indices - 1];
      if (!isnan(value)) present[present_count++] = value;
    }
    results[g] = is_quantile ? quantile_of(lua_tonumber(L, 4), present, present_count)
                             : statistic_of(statistic, present, present_count);
  }
  sequence_test(L, -1)->is_whole =
      sequence_test(L, 1)->is_whole && (statistic == STATISTIC_MIN || statistic == STATISTIC_MAX);
  return 1;
}

int open_rows(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"first_bad_index", first_bad_index},
      {"take", take},
      {"join_numbers", join_numbers},
      {"join_texts", join_texts},
      {"sort_key", sort_key},
      {"order", order},
      {"groups", groups},
      {"summarize", summarize},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
