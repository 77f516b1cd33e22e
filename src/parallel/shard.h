// A rank's shard of distributed rows, and the ways in which the ranks combine what they find there.
// All ranks call these together. For rows that are not spread over ranks they do nothing.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The rows start at a block's first row, and the shards follow one another in the ranks' order.
typedef struct {
  size_t first;
  size_t total;              // on all ranks; 0 if the rows are not distributed
  const struct Ranks *ranks; // NULL if one process holds them all
} Shard;

// Makes `earlier` stand for its own rows and for those of `later`, which follow them.
typedef void (*Combine)(void *earlier, const void *later, size_t size);

// Leaves on every rank the combination of all ranks' bytes. O(size log ranks).
void shard_reduce(Shard shard, void *bytes, size_t size, Combine combine);

// The rounding depends on the number of ranks, so these sums are for counts and for screening.
void shard_add(Shard shard, double *values, size_t count);

// For bytes that each rank has filled for its own rows, and left 0 for the others'.
void shard_merge(Shard shard, void *bytes, size_t size);

bool shard_any(Shard shard, bool value);

// For work that must see the rows in order: a rank awaits the state of the one before it, does its
// part, and passes the state on. Then all conclude, which gives them the last rank's.
void shard_await(Shard shard, void *state, size_t size);
void shard_pass(Shard shard, const void *state, size_t size);
void shard_conclude(Shard shard, void *state, size_t size);
