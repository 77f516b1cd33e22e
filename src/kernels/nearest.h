// Kernels that find each row's nearest centre.
#pragma once

#include "kernels/kernels.h"
#include "kernels/vector.h"

// Compares `span` vectors of rows with the centres first .. first + height - 1.
INLINE void try_centers(const double *tile, int span, size_t p, bool manhattan,
                        const double *centers, int first, int height, Vector *least, Vector *labels) {
  Vector sums[2][ROW_SPAN] = {0};
  for (size_t j = 0; j < p; j++, tile += TILE_STRIDE)
    for_unrolled (int c = 0; c < height; c++)
      for_unrolled (int v = 0; v < span; v++) {
        Vector gap = load_nth(tile, v) - centers[(first + c) * p + j];
        sums[c][v] += manhattan ? (Vector)((Mask)gap & INT64_MAX) : gap * gap;
      }
  for_unrolled (int c = 0; c < height; c++)
    for_unrolled (int v = 0; v < span; v++) {
      Mask nearer = sums[c][v] < least[v];
      least[v] = minimum(sums[c][v], least[v]);
      labels[v] = blend(nearer, splat(first + c), labels[v]);
    }
}

INLINE void nearest_span(const double *tile, int span, int p, bool manhattan, const double *centers,
                         int first, int end, double *distances, Labels *labels) {
  Vector least[ROW_SPAN], chosen[ROW_SPAN];
  for_unrolled (int v = 0; v < span; v++) {
    least[v] = load_nth(distances, v);
    chosen[v] = __builtin_convertvector(labels[v], Vector);
  }
  for (; first + 2 <= end; first += 2)
    try_centers(tile, span, p, manhattan, centers, first, 2, least, chosen);
  if (first < end) try_centers(tile, span, p, manhattan, centers, first, 1, least, chosen);
  for_unrolled (int v = 0; v < span; v++) {
    store_nth(distances, v, least[v]);
    labels[v] = __builtin_convertvector(chosen[v], Labels);
  }
}

INLINE void nearest_rows(Tile tile, bool manhattan, const double *centers, int first, int end,
                         double *distances, int32_t *labels) {
  int i = 0;
  for (; i + ROW_SPAN * LANES <= tile.rows; i += ROW_SPAN * LANES)
    nearest_span(tile.values + i, ROW_SPAN, tile.columns, manhattan, centers, first, end,
                 distances + i, (Labels *)(labels + i));
  for (; i < tile.rows; i += LANES)
    nearest_span(tile.values + i, 1, tile.columns, manhattan, centers, first, end, distances + i,
                 (Labels *)(labels + i));
}

static void nearest_squared(Tile tile, const double *centers, int first, int end, double *distances,
                            int32_t *labels) {
  nearest_rows(tile, false, centers, first, end, distances, labels);
}

static void nearest_manhattan(Tile tile, const double *centers, int first, int end,
                              double *distances, int32_t *labels) {
  nearest_rows(tile, true, centers, first, end, distances, labels);
}
