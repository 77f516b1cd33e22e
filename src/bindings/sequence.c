// dpwb.native.sequence
#include "bindings/sequence.h"

#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/shards.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SEQUENCE_TYPE "dpwb.sequence"

// The metatable's key in the registry: an address is found faster than a name.
static const char metatable_key = 0;

Sequence *sequence_find(lua_State *L, int index) {
  Sequence *sequence = lua_touserdata(L, index);
  if (!sequence || !lua_getmetatable(L, index)) return NULL;
  lua_rawgetp(L, LUA_REGISTRYINDEX, &metatable_key);
  bool is_sequence = lua_rawequal(L, -1, -2);
  lua_pop(L, 2);
  return is_sequence ? sequence : NULL;
}

Sequence *sequence_test(lua_State *L, int index) {
  Sequence *sequence = sequence_find(L, index);
  if (sequence && sequence->shard.total) shards_refuse(L);
  return sequence;
}

static Sequence *check_sequence(lua_State *L, int index) {
  Sequence *sequence = sequence_test(L, index);
  luaL_argexpected(L, sequence, index, SEQUENCE_TYPE);
  return sequence;
}

static void push_code(lua_State *L, int32_t code) {
  if (code < 0)
    lua_pushboolean(L, false);
  else if (sequence_get_levels(L, 1))
    lua_geti(L, -1, code + 1);
  else
    lua_pushinteger(L, code + 1);
}

static const Sequence *check_self(lua_State *L) {
  const Sequence *sequence = sequence_find(L, 1);
  luaL_argexpected(L, sequence, 1, SEQUENCE_TYPE);
  return sequence;
}

static size_t whole_length(const Sequence *sequence) {
  return sequence->shard.total ? sequence->shard.total : sequence->length;
}

static int get_item(lua_State *L) {
  const Sequence *sequence = check_self(L);
  size_t i = (size_t)lua_tointeger(L, 2) - 1;
  if (i >= whole_length(sequence)) return 0;
  const void *row = sequence->shard.total
                        ? shards_fetch(L, 1, i)
                        : (char *)sequence->values + i * sequence_row_size(sequence);
  const double *numbers = row;
  if (sequence->kind == SEQUENCE_CODES)
    push_code(L, *(const int32_t *)row);
  else if (sequence->kind == SEQUENCE_MATRIX)
    push_number_list(L, numbers, sequence->width);
  else if (sequence->is_whole && !isnan(*numbers))
    lua_pushinteger(L, (lua_Integer)*numbers);
  else
    lua_pushnumber(L, *numbers);
  return 1;
}

static int refuse_change(lua_State *L) {
  binding_fail(L, "this sequence cannot be changed; table.move(s, 1, #s, 1, {}) copies it");
}

static int get_length(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)whole_length(check_self(L)));
  return 1;
}

static int next_item(lua_State *L) {
  lua_Integer i = luaL_intop(+, luaL_checkinteger(L, 2), 1);
  lua_pushinteger(L, i);
  return lua_geti(L, 1, i) == LUA_TNIL ? 1 : 2;
}

static int iterate(lua_State *L) {
  lua_pushcfunction(L, next_item);
  lua_pushvalue(L, 1);
  lua_pushinteger(L, 0);
  return 3;
}

static int show(lua_State *L) {
  binding_require(L, "dpwb.text");
  lua_getfield(L, -1, "sequence");
  lua_pushvalue(L, 1);
  lua_call(L, 1, 1);
  return 1;
}

static void push_metatable(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"__index", get_item}, {"__newindex", refuse_change}, {"__len", get_length},
      {"__pairs", iterate},  {"__tostring", show},          {NULL, NULL},
  };
  if (!luaL_newmetatable(L, SEQUENCE_TYPE)) return;
  luaL_setfuncs(L, methods, 0);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &metatable_key);
}

static size_t item_size(SequenceKind kind) {
  return kind == SEQUENCE_CODES ? sizeof(int32_t) : sizeof(double);
}

size_t sequence_row_size(const Sequence *sequence) {
  return sequence->width * item_size(sequence->kind);
}

static Sequence *push_sequence(lua_State *L, SequenceKind kind, size_t length, size_t width) {
  size_t size = item_size(kind);
  if (width && length > PTRDIFF_MAX / 2 / size / width) binding_fail(L, "not enough memory");
  Sequence *sequence =
      lua_newuserdatauv(L, sizeof *sequence + length * width * size, SEQUENCE_LAST_BLOCK);
  *sequence = (Sequence){.kind = kind, .length = length, .width = width, .values = sequence + 1};
  push_metatable(L);
  lua_setmetatable(L, -2);
  return sequence;
}

double *sequence_push_numbers(lua_State *L, size_t length) {
  return push_sequence(L, SEQUENCE_NUMBERS, length, 1)->values;
}

double *sequence_push_whole_numbers(lua_State *L, size_t length) {
  Sequence *sequence = push_sequence(L, SEQUENCE_NUMBERS, length, 1);
  sequence->is_whole = true;
  return sequence->values;
}

int32_t *sequence_push_codes(lua_State *L, size_t length) {
  return push_sequence(L, SEQUENCE_CODES, length, 1)->values;
}

