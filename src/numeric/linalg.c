#include "numeric/linalg.h"

#include <lapack.h>
#include <math.h>
#include <string.h>

// Below this order LAPACK's calls and locks cost more than the arithmetic. It stores by columns,
// so our lower triangle is its upper one.
enum { LAPACK_ORDER = 48 };

static double dot(int n, const double *a, const double *b) {
  double sum = 0;
  for (int k = 0; k < n; k++) sum += a[k] * b[k];
  return sum;
}

static bool has_positive_diagonal(int n, const double *a) {
  for (size_t i = 0; i < (size_t)n; i++)
    if (!(a[i * n + i] > 0 && a[i * n + i] < INFINITY)) return false;
  return true;
}

bool cholesky(int n, double *a) {
  if (n >= LAPACK_ORDER) {
    int info = 0;
    LAPACK_dpotrf("U", &n, a, &n, &info);
    return info == 0 && has_positive_diagonal(n, a);
  }
  for (int j = 0; j < n; j++) {
    double *pivot = a + (size_t)j * n;
    pivot[j] = sqrt(pivot[j] - dot(j, pivot, pivot));
    double inverse = 1 / pivot[j];
    for (double *row = pivot + n; row < a + (size_t)n * n; row += n)
      row[j] = (row[j] - dot(j, row, pivot)) * inverse;
  }
  return has_positive_diagonal(n, a);
}

// Cholesky's method with pivots, on a unit diagonal so that the columns' units cannot matter.
int semidefinite_root(Arena *arena, int n, double *a, double *root) {
  size_t size = n;
  double *scales = arena_doubles(arena, size), *work = arena_doubles(arena, 2 * size);
  int *pivots = arena_alloc(arena, size, sizeof *pivots);
  if (arena->failed) return 0;
  for (size_t i = 0; i < size; i++) scales[i] = a[i * size + i] > 0 ? sqrt(a[i * size + i]) : 1;
  for (size_t i = 0; i < size; i++)
    for (size_t j = 0; j <= i; j++) a[i * size + j] /= scales[i] * scales[j];
  int rank = 0, info = 0;
  double tolerance = -1; // LAPACK's own: n times the rounding error
  LAPACK_dpstrf("U", &n, a, &n, pivots, &rank, &tolerance, work, &info);
  for (size_t k = 0; k < (size_t)rank; k++)
    for (size_t i = 0; i < size; i++) {
      size_t column = pivots[i] - 1;
      root[k * size + column] = i < k ? 0 : a[i * size + k] * scales[column];
    }
  return rank;
}

double log_product(int count, const double *values, size_t step) {
  double sum = 0, product = 1;
  for (int i = 0; i < count; i++) {
    product *= values[i * step];
    if (product > SMALL_PRODUCT && product < LARGE_PRODUCT) continue;
    sum += log(product);
    product = 1;
  }
  return sum + log(product);
}

double cholesky_log_det(int n, const double *l) {
  return 2 * log_product(n, l, n + 1);
}

void triangle_clear_above(int n, double *l) {
  for (size_t i = 0; i < (size_t)n; i++)
    for (size_t j = i + 1; j < (size_t)n; j++) l[i * n + j] = 0;
}

void triangle_invert(int n, double *l) {
  triangle_clear_above(n, l);
  if (n >= LAPACK_ORDER) {
    int info = 0;
    LAPACK_dtrtri("U", "N", &n, l, &n, &info);
    return;
  }
  for (int i = 0; i < n; i++) {
    double *row = l + (size_t)i * n;
    double inverse = 1 / row[i];
    for (int k = 0; k < i; k++) {
      double factor = -row[k] * inverse;
      row[k] = 0;
      add_scaled(k + 1, factor, l + (size_t)k * n, row);
    }
    row[i] = inverse;
  }
}

void triangle_gram(int n, const double *w, double *product) {
  size_t size = n;
  if (n >= LAPACK_ORDER) {
    int info = 0;
    memcpy(product, w, size * size * sizeof *w);
    LAPACK_dlauum("U", &n, product, &n, &info);
  } else {
    memset(product, 0, size * size * sizeof *w);
    for (int k = 0; k < n; k++)
      for (int i = 0; i <= k; i++)
        add_scaled(i + 1, w[k * size + i], w + k * size, product + i * size);
  }
  for (size_t i = 0; i < size; i++)
    for (size_t j = 0; j < i; j++) product[j * size + i] = product[i * size + j];
}

void cholesky_solve(int n, const double *l, double *b) {
  size_t size = n;
  for (int i = 0; i < n; i++) b[i] = (b[i] - dot(i, l + i * size, b)) / l[i * size + i];
  for (int i = n - 1; i >= 0; i--) {
    b[i] /= l[i * size + i];
    add_scaled(i, -b[i], l + i * size, b);
  }
}

// dsyev is fastest with (block size + 2) n numbers, and LAPACK's block size is 32.
enum { EIGEN_WORK_PER_ROW = 40 };

size_t symmetric_eigen_work(int n) {
  return EIGEN_WORK_PER_ROW * (size_t)n;
}

bool symmetric_eigen(int n, double *a, double *values, double *work) {
  int info = 0, work_size = (int)symmetric_eigen_work(n);
  LAPACK_dsyev("V", "U", &n, a, &n, values, work, &work_size, &info);
  return info == 0 && isfinite(values[0]);
}

bool leading_eigen(Arena *arena, int n, int count, double *a, double *values, double *vectors) {
  size_t size = n;
  int work_size = 2 * n * n + (int)symmetric_eigen_work(n);
  int index_size = 5 * n + 3; // as dsyevd asks
  double *rising = arena_doubles(arena, size);
  double *work = arena_doubles(arena, work_size);
  int *indices = arena_alloc(arena, index_size, sizeof *indices);
  if (arena->failed) return false;
  int info = 0;
  LAPACK_dsyevd("V", "U", &n, a, &n, rising, work, &work_size, indices, &index_size, &info);
  for (int k = 0; k < count; k++) {
    values[k] = rising[n - 1 - k];
    memcpy(vectors + k * size, a + (n - 1 - k) * size, size * sizeof *a);
  }
  return info == 0;
}
