#include "mixture/covariance/ellipsoids.h"

#define DF                                                                                         \
  { .name = "df", .extent = ONE_NUMBER }
#define MEAN                                                                                       \
  { .name = "mean", .extent = PER_COLUMN }
#define NOISE                                                                                      \
  { .name = "noise", .extent = PER_COLUMN }

static const Parameter DENSE[] = {DF, MEAN, {.name = "covariance", .extent = PER_COLUMN_PAIR}, {0}};
static const Parameter DIAGONAL[] = {DF, MEAN, NOISE, {0}};
static const Parameter LOW_RANK[] = {
    DF,
    MEAN,
    NOISE,
    {.name = "loadings", .extent = PER_FACTOR_AND_COLUMN, .is_beside_previous = true},
    {0}};

const Parameter *ellipsoids_parameters(const Term *term, bool has_df) {
  const Parameter *list = term->is_dense ? DENSE : term->rank ? LOW_RANK : DIAGONAL;
  return has_df ? list : list + 1;
}

Ellipsoids ellipsoids_of(const Mixture *mixture) {
  const Term *term = form_find(&mixture->form, "mean");
  return ellipsoids_in(term, mixture->values + term->offset, mixture_weights(mixture));
}

double ellipsoid_entry(const Ellipsoids *all, int group, int i, int j) {
  const double *own = ellipsoid_covariance(all, group);
  size_t p = all->columns;
  if (all->is_dense) return i > j ? own[i * p + j] : own[j * p + i];
  double sum = i == j ? own[i] : 0;
  for (int k = 1; k <= all->rank; k++) sum += own[k * p + i] * own[k * p + j];
  return sum;
}
