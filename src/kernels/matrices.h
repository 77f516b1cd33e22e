// Kernels for the small matrices of an M-step, where a BLAS call costs more than its arithmetic.
#pragma once

#include "kernels/kernels.h"
#include "kernels/vector.h"
#include "numeric/linalg.h"
#include <math.h>

enum {
  PRODUCT_ROWS = 7, // the rows of a product whose sums are kept in registers at once
  SMALL_ORDER = 64, // the largest matrix that is whitened within the first cache
};

// Each number of `a` that is loaded serves this many vectors of a product's row.
enum { PRODUCT_VECTORS = REGISTERS / (PRODUCT_ROWS + 3) };

INLINE void multiply_whole_vectors(int height, int inner, int columns, Strided a, const double *b,
                                   double *c, size_t stride) {
  Vector sum[PRODUCT_ROWS][PRODUCT_VECTORS] = {0};
  for (size_t k = 0; k < (size_t)inner; k++) {
    Vector right[PRODUCT_VECTORS];
    for_unrolled (int v = 0; v < PRODUCT_VECTORS; v++) right[v] = load_nth(b + k * columns, v);
    for_unrolled (int i = 0; i < height; i++)
      for_unrolled (int v = 0; v < PRODUCT_VECTORS; v++)
        sum[i][v] += a.values[i * a.row_step + k * a.column_step] * right[v];
  }
  for_unrolled (int i = 0; i < height; i++)
    for_unrolled (int v = 0; v < PRODUCT_VECTORS; v++)
      store_some(c + i * stride + (size_t)v * LANES, LANES, sum[i][v]);
}

INLINE void multiply_rows(int height, int inner, int columns, Strided a, const double *b, double *c,
                          size_t stride, bool is_padded) {
  int j = 0;
  for (; j + PRODUCT_VECTORS * LANES <= columns; j += PRODUCT_VECTORS * LANES)
    multiply_whole_vectors(height, inner, columns, a, b + j, c + j, stride);
  for (; j < columns; j += LANES) {
    Vector sum[PRODUCT_ROWS] = {0};
    for (size_t k = 0; k < (size_t)inner; k++) {
      Vector right = load_some(b + k * columns + j, columns - j);
      for_unrolled (int i = 0; i < height; i++)
        sum[i] += a.values[i * a.row_step + k * a.column_step] * right;
    }
    for_unrolled (int i = 0; i < height; i++)
      store_some(c + i * stride + j, is_padded ? LANES : columns - j, sum[i]);
  }
}

// The rows of c are `stride` apart. If they are padded to whole vectors, the padding gets zeros.
INLINE void multiply_into(int rows, int inner, int columns, Strided a, const double *b, double *c,
                          size_t stride, bool is_padded) {
  for (; rows > PRODUCT_ROWS; rows -= PRODUCT_ROWS) {
    multiply_rows(PRODUCT_ROWS, inner, columns, a, b, c, stride, is_padded);
    a.values += PRODUCT_ROWS * a.row_step;
    c += PRODUCT_ROWS * stride;
  }
  for_unrolled (int height = 1; height <= PRODUCT_ROWS; height++)
    if (rows == height) multiply_rows(height, inner, columns, a, b, c, stride, is_padded);
}

static void multiply(int rows, int inner, int columns, Strided a, const double *b, double *c) {
  multiply_into(rows, inner, columns, a, b, c, columns, false);
}

