// Kernels that move rows into tiles.
#pragma once

#include "kernels/kernels.h"
#include "kernels/vector.h"
#include <math.h>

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
  Vector count = {0};
  for (int i = 0; i < rows; i += LANES) count += blend(load(weights + i) > 0, splat(1), splat(0));
  return (int)lane_sum(count);
}

// Lists the rows with a positive weight, and returns how many there are.
INLINE int list_positive(int rows, const double *weights, int *list) {
  int count = 0;
  for (int i = 0; i < rows; i++) {
    list[count] = i;
    count += weights[i] > 0;
  }
  return count;
}

static void keep_weighted(Tile tile, const double *weights, double *kept, double *kept_weights) {
#if LANES == 8
  for (int i = 0, count = 0; i < tile.rows; i += LANES) {
    __mmask8 keep = _mm512_cmp_pd_mask(load(weights + i), splat(0), _CMP_GT_OQ);
    store(kept_weights + count, _mm512_maskz_compress_pd(keep, load(weights + i)));
    for (int j = 0; j < tile.columns; j++)
      store(kept + tile_offset(j) + count,
            _mm512_maskz_compress_pd(keep, load(tile_column(tile, j) + i)));
    count += __builtin_popcount(keep);
  }
#else
  int rows[TILE_ROWS];
  int count = list_positive(tile.rows, weights, rows);
  for (int i = 0; i < count; i++) kept_weights[i] = weights[rows[i]];
  for (int j = 0; j < tile.columns; j++)
    for (int i = 0; i < count; i++) kept[tile_offset(j) + i] = tile_column(tile, j)[rows[i]];
#endif
}

static void fill_with_means(Tile tile, const double *mean, double *filled) {
  for (int j = 0; j < tile.columns; j++)
    for (int i = 0; i < tile.rows; i += LANES) {
      Vector cells = load(tile_column(tile, j) + i);
      store(filled + tile_offset(j) + i, blend(cells > -INFINITY, cells, splat(mean[j])));
    }
}

static void fill_gaps(Tile tile, const double *mean, const double *precision, int missing,
                      const int *columns, const double *covariance, double *work) {
  for (int i = 0; i < tile.rows; i += LANES) {
    for (int a = 0; a < missing; a++) {
      const double *row = precision + (size_t)columns[a] * tile.columns;
      Vector pull = {0};
      for (int j = 0; j < tile.columns; j++)
        pull += row[j] * (load(tile_column(tile, j) + i) - mean[j]);
      store_nth(work, a, pull);
    }
    for (int a = 0; a < missing; a++) {
      Vector cells = splat(mean[columns[a]]);
      for (int b = 0; b < missing; b++) cells -= covariance[a * missing + b] * load_nth(work, b);
      store_some(tile_column(tile, columns[a]) + i, tile.rows - i, cells);
    }
  }
}
