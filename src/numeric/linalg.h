// Dense linear algebra on n x n matrices stored row by row. Of a symmetric or triangular matrix
// only the lower triangle is read. Each function takes O(n^3) and, unless it takes an
// arena, allocates nothing.
#pragma once

#include "base/arena.h"
#include <stdbool.h>
#include <stddef.h>

// y += factor x. O(n).
static inline void add_scaled(size_t n, double factor, const double *restrict x,
                              double *restrict y) {
  for (size_t k = 0; k < n; k++) y[k] += factor * x[k];
}

// Replaces `a` by its Cholesky factor L, where a = L L'. False unless it is positive definite.
bool cholesky(int n, double *a);

// Writes rows R with R' R = a, which it spoils, and returns how many: the rank. `root` has room for
// n. Test arena->failed afterwards.
int semidefinite_root(Arena *arena, int n, double *a, double *root);

// A product within these bounds can take one more factor without overflow or underflow.
static const double SMALL_PRODUCT = 1e-100, LARGE_PRODUCT = 1e100;

// The sum of the logs of values[0], values[step], ...: `count` positive numbers. O(count).
double log_product(int count, const double *values, size_t step);

// log det(L L') for a triangular L.
double cholesky_log_det(int n, const double *l);

// Writes zeros above the diagonal.
void triangle_clear_above(int n, double *l);

// Replaces the triangular L by its inverse, with zeros above the diagonal.
void triangle_invert(int n, double *l);

// Writes the whole of W' W for a triangular W: the inverse of L L' when W is the inverse of L.
void triangle_gram(int n, const double *w, double *product);

// Replaces b by the solution x of L L' x = b. O(n^2).
void cholesky_solve(int n, const double *l, double *b);

// Replaces `a` by its eigenvectors, one in each row, with `values` rising. False if it fails.
bool symmetric_eigen(int n, double *a, double *values, double *work);
size_t symmetric_eigen_work(int n);

// The `count` largest eigenvalues of `a`, falling, and their eigenvectors, one in each row. It
// spoils `a`. False if it fails, or if the arena does.
bool leading_eigen(Arena *arena, int n, int count, double *a, double *values, double *vectors);
