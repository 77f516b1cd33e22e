// Kernels for the small matrices of an M-step, where a BLAS call costs more than its arithmetic.
#pragma once

#include "base/linalg.h"
#include "kernels/kernels.h"
#include "kernels/vector.h"
#include <math.h>

INLINE void multiply_rows(int height, int inner, int columns, Strided a, const double *b,
                          double *c) {
  for (int j = 0; j < columns; j += LANES) {
    Vector sum[4] = {0};
    for (size_t k = 0; k < (size_t)inner; k++) {
      Vector right = load_some(b + k * columns + j, columns - j);
      for_unrolled (int i = 0; i < height; i++)
        sum[i] += a.values[i * a.row_step + k * a.column_step] * right;
    }
    for_unrolled (int i = 0; i < height; i++)
      store_some(c + (size_t)i * columns + j, columns - j, sum[i]);
  }
}

static void multiply(int rows, int inner, int columns, Strided a, const double *b, double *c) {
  for (; rows >= 4; rows -= 4, a.values += 4 * a.row_step, c += 4 * (size_t)columns)
    multiply_rows(4, inner, columns, a, b, c);
  for_unrolled (int height = 1; height < 4; height++)
    if (rows == height) multiply_rows(height, inner, columns, a, b, c);
}

INLINE double inner_product(int length, const double *a, const double *b) {
  Vector sum = {0};
  int j = 0;
  for (; j + LANES <= length; j += LANES) sum += load(a + j) * load(b + j);
  if (j < length) sum += load_some(a + j, length - j) * load_some(b + j, length - j);
  return lane_sum(sum);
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

static double whiten(int order, double *matrix) {
  if (!cholesky(order, matrix)) return NAN;
  double log_det = cholesky_log_det(order, matrix);
  triangle_invert(order, matrix);
  return log_det;
}

static void row_products(int rows, int columns, const double *a, const double *b, double *c) {
  for (size_t i = 0; i < (size_t)rows; i++)
    for (size_t k = 0; k <= i; k++)
      c[i * rows + k] = c[k * rows + i] = inner_product(columns, a + i * columns, b + k * columns);
}

INLINE void rotate_rows(int length, double cosine, double sine, double *a, double *b) {
  for (int j = 0; j < length; j += LANES) {
    Vector x = load_some(a + j, length - j), y = load_some(b + j, length - j);
    store_some(a + j, length - j, cosine * x + sine * y);
    store_some(b + j, length - j, cosine * y - sine * x);
  }
}

// Turning axes j and k by t changes the cost by (along cos 2t + across sin 2t - along) / 2.
INLINE void rotate_pair(size_t p, size_t groups, size_t j, size_t k, const double *costs,
                        double *axes, double *images, double *spreads, double *covariances) {
  double along = 0, across = 0;
  for (size_t g = 0; g < groups; g++) {
    double contrast = costs[g * p + j] - costs[g * p + k];
    covariances[g] = inner_product((int)p, images + (g * p + j) * p, axes + k * p);
    along += contrast * (spreads[g * p + j] - spreads[g * p + k]);
    across += contrast * 2 * covariances[g];
  }
  double radius = sqrt(along * along + across * across);
  double x = along <= 0 ? radius - along : fabs(across);
  double y = along <= 0 ? -across : copysign(radius + along, -across);
  if (!(radius > 1e-100)) return;
  double inverse = 1 / sqrt(x * x + y * y), cosine = x * inverse, sine = y * inverse;
  rotate_rows((int)p, cosine, sine, axes + j * p, axes + k * p);
  for (size_t g = 0; g < groups; g++) {
    double *own = spreads + g * p;
    double moved = sine * (sine * (own[k] - own[j]) + 2 * cosine * covariances[g]);
    own[j] += moved;
    own[k] -= moved;
    rotate_rows((int)p, cosine, sine, images + (g * p + j) * p, images + (g * p + k) * p);
  }
}

// Pairs go by their gap, so that neighbouring rotations share no axis and overlap in the pipeline.
static void rotate_axes(int p, int groups, const double *costs, double *axes, double *images,
                        double *spreads, double *work) {
  for (int gap = 1; gap < p; gap++)
    for (int j = 0; j + gap < p; j++)
      rotate_pair(p, groups, j, j + gap, costs, axes, images, spreads, work);
}
