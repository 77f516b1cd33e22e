// dpwb.native.levels: columns as categories, counts and heaps.
#include "data/levels.h"
#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/session.h"
#include "bindings/shards.h"
#include "data/heaps.h"
#include <math.h>

typedef struct {
  const double *values;
  size_t rows;
  Shard shard;
} OwnCells;

// This rank's cells of the first argument. Text counts as the positions of its levels.
static OwnCells check_cells(lua_State *L, Arena *arena) {
  const Sequence *column = shards_test(L, 1);
  luaL_argexpected(L, column && column->kind != SEQUENCE_MATRIX, 1, "column");
  OwnCells cells = {.values = column->values, .rows = column->length, .shard = column->shard};
  if (column->kind == SEQUENCE_NUMBERS) return cells;
  const int32_t *codes = column->values;
  double *positions = arena_doubles(arena, cells.rows);
  binding_check_arena(L, arena);
  for (size_t i = 0; i < cells.rows; i++) positions[i] = codes[i] < 0 ? NAN : codes[i] + 1.0;
  cells.values = positions;
  return cells;
}

// find(column, most) -> values
static int find(lua_State *L) {
  size_t most = luaL_checkinteger(L, 2);
  luaL_argcheck(L, most <= MOST_LEVELS, 2, "too many");
  OwnCells cells = check_cells(L, binding_push_arena(L));
  Levels levels;
  levels_find(cells.values, cells.rows, cells.shard, most, &levels);
  if (levels.count > most) return 0;
  push_number_list(L, levels.values, levels.count);
  return 1;
}

// encode(column, values, codes, otherwise) -> numbers, others
static int encode(lua_State *L) {
  Levels levels = {0};
  size_t code_count = 0;
  const double *values = sequence_numbers(L, 2, &levels.count);
  const double *codes = sequence_numbers(L, 3, &code_count);
  luaL_argcheck(L, levels.count <= MOST_LEVELS && code_count == levels.count, 3, "wrong length");
  for (size_t k = 0; k < levels.count; k++) levels.values[k] = values[k];
  bool keeps_others = lua_isnoneornil(L, 4);
  double otherwise = luaL_optnumber(L, 4, 0);
  OwnCells cells = check_cells(L, binding_push_arena(L));
  double *encoded = sequence_push_numbers(L, cells.rows);
  double others = (double)levels_encode(&levels, codes, keeps_others ? NULL : &otherwise,
                                        cells.values, cells.rows, encoded);
  shards_mark(L, -1, cells.shard);
  shard_add(cells.shard, &others, 1);
  lua_pushinteger(L, (lua_Integer)others);
  return 2;
}

// as_text(codes, levels) -> column
static int as_text(lua_State *L) {
  OwnCells cells = check_cells(L, binding_push_arena(L));
  double count = (double)luaL_len(L, 2);
  int32_t *codes = sequence_push_codes(L, cells.rows);
  for (size_t i = 0; i < cells.rows; i++)
    codes[i] = cells.values[i] >= 0 && cells.values[i] < count ? (int32_t)cells.values[i] : -1;
  lua_pushvalue(L, 2);
  sequence_set_levels(L, -2);
  shards_mark(L, -1, cells.shard);
  return 1;
}

// fill(numbers, others) -> numbers
static int fill(lua_State *L) {
  OwnCells cells = check_cells(L, binding_push_arena(L));
  const double *others = shards_values(L, 2, cells.shard);
  double *filled = sequence_push_numbers(L, cells.rows);
  for (size_t i = 0; i < cells.rows; i++)
    filled[i] = isnan(cells.values[i]) ? others[i] : cells.values[i];
  shards_mark(L, -1, cells.shard);
  return 1;
}

static void keep_first(void *earlier, const void *later, size_t size) {
  (void)size;
  if (*(size_t *)earlier == 0) *(size_t *)earlier = *(const size_t *)later;
}

// first_not_count(numbers, most) -> row
static int first_not_count(lua_State *L) {
  double most = luaL_checknumber(L, 2);
  OwnCells cells = check_cells(L, binding_push_arena(L));
  size_t row = 0;
  for (size_t i = 0; i < cells.rows && !row; i++) {
    double cell = cells.values[i];
    if (cell < 0 || cell > most || cell > floor(cell)) row = cells.shard.first + i + 1;
  }
  shard_reduce(cells.shard, &row, sizeof row, keep_first);
  lua_pushinteger(L, (lua_Integer)row);
  return row > 0;
}

// heaps(data, weights) -> lists
static int heaps(lua_State *L) {
  lua_settop(L, 2);
  Arena *arena = binding_push_arena(L);
  Dataset data = shards_dataset(L, 1, arena);
  Heaps *found = arena_alloc(arena, data.columns, sizeof *found);
  binding_check_arena(L, arena);
  binding_check(L, heaps_find(session_run(L), &data, shards_values(L, 2, data.shard), found));
  lua_createtable(L, data.columns, 0);
  for (int j = 0; j < data.columns; j++) {
    push_number_list(L, found[j].values, found[j].count);
    lua_rawseti(L, -2, j + 1);
  }
  return 1;
}

int open_levels(lua_State *L) {
  static const luaL_Reg functions[] = {{"find", find},       {"encode", encode},
                                       {"as_text", as_text}, {"fill", fill},
                                       {"heaps", heaps},     {"first_not_count", first_not_count},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  set_integer(L, "MOST", MOST_LEVELS);
  return 1;
}
