// The kernel for the Euclidean distances between the rows of two tiles. It subtracts before it
// squares, so near rows lose no digits.
#pragma once

#include "kernels/kernels.h"
#include "kernels/vector.h"

enum {
  POINT_SPAN = 4,       // the points whose running squares are in registers at once
  CACHED_COLUMNS = 128, // so many columns of a span of rows stay in the first cache
};

// For ROW_SPAN vectors of rows and POINT_SPAN points.
INLINE void add_squared_differences(const double *rows, const double *points, int columns,
                                    bool is_first, bool is_last, double *distances) {
  Vector squares[POINT_SPAN][ROW_SPAN];
  for_unrolled (int k = 0; k < POINT_SPAN; k++)
    for_unrolled (int v = 0; v < ROW_SPAN; v++)
      squares[k][v] = is_first ? splat(0) : load_nth(distances + tile_offset(k), v);
  for (size_t j = 0; j < tile_offset(columns); j += TILE_STRIDE)
    for_unrolled (int k = 0; k < POINT_SPAN; k++)
      for_unrolled (int v = 0; v < ROW_SPAN; v++) {
        Vector difference = load_nth(rows + j, v) - points[j + k];
        squares[k][v] += difference * difference;
      }
  for_unrolled (int k = 0; k < POINT_SPAN; k++)
    for_unrolled (int v = 0; v < ROW_SPAN; v++)
      store_nth(distances + tile_offset(k), v,
                is_last ? square_root(squares[k][v]) : squares[k][v]);
}

static void pair_distances(Tile tile, Tile points, double *distances) {
  for (int j = 0; j < tile.columns; j += CACHED_COLUMNS) {
    bool is_last = tile.columns - j <= CACHED_COLUMNS;
    int columns = is_last ? tile.columns - j : CACHED_COLUMNS;
    for (int i = 0; i < tile.rows; i += ROW_SPAN * LANES)
      for (int k = 0; k < points.rows; k += POINT_SPAN)
        add_squared_differences(tile_column(tile, j) + i, tile_column(points, j) + k, columns,
                                j == 0, is_last, distances + tile_offset(k) + i);
  }
}
