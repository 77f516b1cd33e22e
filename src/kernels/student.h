// Kernels for the collapsed sampler, whose clusters predict with Student's t.
#pragma once

#include "kernels/kernels.h"
#include "kernels/vector.h"
#include "numeric/linalg.h"
#include <math.h>

static const double NEARLY_ZERO = 1e-300;

// The rows of a precision matrix whose running sums are kept in registers at once.
enum { STRIP = 4 };

INLINE Mask owned_by(const int32_t *labels, int first, int cluster) {
  if (!labels) return (Mask){0};
  return __builtin_convertvector(*(const Labels *)(labels + first), Mask) == cluster;
}

// Rounding can take the ratio for a row that leaves to 0, and a wild row can overflow it.
INLINE Vector log_of_ratio(Vector ratio) {
  Vector capped = blend(ratio < NEARLY_INFINITE, ratio, splat(NEARLY_INFINITE));
  return vector_log(maximum(capped, splat(NEARLY_ZERO)));
}

INLINE Vector student_step(const Student *student, Mask own) {
  return blend(own, splat(student->leave.step), splat(student->join.step));
}

INLINE Vector student_log(const Student *student, Mask own, Vector log_ratio) {
  return blend(own, student->leave.constant + student->leave.power * log_ratio,
               student->join.constant + student->join.power * log_ratio);
}

// What rows first .. first + height - 1 of the precision add to r' precision r.
INLINE Vector quadratic_strip(const double *tile, size_t stride, const Student *student, int first,
                              int height) {
  const double *rows = student->precision + first * stride;
  Vector below[STRIP] = {0}, residuals[STRIP], total = {0};
  for (int j = 0; j < first; j++) {
    Vector residual = load(tile + tile_offset(j)) - student->location[j];
    for_unrolled (int a = 0; a < height; a++) below[a] += rows[a * stride + j] * residual;
  }
  for_unrolled (int a = 0; a < height; a++) {
    residuals[a] = load(tile + tile_offset(first + a)) - student->location[first + a];
    for_unrolled (int b = 0; b < a; b++) below[a] += rows[a * stride + first + b] * residuals[b];
    total += residuals[a] * (below[a] + below[a] + rows[a * stride + first + a] * residuals[a]);
  }
  return total;
}

static void dense_student_logs(Tile tile, const Student *student, const int32_t *labels,
                               int cluster, double *logs) {
  int p = tile.columns;
  for (int i = 0; i < tile.rows; i += LANES) {
    Vector distance = {0};
    for_unrolled (int height = 1; height < STRIP; height++)
      if (p % STRIP == height)
        distance = quadratic_strip(tile.values + i, tile_padded(p), student, 0, height);
    for (int first = p % STRIP; first < p; first += STRIP)
      distance += quadratic_strip(tile.values + i, tile_padded(p), student, first, STRIP);
    store(logs + i, 1 + student_step(student, owned_by(labels, i, cluster)) * distance);
  }
  for (int i = 0; i < tile.rows; i += LANES)
    store(logs + i,
          student_log(student, owned_by(labels, i, cluster), log_of_ratio(load(logs + i))));
}

// One logarithm serves this many columns: their product overflows only past 1e9 deviations each.
enum { COLUMNS_PER_LOG = 16 };

static void diagonal_student_logs(Tile tile, const Student *student, const int32_t *labels,
                                  int cluster, double *logs) {
  for (int i = 0; i < tile.rows; i += LANES) {
    Mask own = owned_by(labels, i, cluster);
    Vector step = student_step(student, own), log_ratio = {0};
    for (int first = 0; first < tile.columns; first += COLUMNS_PER_LOG) {
      Vector ratio = splat(1);
      for (int j = first; j < first + COLUMNS_PER_LOG && j < tile.columns; j++) {
        Vector residual = load(tile_column(tile, j) + i) - student->location[j];
        ratio *= 1 + step * student->precision[j] * residual * residual;
      }
      log_ratio += log_of_ratio(ratio);
    }
    store(logs + i, student_log(student, own, log_ratio));
  }
}

