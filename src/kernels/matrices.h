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

INLINE void multiply_rows(int height, int inner, int columns, Strided a, const double *b, double *c,
                          size_t stride, bool is_padded) {
  for (int j = 0; j < columns; j += LANES) {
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

static void row_products(int rows, int columns, const double *a, const double *b, double *c) {
  for (size_t i = 0; i < (size_t)rows; i++)
    for (size_t k = 0; k <= i; k++) {
      double product = inner_product(columns, a + i * columns, b + k * columns);
      c[i * rows + k] = product;
      c[k * rows + i] = product;
    }
}
