#include "mixture/density/elliptical/prior.h"

#include "mixture/density/elliptical/distances.h"
#include "mixture/density/elliptical/estimate.h"
#include "numeric/linalg.h"
#include <math.h>

const ConjugatePrior *elliptical_new_prior(Arena *arena, const Term *term,
                                           const Estimator *estimator) {
  const ConjugatePrior *given = estimator->model->prior;
  if (!given) return NULL;
  ConjugatePrior *own = arena_alloc(arena, 1, sizeof *own);
  double *variance = arena_doubles(arena, term->columns);
  double *blur = arena_doubles(arena, term->columns);
  if (arena->failed) return NULL;
  for (int j = 0; j < term->columns; j++) {
    variance[j] = given->variance[estimator->problem->column_order[j]];
    blur[j] = given->blur[estimator->problem->column_order[j]];
  }
  *own = *given;
  own->variance = variance;
  own->blur = blur;
  return own;
}

// Adds a sum of squares that lies in one column alone.
static void add_along_axis(const Term *term, const Precision *own, size_t column, double squares,
                           double *moments) {
  size_t p = term->columns;
  moments[term->is_dense ? column * p + column : column] += squares;
  for (size_t k = 0; k < (size_t)term->rank; k++)
    moments[(k + 1) * p + column] += own->projector[k * p + column] * squares;
}

// The data's mean is the origin, so a row there has the group's mean as minus its residual.
static void add_at_origin(const Term *term, const Precision *own, double rows, double *first,
                          double *moments) {
  size_t p = term->columns;
  const double *mean = own->mean;
  for (size_t i = 0; i < p; i++) {
    first[i] -= rows * mean[i];
    if (!term->is_dense)
      moments[i] += rows * mean[i] * mean[i];
    else
      for (size_t j = 0; j <= i; j++) moments[i * p + j] += rows * mean[i] * mean[j];
  }
  for (size_t k = 0; k < (size_t)term->rank; k++) {
    double along = rows * kernels()->dot(term->columns, own->projector + k * p, mean);
    for (size_t j = 0; j < p; j++) moments[(k + 1) * p + j] += along * mean[j];
  }
}

// docs/methods.md: The prior.
void elliptical_add_prior(const ConjugatePrior *prior, TermPoint *point, int group) {
  const Term *term = &point->term;
  const Precision *own = precision_of(point, group);
  Ellipsoids sums = ellipsoids_in(term, point->statistics, NULL);
  double *moments = ellipsoid_covariance(&sums, group), count = point->tallies[group].count;
  for (int j = 0; j < term->columns; j++)
    add_along_axis(term, own, j, prior->rows * prior->variance[j] + count * prior->blur[j],
                   moments);
  if (prior->shrinkage > 0)
    add_at_origin(term, own, prior->shrinkage, ellipsoid_mean(&sums, group), moments);
}

static double distance_to_origin(const Term *term, const Precision *own) {
  int p = term->columns;
  if (term->is_dense) return kernels()->dot(p, own->shift, own->shift);
  double distance = 0;
  for (int j = 0; j < p; j++) distance += own->mean[j] * own->mean[j] * own->inverse_noise[j];
  for (size_t k = 0; k < (size_t)term->rank; k++)
    distance -= pow(kernels()->dot(p, own->projector + k * p, own->mean), 2);
  return distance;
}

// docs/methods.md: The prior.
double elliptical_log_prior(const Estimator *estimator, const TermPoint *point) {
  const ConjugatePrior *prior = ((const EllipticalState *)estimator->state)->prior;
  if (!prior) return 0;
  int p = point->term.columns;
  double at_mode = log_product(p, prior->variance, 1) + p, cost = 0;
  for (int g = 0; g < point->term.components; g++) {
    const Precision *own = precision_of(point, g);
    double misfit = own->log_det + kernels()->dot(p, own->diagonal, prior->variance) - at_mode;
    cost += prior->rows * misfit + prior->shrinkage * distance_to_origin(&point->term, own);
  }
  return -cost / 2;
}
