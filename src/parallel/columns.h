// Numbers to analyse: a view of this rank's rows of a frame's columns, which are standardized as
// they are read.
#pragma once

#include "base/run.h"
#include "parallel/shard.h"

typedef struct {
  size_t rows; // on this rank
  int columns;
  const double *const *values; // values[column][row]; NaN is missing
  const double *center;        // the analysis sees (value - center) / scale
  const double *scale;
  Shard shard;
} Dataset;

// The number of blocks or tiles of this size that hold so many rows.
static inline size_t divide_up(size_t rows, size_t size) {
  return (rows + size - 1) / size;
}

static inline bool dataset_is_distributed(const Dataset *data) {
  return data->shard.total > 0;
}

// The rows on all ranks together.
static inline size_t dataset_total_rows(const Dataset *data) {
  return dataset_is_distributed(data) ? data->shard.total : data->rows;
}

// Whether this rank has a row, counted among all. If so it is its row `row - shard.first`.
static inline bool dataset_holds(const Dataset *data, size_t row) {
  return row - data->shard.first < data->rows;
}

// A standardized cell, to the same bits as in a tile.
static inline double dataset_cell(const Dataset *data, size_t row, int column) {
  return (data->values[column][row] - data->center[column]) * (1 / data->scale[column]);
}
