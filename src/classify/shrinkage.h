// Regularized discriminant analysis: mixtures in closed form, from rows whose components are known.
// One pass over the rows serves every degree of pooling and every ridge.
#pragma once

#include "data/rows.h"
#include "mixture/model/mixture.h"

// For each component in turn: its weight of rows, its mean, and its scatter about that.
typedef struct {
  int components, columns;
  double *values;
} Scatters;

static inline size_t scatters_size(int components, int columns) {
  return components * (1 + columns + (size_t)columns * columns);
}

// Of the rows with a `known` component. A missing cell counts as the component's mean, and adds the
// pooled variance. O(rows x columns^2).
Status scatters_find(Run *run, const Rows *rows, Scatters *scatters);

typedef struct {
  double own;   // from 0, for the pooled covariance, towards 1, for the component's own
  double ridge; // as a fraction of the mean pooled variance
  double df;    // of a t mixture
} Shrinkage;

// Fills a mixture of full covariances, and returns the variance that the ridge adds. Columns beyond
// those of the scatters get mean 0 and that variance alone. O(components x columns^2).
double shrinkage_estimate(const Scatters *scatters, Shrinkage shrinkage, Mixture *mixture);
