// A mixture made ready for the kernels: factorized, with its constants worked out.
#pragma once

#include "mixture/model/mixture.h"

typedef struct {
  const double *mean;
  double df;
  double log_constant; // log weight + the density's log normalizer
  double *sharpness;   // the diagonal of the precision: 1 / each column's conditional variance

  // Dense: precision = whitener' whitener.
  double *whitener;
  double *shift; // whitener x mean

  // Low rank: precision = 1 / noise - projector' projector.
  const double *noise;
  double *inverse_noise;
  double *root, *inverse_root; // root root' = I + loadings (1 / noise) loadings'
  double *projector;           // inverse_root loadings / noise

  // For rows with missing cells alone.
  double *precision;   // dense
  double *normalizers; // by the number of cells present: its normalizer less a whole row's
} Component;

typedef struct {
  Form form;
  Component *each;
  double *work;
} Components;

// Test arena->failed afterwards.
Components components_new(Arena *arena, Form form, bool for_missing_cells);

// Factorizes a mixture of the same form, which must outlive the components' use. Returns the first
// group whose covariance is not positive definite, or -1. O(p^3) or O(p rank^2) for each group.
int components_prepare(Components *components, const Mixture *mixture);
