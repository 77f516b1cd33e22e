// The bound on the evidence of a mixture whose clusters' parameters are at a mode. Each cluster is
// charged what integrating them out would take from its log-likelihood.
#pragma once

#include "dp/variational/modal/sticks.h"
#include "mixture/covariance/ellipsoids.h"

// Rows to fit, under a process.
typedef struct {
  Problem problem;
  double
      stand_in; // for how many of the data's rows each of these stands; 1 unless they are a sample
  Process process;
  bool learns_alpha;
  const double *blur; // as in a ConjugatePrior
  int most_factors;   // of a cluster
} Scope;

// The concentration that goes with so many clusters.
double bound_alpha(const Scope *scope, int clusters);

// `loglik` is that of the E-step under the model's sticks and prior. In a sample, the bound is less
// what its parameters gain by chance. O(clusters x columns^3) if dense.
Status bound_find(Run *run, const Scope *scope, const Model *model, const Mixture *mixture,
                  double loglik, double *bound);

// The factors of a cluster whose loadings are not 0. They come first.
int bound_count_factors(const Ellipsoids *all, int cluster);

// What a cluster's factor adds to the bound, if its loadings are principal axes in units of noise.
double bound_factor_gain(const Scope *scope, const Ellipsoids *all, int cluster, int factor);

// Each column's variance given the others, or its noise: one row for each cluster. It is infinite
// unless the covariance is positive definite. Test arena->failed afterwards.
double *bound_residual_variances(Arena *arena, const Mixture *mixture);
