#include "mixture/density/elliptical/degeneracy.h"

#include "mixture/density/elliptical/distances.h"
#include "mixture/density/elliptical/estimate.h"
#include <math.h>

// A conditional variance below this fraction of its column's bulk variance has collapsed.
static const double VARIANCE_FLOOR = 1e-13;
// Noise below this fraction of its column's conditional variance drowns the distances in rounding.
static const double NOISE_FLOOR = 1e-9;

// How many rows a component can pass through exactly, if need be by bending shared parameters.
static double rows_fitted_exactly(const Model *model, int columns) {
  if (model->structure == STRUCTURE_FACTOR) return model->factors + 1;
  bool can_turn = model->orientation == LEVEL_FREE || model->shape == LEVEL_FREE;
  return model_is_dense(model) && can_turn ? columns : 1;
}

static bool has_own_variances(const Model *model) {
  return model->volume == LEVEL_FREE || model->shape == LEVEL_FREE;
}

// The distinct rows that each component needs: more than its own parameters can fit exactly.
static double rows_needed(const Model *model, int columns) {
  bool is_turned = model->orientation == LEVEL_FREE;
  if (!is_turned && !has_own_variances(model)) return 0;
  bool is_exact = model->structure == STRUCTURE_FACTOR || (is_turned && model->shape == LEVEL_FREE);
  return is_exact
             ? rows_fitted_exactly(model, columns) + (model->structure == STRUCTURE_FACTOR ? 2 : 1)
             : 3;
}

static double rows_needed_in_all(const Model *model, int columns) {
  double groups = model->groups, span = model_is_dense(model) ? columns : model->factors + 1;
  return fmax(groups * rows_needed(model, columns), groups + fmax(span, groups - 1));
}

FitStatus elliptical_check_model(const Problem *problem, const Model *model) {
  int p = model->blocks->numbers;
  double spare = p - model->factors, needed = rows_needed_in_all(model, p);
  if (model->factors && (spare < 0 || spare * spare <= p + model->factors))
    return fit_flaw(FIT_TOO_MANY_FACTORS);
  if (problem->distinct < needed) return fit_lacks_rows(FIT_TOO_LITTLE_DATA, needed);
  if (model_is_dense(model) && problem->dependent_column >= 0)
    return fit_flaw_in_column(FIT_DEPENDENT_COLUMN, problem->dependent_column);
  return FIT_SOUND;
}

static const Precision *precisions_of(const TermPoint *point) {
  return ((const Factored *)point->cache)->precisions;
}

FitStatus elliptical_check_parameters(const Estimator *estimator, const TermPoint *point) {
  const Term *term = &point->term;
  const Ties *ties = estimator->problem->ties;
  const Precision *all = precisions_of(point);
  for (const Precision *own = all; own < all + term->components; own++)
    for (int j = 0; j < term->columns; j++)
      if (!(own->diagonal[j] * ties[j].bulk < 1 / VARIANCE_FLOOR) ||
          (term->rank && !(own->diagonal[j] * own->noise[j] > NOISE_FLOOR)))
        return fit_flaw_in_column(FIT_COLLAPSED, j);
  return FIT_SOUND;
}

// Each column's conditional variance within groups, under the groups' pooled covariance.
static void pool_conditional_variances(const TermPoint *point, double *pooled, double *work) {
  Ellipsoids all = ellipsoids_in(&point->term, point->parameters, point->weights);
  int p = all.columns;
  for (int j = 0; j < p; j++) pooled[j] = 0;
  if (all.is_dense) {
    kernels()->multiply(1, all.groups, p * p, by_rows(all.weights, 0), all.covariances, work);
    kernels()->whiten(p, work);
    kernels()->whitener_sums(p, work, all.means, work + (size_t)p * p, pooled);
    for (int j = 0; j < p; j++) pooled[j] = 1 / pooled[j];
    return;
  }
  for (int g = 0; g < all.groups; g++)
    for (int j = 0; j < p; j++) pooled[j] += all.weights[g] / precisions_of(point)[g].diagonal[j];
}

// The less thin a component is, the closer its mean must be to the spike.
static bool sits_on_spike(const Ellipsoids *all, int group, int column, const Ties *ties,
                          double thinness) {
  if (thinness < THIN / 10) return false;
  double reach = (thinness > THIN ? 4 : 0.25) * ellipsoid_entry(all, group, column, column);
  for (const Spike *spike = ties->spikes; spike < ties->spikes + SPIKES; spike++)
    if (spike->share > all->weights[group] / 2 &&
        pow(spike->value - ellipsoid_mean(all, group)[column], 2) < reach)
      return true;
  return false;
}

// A search will find some few rows that lie nearly in a plane by chance, or on a spike. So a
// component may be far thinner than the others only on ample evidence.
static FitStatus check_thinness(const Estimator *estimator, const TermPoint *point, int group,
                                double evidence, const double *pooled) {
  Ellipsoids all = ellipsoids_in(&point->term, point->parameters, point->weights);
  const double *precision = precisions_of(point)[group].diagonal;
  double ample = 2 * rows_fitted_exactly(estimator->model, all.columns) + 4;
  for (int j = 0; j < all.columns; j++) {
    const Ties *ties = &estimator->problem->ties[j];
    double thinness = precision[j] * pooled[j];
    // A column that was computed from others and then rounded keeps about its grain, given them.
    bool is_narrow =
        ellipsoid_entry(&all, group, j, j) < ties->grain || precision[j] * ties->grain > 4;
    if (is_narrow || sits_on_spike(&all, group, j, ties, thinness))
      return fit_flaw_in_column(FIT_ON_TIES, j);
    if (thinness > THIN && evidence < ample - 0.5) return fit_lacks_rows(FIT_TOO_FEW_ROWS, ample);
  }
  return FIT_SOUND;
}

FitStatus elliptical_check_maximum(const Estimator *estimator, const TermPoint *point) {
  const Model *model = estimator->model;
  const Tally *tallies = point->tallies;
  int p = point->term.columns;
  if (model->groups == 1) return FIT_SOUND;
  double needed = rows_needed(model, p), most_rows = 0;
  for (int g = 0; g < model->groups; g++) {
    if (tallies[g].rows < needed - 0.5) return fit_lacks_rows(FIT_TOO_FEW_ROWS, needed);
    most_rows = fmax(most_rows, tallies[g].rows);
  }
  double *pooled = ((const EllipticalState *)estimator->state)->space.work;
  pool_conditional_variances(point, pooled, pooled + p);
  FitStatus status = FIT_SOUND;
  // Variances that all groups share rest on the rows of the largest.
  for (int g = 0; g < model->groups && fit_is_sound(status); g++)
    status = check_thinness(estimator, point, g,
                            has_own_variances(model) ? tallies[g].rows : most_rows, pooled);
  return status;
}
