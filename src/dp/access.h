// How this folder reads a Dataset: single rows, samples of them, and sums tile by tile.
#pragma once

#include "base/blocks.h"
#include "kernels/kernels.h"

// A standardized cell, to the same bits as in a tile.
static inline double rows_cell(const Dataset *data, size_t row, int column) {
  return (data->values[column][row] - data->center[column]) * (1 / data->scale[column]);
}

// Copies a standardized row.
void rows_read(const Dataset *data, size_t row, double *values);

// Fills a tile with the given standardized rows, at most TILE_ROWS of them.
Tile rows_gather(const Dataset *data, const size_t *rows, int count, double *values);

// A standardized copy of the given rows, of any rank. Test arena->failed afterwards.
Dataset rows_take(Arena *arena, const Dataset *data, const size_t *rows, size_t count);

// As rows_take, of one row from each of `most` equal stretches of the data, or of all the rows if
// they are fewer. They are the same on every call.
Dataset rows_sample(Arena *arena, const Dataset *data, size_t most);

// The data with each column spread uniformly over widths[column], in standardized units and the
// same on every call. A column of width 0 is shared. Test arena->failed afterwards.
Dataset rows_spread(Arena *arena, const Dataset *data, const double *widths);

// The largest of the rows' values, or with a `sign` of -1 the smallest. Copies the first
// standardized row, of any rank, that has it.
double rows_extreme(const Dataset *data, const double *values, double sign, double *row);

// What a tile of rows adds to a sum. The tile is the step's to overwrite, and is followed by the
// spare columns that were asked for; its first `count` rows are the data's, from `first` on.
typedef void (*TileStep)(void *context, Tile tile, size_t first, int count, double *sums);

// Sums `width` numbers over the standardized rows, by block_sum_run.
Status rows_sum(Run *run, const Dataset *data, int spare_columns, TileStep step, void *context,
                size_t width, double *total);
