// Distributed sequences, of which each rank stores its share of the rows.
//
// To Lua one looks whole: reading an item is a meeting, at which all ranks get that item's block.
// The functions of sequence.h refuse one, so only code that uses these can ever see a lone share.
#pragma once

#include "bindings/sequence.h"

_Noreturn void shares_refuse(lua_State *L);

// As sequence_test, of a distributed sequence too. Its `length` and `values` are this rank's.
Sequence *shares_test(lua_State *L, int index);

// As dataset_check, of distributed columns too.
Dataset shares_dataset(lua_State *L, int index, Arena *arena);

// What the sequence at `index`, whole or distributed, holds for this rank's rows. NULL for nil.
const void *shares_values(lua_State *L, int index, Share share);
const void *shares_field(lua_State *L, int index, const char *key, Share share);

// Makes the sequence at `index` this rank's share, or each of those within the table there.
void shares_mark(lua_State *L, int index, Share share);

// Pushes this rank's rows of the sequence at `index` as a sequence of their own, without a copy.
Sequence *shares_push_own(lua_State *L, int index, Share share);

// The bytes of a row of the distributed sequence at `index`, valid until the next call.
const void *shares_fetch(lua_State *L, int index, size_t row);
