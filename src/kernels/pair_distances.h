// The kernel that sums Euclidean distances between rows and points.
#pragma once

#include "kernels/kernels.h"
#include "kernels/vector.h"

// The points whose running squares are kept in registers at once.
enum { POINT_SPAN = 8 };

INLINE Vector square_root(Vector value) {
  for_unrolled (int i = 0; i < LANES; i++) value[i] = __builtin_sqrt(value[i]);
  return value;
}

INLINE void add_distances_to_span(Tile tile, const double *points, int span, double *sums) {
  for (int i = 0; i < tile.rows; i += LANES) {
    Vector squares[POINT_SPAN] = {0}, sum = {0};
    for (int j = 0; j < tile.columns; j++) {
      Vector values = load(tile_column(tile, j) + i);
      for_unrolled (int k = 0; k < span; k++) {
        Vector difference = values - points[(size_t)k * tile.columns + j];
        squares[k] += difference * difference;
      }
    }
    for_unrolled (int k = 0; k < span; k++) sum += square_root(squares[k]);
    store(sums + i, load(sums + i) + sum);
  }
}

static void add_distances(Tile tile, const double *points, int count, double *sums) {
  int k = 0;
  for (; k + POINT_SPAN <= count; k += POINT_SPAN)
    add_distances_to_span(tile, points + (size_t)k * tile.columns, POINT_SPAN, sums);
  for (; k < count; k++) add_distances_to_span(tile, points + (size_t)k * tile.columns, 1, sums);
}
