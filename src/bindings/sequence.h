// Long immutable sequences and matrices: they index like Lua lists, and C reads them in place.
#pragma once

#include "base/arena.h"
#include "data/dataset.h"
#include <lua.h>
#include <stdint.h>

typedef enum { SEQUENCE_NUMBERS, SEQUENCE_CODES, SEQUENCE_MATRIX } SequenceKind;

typedef struct {
  SequenceKind kind;
  bool is_whole; // the numbers read as Lua integers
  size_t length, width;
  void *values;
  Shard shard; // see shards.h
} Sequence;

// The user values of a sequence.
enum { SEQUENCE_LEVELS = 1, SEQUENCE_OWNER, SEQUENCE_LAST_BLOCK };

size_t sequence_row_size(const Sequence *sequence);

// The native sequence at `index`, or NULL if the value is something else.
Sequence *sequence_test(lua_State *L, int index);

// The same, without refusing a distributed one.
Sequence *sequence_find(lua_State *L, int index);

// Pushes a sequence that is not distributed, with the storage and levels of the one at `index`.
Sequence *sequence_push_view(lua_State *L, int index);

// Each of these pushes a new value and returns its uninitialized storage for the caller to fill.
double *sequence_push_numbers(lua_State *L, size_t length);
// For whole numbers up to 2^53 in size, or NaN. They read as Lua integers.
double *sequence_push_whole_numbers(lua_State *L, size_t length);
// Code c reads as c + 1, or as levels[c + 1] once there are levels; -1 is missing and reads false.
int32_t *sequence_push_codes(lua_State *L, size_t length);
// Stored row by row. matrix[i] is a fresh Lua list.
double *matrix_push(lua_State *L, size_t rows, size_t columns);

// Pushes a sequence that takes over the malloc'd *storage, and sets that pointer to NULL.
Sequence *sequence_adopt(lua_State *L, SequenceKind kind, size_t length, void **storage);

// Pushes the levels of the sequence at `index` and returns true, or pushes nil if it has none.
bool sequence_get_levels(lua_State *L, int index);

// Pops a Lua list and makes it the levels of the codes at `index`.
void sequence_set_levels(lua_State *L, int index);

// The storage of the native sequence or matrix at `index`, which must be of that kind.
const double *sequence_numbers(lua_State *L, int index, size_t *length);
const int32_t *sequence_codes(lua_State *L, int index, size_t *length);
const double *matrix_values(lua_State *L, int index, size_t *rows, size_t *columns);

// The same for a field of the table at `index`. NULL if the field is nil.
const double *field_numbers(lua_State *L, int index, const char *key, size_t *length);
const int32_t *field_codes(lua_State *L, int index, const char *key, size_t *length);

// Sets a field of the table on top of the stack to a copy of the numbers, and returns that.
Sequence *set_numbers(lua_State *L, const char *key, const double *values, size_t count);

// Sets such a field to new numbers, and returns their uninitialized storage.
double *set_new_numbers(lua_State *L, const char *key, size_t count);

// Pushes a list of columns of numbers, and returns the uninitialized storage of each.
double **columns_push(lua_State *L, size_t rows, int columns, Arena *arena);

// A view of the table at `index`: {columns = number sequences, center = numbers?, scale =
// numbers?}. Columns past the centres and scales are read as they are. It is valid while that table
// is on the stack.
Dataset dataset_check(lua_State *L, int index, Arena *arena);
