// Sums over blocks of rows. The blocks depend on the row count alone and are added over a fixed
// binary tree of their indices, so a sum has the same bits on any number of threads and ranks.
#pragma once

#include "base/arena.h"
#include "parallel/columns.h"

enum { BLOCK_ROWS = 2048 };

// How many of the rows that are left go into the next block.
static inline size_t block_length(size_t left) {
  return left < BLOCK_ROWS ? left : BLOCK_ROWS;
}

// Adds what rows first .. first + count - 1 contribute to `sums`, which arrives zeroed.
typedef void (*BlockStep)(void *context, size_t first, size_t count, int worker, double *sums);

typedef struct {
  size_t rows, width;
  Shard shard;
  int workers; // BlockStep's `worker` is below this
  size_t chunk_count, depth;
  double *chunks, *stacks; // a chunk is the subtree that one thread sums
} BlockSum;

// Plans sums of `width` numbers over the rows of `data`. Test arena->failed afterwards.
BlockSum block_sum_plan(const Run *run, Arena *arena, const Dataset *data, size_t width);

// Fills total[0 .. width - 1]. All ranks take a sum over distributed data together, and exchange up
// to 2 log2(blocks) partial sums in each message; any other sum allocates nothing.
Status block_sum_run(Run *run, const BlockSum *plan, BlockStep step, void *context, double *total);
