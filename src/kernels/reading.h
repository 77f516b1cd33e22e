// Reads a Dataset into tiles.
#pragma once

#include "kernels/kernels.h"
#include "parallel/blocks.h"

// Fills a tile with the given standardized rows, at most TILE_ROWS of them.
Tile tile_gather(const Dataset *data, const size_t *rows, int count, double *values);

// What a tile of rows adds to a sum. The tile is the step's to overwrite, and is followed by the
// spare columns that were asked for; its first `count` rows are the data's, from `first` on.
typedef void (*TileStep)(void *context, Tile tile, size_t first, int count, double *sums);

// Sums `width` numbers over the standardized rows, by block_sum_run.
Status tile_sum(Run *run, const Dataset *data, int spare_columns, TileStep step, void *context,
                size_t width, double *total);
