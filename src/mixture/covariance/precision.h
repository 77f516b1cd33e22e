// The inverse of a covariance, in the factored form that the kernels read.
#pragma once

#include "mixture/covariance/ellipsoids.h"

typedef struct {
  const double *mean;
  double log_det;   // of the covariance
  double *diagonal; // 1 / each column's variance given the others

  // Dense: precision = whitener' whitener.
  double *whitener;
  double *shift; // whitener x mean
  double *whole; // the precision itself, if cells are missing or transformed

  // Low rank: precision = 1 / noise - projector' projector.
  const double *noise;
  double *inverse_noise;
  double *inverse_root; // of the Cholesky factor of I + loadings (1 / noise) loadings'
  double *projector;    // inverse_root loadings / noise
  double *work;         // as large as the projector; all groups have the same
} Precision;

// One for each of the term's components. Test arena->failed afterwards.
Precision *precisions_new(Arena *arena, const Term *term, bool keeps_whole);

// Factors a group's covariance, which must outlive the precision's use. Returns its log
// determinant, which is finite only if it is positive definite. O(p^3) or O(p rank^2).
double precision_factor(Precision *precision, const Ellipsoids *all, int group);
