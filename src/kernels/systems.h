// Small symmetric systems of equations, one in each lane. A matrix is its lower triangle, row by
// row.
#pragma once

#include "kernels/elementary.h"
#include "kernels/kernels.h"
#include "numeric/linalg.h"

// Up to this order a system has loops of a known length, and stays in the registers with two sides.
enum { COMMON_ORDER = 4, COMMON_WORK = COMMON_ORDER * (COMMON_ORDER + 5) / 2 };

// The log of a product, for which most products take one logarithm.
typedef struct {
  Vector product, logs;
} LogProduct;

INLINE LogProduct empty_product(void) {
  return (LogProduct){.product = splat(1)};
}

INLINE void multiply_product(LogProduct *own, Vector factor) {
  Vector product = own->product * factor;
  own->product = product;
  unsigned safe = lanes_above(product, splat(SMALL_PRODUCT));
  safe &= lanes_above(splat(LARGE_PRODUCT), product);
  if (__builtin_expect(safe == ALL_LANES, true)) return;
  Mask is_safe = (product > SMALL_PRODUCT) & (product < LARGE_PRODUCT);
  own->logs += blend(is_safe, splat(0), vector_log(product));
  own->product = blend(is_safe, product, splat(1));
}

INLINE Vector product_log(LogProduct own) {
  return own.logs + bounded_log(own.product);
}

// Factors the matrix as L D L', and leaves L below the diagonal and the inverse of D on it.
// A `determinant` is multiplied by the inverse's.
INLINE void factor_systems(int order, Vector *matrix, LogProduct *determinant) {
  for (int a = 0; a < order; a++) {
    Vector *row = matrix + triangle_size(a), pivot = row[a];
    for (int b = 1; b < a; b++) {
      Vector entry = row[b];
      for (int c = 0; c < b; c++) entry -= row[c] * matrix[triangle_size(b) + c];
      row[b] = entry;
    }
    for (int b = 0; b < a; b++) {
      Vector ratio = row[b] * matrix[triangle_size(b) + b];
      pivot -= ratio * row[b];
      row[b] = ratio;
    }
    row[a] = 1 / pivot;
    if (determinant) multiply_product(determinant, row[a]);
  }
}

// Replaces the right sides by the solutions.
INLINE void solve_systems(int order, const Vector *factors, Vector *sides) {
  for (int a = 1; a < order; a++) {
    Vector side = sides[a];
    for (int b = 0; b < a; b++) side -= factors[triangle_size(a) + b] * sides[b];
    sides[a] = side;
  }
  for (int a = order - 1; a >= 0; a--) {
    Vector side = sides[a] * factors[triangle_size(a) + a];
    for (int b = order - 1; b > a; b--) side -= factors[triangle_size(b) + a] * sides[b];
    sides[a] = side;
  }
}

// Where an entry of a symmetric matrix is among those of a band.
INLINE size_t band_entry(int a, int b) {
  return triangle_entry(a, b) * BAND_ROWS;
}

// Writes the inverses as a band keeps them, from the last column back: inverse L is upper
// triangular. `work` holds two sides.
INLINE void invert_systems(int order, const Vector *factors, double *inverse, Vector *work) {
  Vector *ratios = work, *column = work + order;
  for (int b = order - 1; b >= 0; b--) {
    // An entry serves its row and its column at once, so the triangle is read once and in order.
    for (int a = b + 1; a < order; a++) {
      const double *row = inverse + band_entry(a, 0);
      Vector ratio = factors[triangle_size(a) + b],
             sum = -ratio * load(row + (size_t)a * BAND_ROWS);
      for (int c = b + 1; c < a; c++) {
        Vector entry = load(row + (size_t)c * BAND_ROWS);
        sum -= entry * ratios[c];
        column[c] -= entry * ratio;
      }
      ratios[a] = ratio;
      column[a] = sum;
    }
    Vector diagonal = factors[triangle_size(b) + b];
    for (int a = b + 1; a < order; a++) {
      store(inverse + band_entry(a, b), column[a]);
      diagonal -= column[a] * ratios[a];
    }
    store(inverse + band_entry(b, b), diagonal);
  }
}

// For the columns from j on, a lane each. The lanes beyond the last solve nothing.
INLINE void regress_lanes(const Regressions *all, int rank, size_t j, double *slopes,
                          Vector *work) {
  size_t p = all->columns, q = rank;
  int left = (int)(p - j);
  Vector *sides = work + triangle_size(rank);
  for (size_t k = 0; k < triangle_size(rank) + q; k++) work[k] = splat(0);
  for (size_t g = 0; g < (size_t)all->groups; g++) {
    Vector weight = load_some(all->weights + g * p + j, left);
    for (size_t k = 0; k < q; k++) {
      sides[k] += weight * load_some(all->cross + (g * q + k) * p + j, left);
      for (size_t l = 0; l <= k; l++)
        work[triangle_size((int)k) + l] += weight * all->second[(g * q + k) * q + l];
    }
  }
  factor_systems(rank, work, NULL);
  solve_systems(rank, work, sides);
  for (size_t k = 0; k < q; k++) store_some(slopes + k * p + j, left, sides[k]);
}

static void regress_columns(const Regressions *all, double *slopes, double *work) {
  for (int j = 0; j < all->columns; j += LANES) {
    Vector registers[COMMON_WORK];
    for_unrolled (int rank = 1; rank <= COMMON_ORDER; rank++)
      if (all->rank == rank) regress_lanes(all, rank, j, slopes, registers);
    if (all->rank > COMMON_ORDER) regress_lanes(all, all->rank, j, slopes, (Vector *)work);
  }
}
