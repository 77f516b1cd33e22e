// Distributed sequences, of which each rank stores its shard of the rows.
//
// To Lua one looks whole: reading an item is a meeting, at which all ranks get that item's block.
// The functions of sequence.h refuse one, so only code that uses these can ever see a lone shard.
#pragma once

#include "bindings/sequence.h"

_Noreturn void shards_refuse(lua_State *L);

// As sequence_test, of a distributed sequence too. Its `length` and `values` are this rank's.
Sequence *shards_test(lua_State *L, int index);

// As dataset_check, of distributed columns too.
Dataset shards_dataset(lua_State *L, int index, Arena *arena);

// What the sequence at `index`, whole or distributed, holds for this rank's rows. NULL for nil.
const void *shards_values(lua_State *L, int index, Shard shard);
const void *shards_field(lua_State *L, int index, const char *key, Shard shard);

// Makes the sequence at `index` this rank's shard, or each of those within the table there.
void shards_mark(lua_State *L, int index, Shard shard);

// Pushes this rank's rows of the sequence at `index` as a sequence of their own, without a copy.
Sequence *shards_push_own(lua_State *L, int index, Shard shard);

// The bytes of a row of the distributed sequence at `index`, valid until the next call.
const void *shards_fetch(lua_State *L, int index, size_t row);