// Four sums, so that an addition need not wait for the one before it.
INLINE double inner_product(int length, const double *a, const double *b) {
  Vector sums[4] = {0};
  int j = 0;
  for (; j + 4 * LANES <= length; j += 4 * LANES)
    for_unrolled (int v = 0; v < 4; v++) sums[v] += load_nth(a + j, v) * load_nth(b + j, v);
  for (; j < length; j += LANES)
    sums[0] += load_some(a + j, length - j) * load_some(b + j, length - j);
  return lane_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

static void exponentials(int length, const double *from, double *to) {
  for (int j = 0; j < length; j += LANES)
    store_some(to + j, length - j, vector_exp(load_some(from + j, length - j)));
}

static void logarithms(int length, const double *from, double *to) {
  for (int j = 0; j < length; j += LANES)
    store_some(to + j, length - j, vector_log(load_some(from + j, length - j)));
}

static double dot(int length, const double *a, const double *b) {
  return inner_product(length, a, b);
}

// One step of Gaussian elimination, in which the inverse factor grows where the matrix has been
// cleared. Writes that factor's row k.
INLINE void eliminate(int order, size_t stride, int k, double *rows, double *whitened) {
  const double *row = rows + k * stride;
  double inverse = 1 / row[k];
  double scale = sqrt(inverse);
  for (int j = 0; j < order; j += LANES) {
    Vector columns = lane_numbers() + j;
    Mask is_pivot = columns == k;
    Vector unit = blend(is_pivot, splat(1), load(row + j)), step = unit * inverse;
    store_some(whitened + j, order - j, blend(columns <= k, unit * scale, splat(0)));
    // Right of the pivot, nothing below the diagonal will be read.
    int end = j > k && j + LANES < order ? j + LANES : order;
    for (int i = k + 1; i < end; i++) {
      double *cells = rows + i * stride + j;
      store(cells, blend(is_pivot, splat(0), load(cells)) - row[i] * step);
    }
  }
}

static double whiten_small(int order, double *matrix) {
  _Alignas(CACHE_LINE) double rows[SMALL_ORDER * SMALL_ORDER];
  double pivots[SMALL_ORDER];
  size_t stride = tile_padded(order);
  for (size_t i = 0; i < (size_t)order; i++)
    for (int j = 0; j < order; j += LANES)
      store(rows + i * stride + j, load_some(matrix + i * order + j, order - j));
  for (int k = 0; k < order; k++) {
    pivots[k] = rows[k * stride + k];
    if (!(pivots[k] > 0)) return NAN;
    eliminate(order, stride, k, rows, matrix + (size_t)k * order);
  }
  return log_product(order, pivots, 1);
}

static double whiten(int order, double *matrix) {
  if (order <= SMALL_ORDER) return whiten_small(order, matrix);
  if (!cholesky(order, matrix)) return NAN;
  double log_det = cholesky_log_det(order, matrix);
  triangle_invert(order, matrix);
  return log_det;
}

// The precision's rows from i on owe nothing to the whitener's rows before i.
static void whitener_gram(int order, const double *whitener, double *precision) {
  for (size_t i = 0; i < (size_t)order; i += PRODUCT_ROWS) {
    int left = order - (int)i;
    const double *rows = whitener + i * order;
    multiply(left < PRODUCT_ROWS ? left : PRODUCT_ROWS, left, order, transposed(rows + i, order),
             rows, precision + i * order);
  }
}

static void whitener_sums(int order, const double *whitener, const double *mean, double *shift,
                          double *precision) {
  for (int j = 0; j < order; j += LANES) {
    Vector sum = {0};
    for (size_t i = j; i < (size_t)order; i++) {
      Vector entries = load_some(whitener + i * order + j, order - j);
      sum += entries * entries;
    }
    store_some(precision + j, order - j, sum);
  }
  for (int i = 0; i < order; i++)
    shift[i] = inner_product(i + 1, whitener + (size_t)i * order, mean);
}

static void column_products(int rows, int columns, const double *a, const double *b, double *c) {
  for (int j = 0; j < columns; j += LANES) {
    Vector sum = {0};
    for (size_t at = j; at < (size_t)rows * columns; at += columns)
      sum += load_some(a + at, columns - j) * load_some(b + at, columns - j);
    store_some(c + j, columns - j, sum);
  }
}

static void add_scaled_columns(int rows, int columns, const double *scales, const double *a,
                               double *sums) {
  for (size_t row = 0; row < (size_t)rows * columns; row += columns)
    for (int j = 0; j < columns; j += LANES) {
      int left = columns - j;
      Vector term = load_some(scales + j, left) * load_some(a + row + j, left);
      store_some(sums + row + j, left, load_some(sums + row + j, left) + term);
    }
}

// The side of a square of inner products whose sums are kept in registers at once.
enum { SQUARE_SIDE = REGISTERS == 32 ? 4 : 3 };

// Those of rows i, i + 1, ... of `a` with rows k, k + 1, ... of `b`.
INLINE void square_of_products(size_t rows, size_t columns, size_t i, size_t k, const double *a,
                               const double *b, double *c) {
  Vector sums[SQUARE_SIDE][SQUARE_SIDE] = {0};
  for (size_t j = 0; j < columns; j += LANES) {
    Vector right[SQUARE_SIDE];
    for_unrolled (int v = 0; v < SQUARE_SIDE; v++)
      right[v] = load_some(b + (k + v) * columns + j, (int)(columns - j));
    for_unrolled (int u = 0; u < SQUARE_SIDE; u++) {
      Vector left = load_some(a + (i + u) * columns + j, (int)(columns - j));
      for_unrolled (int v = 0; v < SQUARE_SIDE; v++) sums[u][v] += left * right[v];
    }
  }
  for_unrolled (int u = 0; u < SQUARE_SIDE; u++)
    for_unrolled (int v = 0; v < SQUARE_SIDE; v++) c[(i + u) * rows + k + v] = lane_sum(sums[u][v]);
}

static void row_products(int rows, int columns, const double *a, const double *b, double *c) {
  size_t squared = rows - rows % SQUARE_SIDE;
  for (size_t i = 0; i < squared; i += SQUARE_SIDE)
    for (size_t k = 0; k <= i; k += SQUARE_SIDE) square_of_products(rows, columns, i, k, a, b, c);
  for (size_t i = 0; i < (size_t)rows; i++)
    for (size_t k = 0; k <= i; k++) {
      if (i >= squared) c[i * rows + k] = inner_product(columns, a + i * columns, b + k * columns);
      c[k * rows + i] = c[i * rows + k];
    }
}
