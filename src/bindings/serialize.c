// dpwb.native.serialize: native sequences as bytes, and checksums.
#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/shards.h"
#include "parallel/blocks.h"
#include <string.h>
#define XXH_INLINE_ALL // one library less to load at start-up
#include <xxhash.h>

// What comes before a sequence's values. Checkpoints hold it, so neither it nor the numbers of the
// kinds may change.
typedef struct {
  uint32_t kind, is_whole;
  uint64_t width, length;
} SequenceHeader;

// shape(sequence) -> bytes: what tells sequences of the same values apart, on any rank
static int push_shape(lua_State *L) {
  const Sequence *sequence = sequence_find(L, 1);
  luaL_argexpected(L, sequence, 1, "sequence");
  SequenceHeader header = {
      .kind = sequence->kind, .is_whole = sequence->is_whole, .width = sequence->width};
  lua_pushlstring(L, (const char *)&header, sizeof header);
  return 1;
}

// pack(sequence) -> bytes
static int pack(lua_State *L) {
  const Sequence *sequence = sequence_test(L, 1);
  luaL_argexpected(L, sequence, 1, "sequence");
  SequenceHeader header = {.kind = sequence->kind,
                           .is_whole = sequence->is_whole,
                           .width = sequence->width,
                           .length = sequence->length};
  size_t size = sequence->length * sequence_row_size(sequence);
  luaL_Buffer bytes;
  luaL_buffinitsize(L, &bytes, sizeof header + size);
  luaL_addlstring(&bytes, (const char *)&header, sizeof header);
  luaL_addlstring(&bytes, sequence->values, size);
  luaL_pushresult(&bytes);
  return 1;
}

// unpack(bytes, levels) -> sequence
static int unpack(lua_State *L) {
  size_t size = 0;
  const char *bytes = luaL_checklstring(L, 1, &size);
  SequenceHeader header;
  luaL_argcheck(L, size >= sizeof header, 1, "too short");
  memcpy(&header, bytes, sizeof header);
  lua_settop(L, 2);
  void *values = header.kind == SEQUENCE_CODES    ? (void *)sequence_push_codes(L, header.length)
                 : header.kind == SEQUENCE_MATRIX ? matrix_push(L, header.length, header.width)
                                                  : sequence_push_numbers(L, header.length);
  Sequence *sequence = sequence_test(L, -1);
  size -= sizeof header;
  luaL_argcheck(L, size == header.length * sequence_row_size(sequence), 1, "wrong size");
  memcpy(values, bytes + sizeof header, size);
  sequence->is_whole = header.is_whole;
  lua_pushvalue(L, 2);
  sequence_set_levels(L, -2);
  return 1;
}

static void add_checksums(void *earlier, const void *later, size_t size) {
  (void)size;
  *(uint64_t *)earlier += *(const uint64_t *)later;
}

// A sum over the blocks, so that the ranks' shards add up to the same however many they are.
static uint64_t sequence_checksum(const Sequence *sequence) {
  uint64_t sum = 0;
  size_t size = sequence_row_size(sequence);
  for (size_t row = 0; row < sequence->length; row += BLOCK_ROWS) {
    size_t count = block_length(sequence->length - row);
    sum += XXH3_64bits_withSeed((char *)sequence->values + row * size, count * size,
                                sequence->shard.first + row);
  }
  shard_reduce(sequence->shard, &sum, sizeof sum, add_checksums);
  return sum;
}

// checksum(string or sequence)
static int checksum(lua_State *L) {
  const Sequence *sequence = shards_test(L, 1);
  size_t size = 0;
  const char *bytes = sequence ? NULL : luaL_checklstring(L, 1, &size);
  lua_pushinteger(L,
                  (lua_Integer)(sequence ? sequence_checksum(sequence) : XXH3_64bits(bytes, size)));
  return 1;
}

int open_serialize(lua_State *L) {
  static const luaL_Reg functions[] = {{"shape", push_shape},
                                       {"pack", pack},
                                       {"unpack", unpack},
                                       {"checksum", checksum},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
