// Kernels that move rows into tiles.
#pragma once

#include "kernels/kernels.h"
#include "kernels/vector.h"
#include <math.h>
#include <string.h>

// Columns come from memory in more streams than the hardware follows. So the loader asks for what
// it will read this many columns later, in this tile or a following one.
enum { PREFETCH_COLUMNS = 8 };

static void load_tile(const Dataset *data, size_t first, int rows, double *tile) {
  for (int j = 0; j < data->columns; j++, tile += TILE_STRIDE) {
    const double *values = data->values[j] + first;
    int later = j + PREFETCH_COLUMNS;
    const double *ahead =
        data->values[later % data->columns] + first + (size_t)(later / data->columns) * rows;
    double center = data->center[j], factor = 1 / data->scale[j];
    int i = 0;
    for (; i + LANES <= rows; i += LANES) {
      __builtin_prefetch(ahead + i);
      store(tile + i, (load(values + i) - center) * factor);
    }
    for (; i < tile_padded(rows); i += LANES) {
      Vector cells = i < rows ? load_some(values + i, rows - i) : splat(0);
      store(tile + i, blend(lane_numbers() < rows - i, (cells - center) * factor, splat(0)));
    }
  }
}

static int count_positive(int rows, const double *weights) {
  Mask count = {0};
  for (int i = 0; i < rows; i += LANES) count -= load(weights + i) > 0;
  int total = 0;
  for_unrolled (int k = 0; k < LANES; k++) total += (int)count[k];
  return total;
}

// Lists the rows with a positive weight, and returns how many there are.
INLINE int list_positive(int rows, const double *weights, int *list) {
  int count = 0;
  for (int first = 0; first < rows; first += WORD_BITS) {
    uint64_t word = 0;
    for (int i = 0; i < WORD_BITS && first + i < rows; i += LANES)
      word |= (uint64_t)lanes_above(load(weights + first + i), splat(0)) << i;
    for (; word; word &= word - 1) list[count++] = first + __builtin_ctzll(word);
  }
  return count;
}

INLINE Mask is_present(Vector cells) {
  return cells >= -INFINITY;
}

INLINE void transpose_square(Vector square[LANES]) {
  for_unrolled (int stage = 0; stage < __builtin_ctz(LANES); stage++) {
    Vector next[LANES];
    for_unrolled (size_t k = 0; k < LANES / 2; k++) {
      next[k] = even_lanes(square[2 * k], square[2 * k + 1]);
      next[k + LANES / 2] = odd_lanes(square[2 * k], square[2 * k + 1]);
    }
    for_unrolled (int k = 0; k < LANES; k++) square[k] = next[k];
  }
}

static void transpose(Tile tile, double *rows) {
  size_t stride = tile_padded(tile.columns);
  for (int j = 0; j < tile.columns; j += LANES)
    for (int i = 0; i < tile.rows; i += LANES) {
      Vector square[LANES];
      for_unrolled (int k = 0; k < LANES; k++) {
        Vector cells = j + k < tile.columns ? load(tile_column(tile, j + k) + i) : splat(0);
        square[k] = blend(is_present(cells), cells, splat(0));
      }
      transpose_square(square);
      for_unrolled (int k = 0; k < LANES; k++) store(rows + (i + k) * stride + j, square[k]);
    }
}

static void mark_gaps(Tile tile, uint64_t *marks) {
  for (int i = 0; i < tile.rows; i += LANES) {
    Mask word = {0};
    for (int j = 0; j < tile.columns; j++)
      word |= ~is_present(load(tile_column(tile, j) + i)) & (int64_t)((uint64_t)1 << j);
    memcpy(marks + i, &word, sizeof word);
  }
}

static void fill_with_means(Tile tile, const double *mean, double *filled) {
  for (int j = 0; j < tile.columns; j++)
    for (int i = 0; i < tile.rows; i += LANES) {
      Vector cells = load(tile_column(tile, j) + i);
      store(filled + tile_offset(j) + i, blend(cells > -INFINITY, cells, splat(mean[j])));
    }
}
