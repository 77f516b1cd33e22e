// The mean-field approximation to a DP mixture. For a given number of clusters the weights are
// Dirichlet and each cluster is normal-inverse-Wishart. With those at their best, the bound on the
// evidence is the sampler's own log density at fractional moments, plus the memberships' entropy.
#pragma once

#include "dp/model/clusters.h"

typedef struct {
  Clusters clusters;
  double bound;
} MeanField;

// One round of coordinate ascent: memberships by a pass over the rows, then the clusters and what
// the prior learns. A cluster that is left with less than a row is dropped, and the pass repeated.
// O(rows x clusters x columns^2) if dense.
Status mean_field_step(Run *run, const Dataset *data, MeanField *field);

// Looks for two clusters in a sample of the rows of one, under the fixed prior of `halves`. They
// are left there, grown to `size` rows in all. `gain` is what they should add to the bound on that
// many rows, which can be much although the sample alone would not pay for them. It costs up to
// 200 steps on the sample.
Status mean_field_halve(Run *run, const Dataset *sample, double size, Stream *stream,
                        Clusters *halves, double *gain);
