// Typicality: the chance that a new member of a component lies farther out than a given row.
//
// Over k cells, a new member's squared distance is modelled as scale x k x F(k, df). That is exact
// for a t component with known parameters, and for a Gaussian one with known parameters (df is
// infinite) or estimated ones (Hotelling). Where the held-out rows are many enough to show that law
// wrong, a piecewise linear map corrects its tail probabilities.
#pragma once

#include "base/run.h"
#include <stddef.h>
#include <stdint.h>

enum { MOST_KNOTS = 16 };

typedef struct {
  int groups;
  int dense_columns;  // those of a full covariance, or 0
  double *scales;     // for each group
  double *inverse_df; // for each group; 0 is chi-square
  // A fraction levels[i] of the held-out rows had a tail probability below tails[i]. Both rise.
  int knots;
  double *tails, *levels;
} Calibration;

typedef struct {
  size_t count;
  const int32_t *labels;
  const double *distances;  // squared Mahalanobis, to the labelled component
  const double *dimensions; // the number of cells present
} Distances;

// Fits the law by maximum likelihood to rows that the mixture was not fitted to, each with at least
// one cell. The caller sets the first two fields, and gives room for the rest. O(rows).
Status calibration_fit(Run *run, const Distances *held_out, Calibration *calibration);

// Writes each row's typicality; that of a row without cells is 1. O(rows).
Status calibration_apply(Run *run, const Calibration *calibration, const Distances *rows,
                         double *typicality);
