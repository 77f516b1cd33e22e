// The scatter of rows that are stored one after another. Lanes run across columns here, so rows
// without weight cost nothing, and no lanes are left to be summed.
#pragma once

#include "kernels/tile.h"

// The block of the scatter whose running sums fit the registers: rows, and vectors of columns.
enum { STRIP_HEIGHT = REGISTERS / 4, STRIP_VECTORS = 3 };

// For each of `count` rows: its residual, and then the same times its weight.
typedef struct {
  double *values;
  int count, columns;
  size_t stride; // of each of the two
} Packed;

INLINE void pack_rows(Packed packed, const double *rows, const int *list, const double *mean,
                      const double *weights, double *sums) {
  for (int j = 0; j < packed.columns; j += LANES) {
    Vector center = load_some(mean + j, packed.columns - j), sum = {0};
    double *to = packed.values + j;
    for (int i = 0; i < packed.count; i++, to += 2 * packed.stride) {
      Vector residual = load(rows + list[i] * packed.stride + j) - center;
      Vector weighted = residual * weights[list[i]];
      store(to, residual);
      store(to + packed.stride, weighted);
      sum += weighted;
    }
    add_to_some(sums + j, packed.columns - j, sum);
  }
}

INLINE void add_packed_block(Packed packed, int j, int height, int k, int vectors,
                             double *scatter) {
  Vector block[STRIP_HEIGHT][STRIP_VECTORS] = {0};
  const double *row = packed.values;
  for (int i = 0; i < packed.count; i++, row += 2 * packed.stride)
    for_unrolled (int a = 0; a < height; a++)
      for_unrolled (int v = 0; v < vectors; v++)
        block[a][v] += row[packed.stride + j + a] * load_nth(row + k, v);
  for_unrolled (int a = 0; a < height; a++) {
    if (j + a >= packed.columns) break;
    double *to = scatter + (size_t)(j + a) * packed.columns + k;
    for_unrolled (int v = 0; v < vectors; v++)
      add_to_some(to + (size_t)v * LANES, packed.columns - k - v * LANES, block[a][v]);
  }
}

INLINE void add_packed_strip(Packed packed, int j, int height, double *scatter) {
  int end = j + height < packed.columns ? j + height : packed.columns;
  int left = (end + LANES - 1) / LANES, k = 0;
  for (; left >= STRIP_VECTORS; left -= STRIP_VECTORS, k += STRIP_VECTORS * LANES)
    add_packed_block(packed, j, height, k, STRIP_VECTORS, scatter);
  for_unrolled (int vectors = 1; vectors < STRIP_VECTORS; vectors++)
    if (left == vectors) add_packed_block(packed, j, height, k, vectors, scatter);
}

static void add_packed(Packed packed, double *scatter) {
  int j = 0;
  for (; packed.columns - j > STRIP_HEIGHT / 2; j += STRIP_HEIGHT)
    add_packed_strip(packed, j, STRIP_HEIGHT, scatter);
  if (j < packed.columns) add_packed_strip(packed, j, STRIP_HEIGHT / 2, scatter);
}

static void row_scatter(Tile tile, const double *rows, const double *mean, const double *weights,
                        double *sums, double *scatter, double *work) {
  int list[TILE_ROWS];
  int count = list_positive(tile.rows, weights, list);
  Packed packed = {.values = work, .columns = tile.columns, .stride = tile_padded(tile.columns)};
  for (int first = 0; first < count; first += PACKED_ROWS) {
    packed.count = count - first < PACKED_ROWS ? count - first : PACKED_ROWS;
    pack_rows(packed, rows, list + first, mean, weights, sums);
    add_packed(packed, scatter);
  }
}
