// How far two partitions of the same rows agree.
#pragma once

#include "base/arena.h"
#include "base/run.h"
#include <stdint.h>

typedef struct {
  const int32_t *labels; // 0 .. groups - 1
  size_t rows;
  int32_t groups;
} Partition;

// The cells of a cross-table that are not zero, row by row, so that its size is linear in the data.
typedef struct {
  size_t total;
  int32_t rows, columns;
  size_t *row_sums, *column_sums;
  size_t *row_starts; // row r has the cells row_starts[r] .. row_starts[r + 1] - 1
  int32_t *cell_columns;
  size_t *cell_counts;
} CrossTable;

// Counts the rows of each pair of labels, into memory from the arena. O(rows + groups).
Status cross_table_count(Run *run, Arena *arena, Partition a, Partition b, CrossTable *table);

typedef struct {
  double rand;                          // Rand (1971)
  double adjusted_rand;                 // Hubert and Arabie (1985)
  double normalized_mutual_information; // over the mean of the two entropies
  double variation_of_information;      // Meila (2007), in nats
} Agreement;

// Identical partitions score 1, 1, 1 and 0, however trivial they are. O(cells).
Agreement agreement_of(const CrossTable *table);