static void dense_add_outer(int p, double factor, const double *vector, double *matrix) {
  size_t stride = tile_padded(p);
  for (int j = 0; j < p; j += LANES) {
    Vector scaled = factor * load(vector + j);
    double *cell = matrix + j;
    for (int i = 0; i < p; i++, cell += stride) store(cell, load(cell) + vector[i] * scaled);
  }
}

static void diagonal_add_outer(int p, double factor, const double *vector, double *matrix) {
  for (int j = 0; j < p; j += LANES)
    store(matrix + j, load(matrix + j) + factor * load(vector + j) * load(vector + j));
}

// Sherman and Morrison's formula.
static double dense_update_inverse(int p, double factor, const double *vector, double *inverse,
                                   double *work) {
  size_t stride = tile_padded(p);
  Vector products = {0};
  for (int j = 0; j < p; j += LANES) {
    Vector image = {0};
    for (int i = 0; i < p; i++) image += vector[i] * load(inverse + i * stride + j);
    store(work + j, image);
    products += image * load(vector + j);
  }
  double ratio = 1 + factor * lane_sum(products);
  dense_add_outer(p, -factor / ratio, work, inverse);
  return log(ratio);
}

static double diagonal_update_inverse(int p, double factor, const double *vector, double *inverse,
                                      double *work) {
  for (int j = 0; j < p; j += LANES) {
    Vector ratio = 1 + factor * load(vector + j) * load(vector + j) * load(inverse + j);
    store(work + j, ratio);
    store(inverse + j, load(inverse + j) / ratio);
  }
  return log_product(p, work, 1);
}

// Gauss-Jordan elimination, which a positive definite matrix allows without pivoting. Unlike
// Cholesky's steps, these are whole vectors throughout.
static double dense_invert(int p, double *matrix, double *work) {
  size_t stride = tile_padded(p);
  double *column = work, *pivots = work + stride;
  Mask lanes;
  for_unrolled (int lane = 0; lane < LANES; lane++) lanes[lane] = lane;
  for (int k = 0; k < p; k++) {
    for (int i = 0; i < p; i++) column[i] = matrix[i * stride + k];
    if (!(column[k] > 0)) return NAN;
    pivots[k] = column[k];
    double inverse = 1 / pivots[k];
    for (int j = 0; j < p; j += LANES) {
      Mask others = lanes != k - j;
      Vector row = blend(others, load(matrix + k * stride + j), splat(1)) * inverse;
      double *cell = matrix + j;
      for (int i = 0; i < p; i++, cell += stride)
        store(cell, (Vector)((Mask)load(cell) & others) - column[i] * row);
      store(matrix + k * stride + j, row);
    }
  }
  return log_product(p, pivots, 1);
}

static double diagonal_invert(int p, double *matrix, double *work) {
  for (int j = 0; j < p; j++) {
    work[j] = matrix[j];
    matrix[j] = 1 / work[j];
  }
  return log_product(p, work, 1);
}

// A log this far below the largest has a chance that no uniform number of 53 bits resolves.
static const double HOPELESS_LOG = -40;

INLINE bool is_any(Mask mask) {
  return lane_sum((Vector)(mask & (Mask)splat(1))) > 0;
}

static void draw_columns(int rows, int columns, double *logs, const double *uniforms,
                         int32_t *choices) {
  for (int i = 0; i < rows; i += LANES) {
    double *end = logs + tile_offset(columns);
    Vector top = load(logs + i), sum = {0};
    for (double *cell = logs + i; cell < end; cell += TILE_STRIDE) top = maximum(top, load(cell));
    for (double *cell = logs + i; cell < end; cell += TILE_STRIDE) {
      Vector gap = load(cell) - top;
      Mask possible = gap > HOPELESS_LOG;
      if (is_any(possible))
        sum += blend(possible, vector_exp(maximum(gap, splat(HOPELESS_LOG))), splat(0));
      store(cell, sum);
    }
    Vector point = load(uniforms + i) * sum;
    Mask choice = {0};
    for (double *cell = logs + i; cell < end - TILE_STRIDE; cell += TILE_STRIDE)
      choice -= load(cell) <= point; // a true lane is -1
    *(Labels *)(choices + i) = __builtin_convertvector(choice, Labels);
  }
}
