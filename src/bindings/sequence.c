// dpwb.native.sequence
#include "bindings/sequence.h"

#include "bindings/binding.h"
#include "bindings/modules.h"

#define SEQUENCE_TYPE "dpwb.sequence"

typedef enum { NUMBERS, CODES, MATRIX } Kind;

typedef struct {
  Kind kind;
  size_t length, width;
  void *values;
} Sequence;

static void push_code(lua_State *L, int32_t code) {
  if (code < 0)
    lua_pushboolean(L, false);
  else if (lua_getiuservalue(L, 1, 1) == LUA_TTABLE)
    lua_geti(L, -1, code + 1);
  else
    lua_pushinteger(L, code + 1);
}

static int get_item(lua_State *L) {
  const Sequence *sequence = luaL_checkudata(L, 1, SEQUENCE_TYPE);
  size_t i = (size_t)lua_tointeger(L, 2) - 1;
  if (i >= sequence->length) return 0;
  const double *numbers = sequence->values;
  if (sequence->kind == NUMBERS)
    lua_pushnumber(L, numbers[i]);
  else if (sequence->kind == CODES)
    push_code(L, ((const int32_t *)sequence->values)[i]);
  else
    push_number_list(L, numbers + i * sequence->width, sequence->width);
  return 1;
}

static int get_length(lua_State *L) {
  const Sequence *sequence = luaL_checkudata(L, 1, SEQUENCE_TYPE);
  lua_pushinteger(L, (lua_Integer)sequence->length);
  return 1;
}

static void *push_sequence(lua_State *L, Kind kind, size_t length, size_t width, size_t size) {
  static const luaL_Reg methods[] = {{"__index", get_item}, {"__len", get_length}, {NULL, NULL}};
  if (width && length > PTRDIFF_MAX / 2 / size / width) binding_fail(L, "not enough memory");
  Sequence *sequence = lua_newuserdatauv(L, sizeof *sequence + length * width * size, 1);
  *sequence = (Sequence){kind, length, width, sequence + 1};
  if (luaL_newmetatable(L, SEQUENCE_TYPE)) luaL_setfuncs(L, methods, 0);
  lua_setmetatable(L, -2);
  return sequence->values;
}

double *sequence_push_numbers(lua_State *L, size_t length) {
  return push_sequence(L, NUMBERS, length, 1, sizeof(double));
}

int32_t *sequence_push_codes(lua_State *L, size_t length) {
  return push_sequence(L, CODES, length, 1, sizeof(int32_t));
}

double *matrix_push(lua_State *L, size_t rows, size_t columns) {
  return push_sequence(L, MATRIX, rows, columns, sizeof(double));
}

void sequence_set_levels(lua_State *L, int index) {
  lua_setiuservalue(L, index, 1);
}

static const Sequence *check_kind(lua_State *L, int index, Kind kind, size_t *length) {
  const Sequence *sequence = luaL_checkudata(L, index, SEQUENCE_TYPE);
  luaL_argcheck(L, sequence->kind == kind, index, "another kind of sequence");
  if (length) *length = sequence->length;
  return sequence;
}

const double *sequence_numbers(lua_State *L, int index, size_t *length) {
  return check_kind(L, index, NUMBERS, length)->values;
}

const int32_t *sequence_codes(lua_State *L, int index, size_t *length) {
  return check_kind(L, index, CODES, length)->values;
}

const double *matrix_values(lua_State *L, int index, size_t *rows, size_t *columns) {
  const Sequence *sequence = check_kind(L, index, MATRIX, rows);
  if (columns) *columns = sequence->width;
  return sequence->values;
}

static void read_numbers(lua_State *L, int index, size_t count, double *values) {
  for (size_t i = 0; i < count; i++) {
    lua_geti(L, index, (lua_Integer)i + 1);
    values[i] = luaL_checknumber(L, -1);
    lua_pop(L, 1);
  }
}

static const double *column_constants(lua_State *L, int index, const char *key, int columns,
                                      double fallback, Arena *arena) {
  double *values = arena_doubles(arena, columns);
  binding_check_arena(L, arena);
  for (int j = 0; j < columns; j++) values[j] = fallback;
  if (lua_getfield(L, index, key) != LUA_TNIL) read_numbers(L, lua_gettop(L), columns, values);
  lua_pop(L, 1);
  return values;
}

Dataset dataset_check(lua_State *L, int index, Arena *arena) {
  index = lua_absindex(L, index);
  lua_getfield(L, index, "columns");
  Dataset data = {.columns = (int)luaL_len(L, -1)};
  const double **values = arena_alloc(arena, data.columns, sizeof *values);
  binding_check_arena(L, arena);
  for (int j = 0; j < data.columns; j++) {
    lua_geti(L, -1, j + 1);
    values[j] = sequence_numbers(L, -1, &data.rows);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  data.values = values;
  data.center = column_constants(L, index, "center", data.columns, 0, arena);
  data.scale = column_constants(L, index, "scale", data.columns, 1, arena);
  return data;
}

static int numbers(lua_State *L) {
  size_t length = luaL_len(L, 1);
  read_numbers(L, 1, length, sequence_push_numbers(L, length));
  return 1;
}

int open_sequence(lua_State *L) {
  static const luaL_Reg functions[] = {{"numbers", numbers}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