double *matrix_push(lua_State *L, size_t rows, size_t columns) {
  return push_sequence(L, SEQUENCE_MATRIX, rows, columns)->values;
}

static int free_storage(lua_State *L) {
  free(*(void **)lua_touserdata(L, 1));
  return 0;
}

Sequence *sequence_adopt(lua_State *L, SequenceKind kind, size_t length, void **storage) {
  Sequence *sequence = push_sequence(L, kind, 0, 1);
  if (length == 0) return sequence;
  void **owner = binding_push_owner(L, sizeof *owner, "dpwb.storage", free_storage);
  lua_setiuservalue(L, -2, SEQUENCE_OWNER);
  *owner = *storage;
  sequence->values = *storage;
  sequence->length = length;
  *storage = NULL;
  // The collector cannot see malloc, so charge it for the bytes.
  size_t kilobytes = length * item_size(kind) / 1024;
  if (kilobytes) lua_gc(L, LUA_GCSTEP, kilobytes < INT_MAX ? (int)kilobytes : INT_MAX);
  return sequence;
}

Sequence *sequence_push_view(lua_State *L, int index) {
  index = lua_absindex(L, index);
  Sequence *view = push_sequence(L, SEQUENCE_NUMBERS, 0, 1);
  *view = *sequence_find(L, index);
  view->shard = (Shard){0};
  lua_pushvalue(L, index);
  lua_setiuservalue(L, -2, SEQUENCE_OWNER);
  sequence_get_levels(L, index);
  sequence_set_levels(L, -2);
  return view;
}

bool sequence_get_levels(lua_State *L, int index) {
  return lua_getiuservalue(L, index, SEQUENCE_LEVELS) == LUA_TTABLE;
}

void sequence_set_levels(lua_State *L, int index) {
  lua_setiuservalue(L, index, SEQUENCE_LEVELS);
}

static const Sequence *check_kind(lua_State *L, int index, SequenceKind kind, size_t *length) {
  const Sequence *sequence = check_sequence(L, index);
  luaL_argcheck(L, sequence->kind == kind, index, "another kind of sequence");
  if (length) *length = sequence->length;
  return sequence;
}

const double *sequence_numbers(lua_State *L, int index, size_t *length) {
  return check_kind(L, index, SEQUENCE_NUMBERS, length)->values;
}

const int32_t *sequence_codes(lua_State *L, int index, size_t *length) {
  return check_kind(L, index, SEQUENCE_CODES, length)->values;
}

const double *matrix_values(lua_State *L, int index, size_t *rows, size_t *columns) {
  const Sequence *sequence = check_kind(L, index, SEQUENCE_MATRIX, rows);
  if (columns) *columns = sequence->width;
  return sequence->values;
}

const double *field_numbers(lua_State *L, int index, const char *key, size_t *length) {
  const double *values = lua_getfield(L, index, key) ? sequence_numbers(L, -1, length) : NULL;
  lua_pop(L, 1);
  return values;
}

const int32_t *field_codes(lua_State *L, int index, const char *key, size_t *length) {
  const int32_t *codes = lua_getfield(L, index, key) ? sequence_codes(L, -1, length) : NULL;
  lua_pop(L, 1);
  return codes;
}

Sequence *set_numbers(lua_State *L, const char *key, const double *values, size_t count) {
  Sequence *copy = push_sequence(L, SEQUENCE_NUMBERS, count, 1);
  memcpy(copy->values, values, count * sizeof *values);
  lua_setfield(L, -2, key);
  return copy;
}

double *set_new_numbers(lua_State *L, const char *key, size_t count) {
  double *values = sequence_push_numbers(L, count);
  lua_setfield(L, -2, key);
  return values;
}

double **columns_push(lua_State *L, size_t rows, int columns, Arena *arena) {
  double **values = arena_alloc(arena, columns, sizeof *values);
  binding_check_arena(L, arena);
  lua_createtable(L, columns, 0);
  for (int j = 0; j < columns; j++) {
    values[j] = sequence_push_numbers(L, rows);
    lua_rawseti(L, -2, j + 1);
  }
  return values;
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
  lua_Integer given = lua_getfield(L, index, key) == LUA_TNIL ? 0 : luaL_len(L, -1);
  if (given) read_numbers(L, lua_gettop(L), given < columns ? given : columns, values);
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
    size_t rows = 0;
    values[j] = sequence_numbers(L, -1, &rows);
    if (j > 0 && rows != data.rows) binding_fail(L, "the data's columns differ in length");
    data.rows = rows;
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

static int matrix(lua_State *L) {
  size_t rows = luaL_len(L, 1);
  lua_geti(L, 1, 1);
  size_t width = luaL_len(L, -1);
  double *cells = matrix_push(L, rows, width);
  for (size_t i = 0; i < rows; i++) {
    lua_geti(L, 1, (lua_Integer)i + 1);
    read_numbers(L, lua_gettop(L), width, cells + i * width);
    lua_pop(L, 1);
  }
  return 1;
}

static int get_kind(lua_State *L) {
  static const char *const names[] = {"numbers", "codes", "matrix"};
  const Sequence *sequence = sequence_find(L, 1);
  lua_pushstring(L, sequence ? names[sequence->kind] : NULL);
  return 1;
}

int open_sequence(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"numbers", numbers}, {"matrix", matrix}, {"kind", get_kind}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
