// Kernels for components with a full covariance matrix.
#pragma once

#include "kernels/kernels.h"
#include "kernels/vector.h"

// The sides of the blocks of a matrix whose running sums fit the registers.
enum { BLOCK = SUM_SPAN, SCATTER_HEIGHT = REGISTERS / 8 };

// Adds the squares of whitened coordinates first .. first + height - 1, for `span` vectors of rows.
INLINE void add_whitened_squares(const double *tile, int span, size_t p, int first, int height,
                                 const double *whitener, const double *shift, Vector *total) {
  Vector y[BLOCK][ROW_SPAN];
  const double *rows = whitener + first * p;
  for_unrolled (int a = 0; a < height; a++)
    for_unrolled (int v = 0; v < span; v++) y[a][v] = splat(-shift[first + a]);
  for (int k = 0; k < first; k++, tile += TILE_STRIDE)
    for_unrolled (int a = 0; a < height; a++)
      for_unrolled (int v = 0; v < span; v++) y[a][v] += rows[a * p + k] * load_nth(tile, v);
  for_unrolled (int k = 0; k < height; k++, tile += TILE_STRIDE)
    for_unrolled (int a = k; a < height; a++)
      for_unrolled (int v = 0; v < span; v++)
        y[a][v] += rows[a * p + first + k] * load_nth(tile, v);
  for_unrolled (int a = 0; a < height; a++)
    for_unrolled (int v = 0; v < span; v++) total[v] += y[a][v] * y[a][v];
}

INLINE void dense_span(const double *tile, int span, int p, const double *whitener,
                       const double *shift, double *distances) {
  Vector total[ROW_SPAN] = {0};
  for_unrolled (int height = 1; height < BLOCK; height++)
    if (p % BLOCK == height) add_whitened_squares(tile, span, p, 0, height, whitener, shift, total);
  for (int first = p % BLOCK; first < p; first += BLOCK)
    add_whitened_squares(tile, span, p, first, BLOCK, whitener, shift, total);
  for_unrolled (int v = 0; v < span; v++) store_nth(distances, v, total[v]);
}

static void dense_distances(Tile tile, const double *whitener, const double *shift,
                            double *distances) {
  int i = 0;
  for (; i + ROW_SPAN * LANES <= tile.rows; i += ROW_SPAN * LANES)
    dense_span(tile.values + i, ROW_SPAN, tile.columns, whitener, shift, distances + i);
  for_unrolled (int span = 1; span < ROW_SPAN; span++)
    if (tile.rows - i == span * LANES)
      dense_span(tile.values + i, span, tile.columns, whitener, shift, distances + i);
}

// Adds the height x width block of the scatter at row j and column k. A block that ends on the
// diagonal skips what lies above it, and adds the sums of its rows too.
INLINE void add_scatter_block(Tile tile, const double *mean, const double *weights, int j,
                              int height, int k, int width, bool on_diagonal, double *sums,
                              double *scatter) {
  Vector block[BLOCK][BLOCK] = {0}, row_sums[BLOCK] = {0};
  const double *left = tile_column(tile, j), *right = tile_column(tile, k);
  for (int i = 0; i < tile.rows; i += LANES) {
    Vector weighted[BLOCK];
    for_unrolled (int a = 0; a < height; a++) {
      weighted[a] = load(weights + i) * (load(left + tile_offset(a) + i) - mean[j + a]);
      row_sums[a] += weighted[a];
    }
    for_unrolled (int b = 0; b < width; b++) {
      Vector residual = load(right + tile_offset(b) + i) - mean[k + b];
      for_unrolled (int a = 0; a < height; a++)
        if (!on_diagonal || b - a <= width - height) block[a][b] += weighted[a] * residual;
    }
  }
  for_unrolled (int a = 0; a < height; a++)
    add_lane_sums(block[a], width, scatter + (size_t)(j + a) * tile.columns + k);
  if (on_diagonal) add_lane_sums(row_sums, height, sums + j);
}

INLINE void add_scatter_strip(Tile tile, const double *mean, const double *weights, int j,
                              int height, double *sums, double *scatter) {
  int k = 0;
  for (; k + BLOCK <= j; k += BLOCK)
    add_scatter_block(tile, mean, weights, j, height, k, BLOCK, false, sums, scatter);
  for_unrolled (int lead = 0; lead < BLOCK; lead += SCATTER_HEIGHT)
    if (j - k == lead)
      add_scatter_block(tile, mean, weights, j, height, k, lead + height, true, sums, scatter);
}

static void dense_scatter(Tile tile, const double *mean, const double *weights, double *sums,
                          double *scatter) {
  int j = 0;
  for (; j + SCATTER_HEIGHT <= tile.columns; j += SCATTER_HEIGHT)
    add_scatter_strip(tile, mean, weights, j, SCATTER_HEIGHT, sums, scatter);
  for_unrolled (int height = 1; height < SCATTER_HEIGHT; height++)
    if (tile.columns - j == height)
      add_scatter_strip(tile, mean, weights, j, height, sums, scatter);
}
