// dpwb.native.parcel: native sequences as bytes, and checksums.
#include "base/blocks.h"
#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include <string.h>
#include <xxhash.h>

// What comes before a sequence's values.
typedef struct {
  uint32_t kind, is_whole;
  uint64_t width;
} Shape;

static const Sequence *check_sequence(lua_State *L) {
  const Sequence *sequence = sequence_test(L, 1);
  luaL_argexpected(L, sequence, 1, "sequence");
  return sequence;
}

static size_t row_size(SequenceKind kind, size_t width) {
  return kind == SEQUENCE_CODES ? sizeof(int32_t) : width * sizeof(double);
}

// pack(sequence, first, count) -> bytes
static int pack(lua_State *L) {
  const Sequence *sequence = check_sequence(L);
  size_t first = luaL_optinteger(L, 2, 1) - 1, size = row_size(sequence->kind, sequence->width);
  size_t count = luaL_optinteger(L, 3, (lua_Integer)sequence->length);
  luaL_argcheck(L, first <= sequence->length && count <= sequence->length - first, 2,
                "no such rows");
  Shape shape = {sequence->kind, sequence->is_whole, sequence->width};
  luaL_Buffer bytes;
  luaL_buffinitsize(L, &bytes, sizeof shape + sizeof count + count * size);
  luaL_addlstring(&bytes, (const char *)&shape, sizeof shape);
  luaL_addlstring(&bytes, (const char *)&count, sizeof count);
  luaL_addlstring(&bytes, (const char *)sequence->values + first * size, count * size);
  luaL_pushresult(&bytes);
  return 1;
}

// unpack(bytes, levels) -> sequence
static int unpack(lua_State *L) {
  size_t size = 0, count = 0;
  const char *bytes = luaL_checklstring(L, 1, &size);
  Shape shape;
  size_t start = sizeof shape + sizeof count;
  luaL_argcheck(L, size >= start, 1, "too short");
  memcpy(&shape, bytes, sizeof shape);
  memcpy(&count, bytes + sizeof shape, sizeof count);
  luaL_argcheck(L, size - start == count * row_size(shape.kind, shape.width), 1, "wrong size");
  lua_settop(L, 2);
  void *values = shape.kind == SEQUENCE_CODES    ? (void *)sequence_push_codes(L, count)
                 : shape.kind == SEQUENCE_MATRIX ? matrix_push(L, count, shape.width)
                                                 : sequence_push_numbers(L, count);
  memcpy(values, bytes + start, size - start);
  sequence_test(L, -1)->is_whole = shape.is_whole;
  lua_pushvalue(L, 2);
  sequence_set_levels(L, -2);
  return 1;
}

// checksum(string), or checksum(sequence, rows_before). That of a sequence is a sum over its
// blocks, so the ranks' shares add up to the same however many they are.
static int checksum(lua_State *L) {
  uint64_t sum = 0;
  if (lua_type(L, 1) == LUA_TSTRING) {
    sum = XXH3_64bits(lua_tostring(L, 1), lua_rawlen(L, 1));
  } else {
    const Sequence *sequence = check_sequence(L);
    size_t before = luaL_optinteger(L, 2, 0), size = row_size(sequence->kind, sequence->width);
    for (size_t row = 0; row < sequence->length; row += BLOCK_ROWS) {
      size_t rest = sequence->length - row, count = rest < BLOCK_ROWS ? rest : BLOCK_ROWS;
      sum +=
          XXH3_64bits_withSeed((char *)sequence->values + row * size, count * size, before + row);
    }
  }
  lua_pushinteger(L, (lua_Integer)sum);
  return 1;
}

int open_parcel(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"pack", pack}, {"unpack", unpack}, {"checksum", checksum}, {NULL, NULL}};
  luaL_newlib(L, functions);
  set_integer(L, "block_rows", BLOCK_ROWS);
  return 1;
}
