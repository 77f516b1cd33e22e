// The means and covariances of a Gaussian or t term, as a view of its numbers.
#pragma once

#include "mixture/model/mixture.h"

typedef struct {
  int groups, columns;
  bool is_dense;
  int rank;
  const double *weights;
  double *means; // one row for each group
  // For each group: a whole matrix, or the noise and then `rank` rows of loadings.
  double *covariances;
} Ellipsoids;

// The parameters of such a term, of which the mean and the covariance are the last.
const Parameter *ellipsoids_parameters(const Term *term, bool has_df);

// The numbers in one group's covariance.
static inline size_t covariance_size(const Term *term) {
  return (size_t)term->columns * (term->is_dense ? term->columns : 1 + term->rank);
}

// `values` are a term's parameters, or its coordinates.
static inline Ellipsoids ellipsoids_in(const Term *term, double *values, const double *weights) {
  double *covariances = values + term->size - term->components * covariance_size(term);
  return (Ellipsoids){.groups = term->components,
                      .columns = term->columns,
                      .is_dense = term->is_dense,
                      .rank = term->rank,
                      .weights = weights,
                      .means = covariances - (size_t)term->components * term->columns,
                      .covariances = covariances};
}

// Of a mixture that has plain numbers.
Ellipsoids ellipsoids_of(const Mixture *mixture);

static inline size_t ellipsoid_size(const Ellipsoids *all) {
  return (size_t)all->columns * (all->is_dense ? all->columns : 1 + all->rank);
}

static inline double *ellipsoid_mean(const Ellipsoids *all, int group) {
  return all->means + (size_t)group * all->columns;
}

// Its matrix, or its noise.
static inline double *ellipsoid_covariance(const Ellipsoids *all, int group) {
  return all->covariances + group * ellipsoid_size(all);
}

static inline double *ellipsoid_loadings(const Ellipsoids *all, int group) {
  return ellipsoid_covariance(all, group) + all->columns;
}

// Entry (i, j) of a group's covariance, in any form. O(rank).
double ellipsoid_entry(const Ellipsoids *all, int group, int i, int j);
