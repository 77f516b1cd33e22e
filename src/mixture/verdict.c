#include "mixture/verdict.h"

#include "mixture/tune.h"
#include <math.h>

// A conditional variance below this share of its column's variance has collapsed.
#define VARIANCE_FLOOR TUNE("FLOOR", 1e-13)
// Noise below this share of its column's conditional variance drowns the distances in rounding.
static const double NOISE_FLOOR = 1e-9;
// In rows.
static const double EMPTY = 0.05;

static const Verdict FINE = {VERDICT_CONVERGED, -1, 0};

// The distinct rows that one component needs for the parameters that are its own. So few rows that
// they fit exactly make the likelihood unbounded, and one or two more make spurious maxima.
static double rows_needed(const Model *model, int columns) {
  bool is_scaled = model->volume == LEVEL_FREE || model->shape == LEVEL_FREE;
  if (model->orientation != LEVEL_FREE)
    return model->shape == LEVEL_FREE ? TUNE("NSHAPE", 3) : is_scaled ? TUNE("NVOL", 3) : 0;
  if (model->structure == STRUCTURE_FACTOR)
    return is_scaled ? model->factors + TUNE("NFACTOR", 3) : 0;
  return model->shape == LEVEL_FREE ? columns + TUNE("NFULL", 2) : is_scaled ? TUNE("NVOL", 3) : 0;
}

static double rows_needed_in_all(const Model *model, int columns) {
  double span = model_is_dense(model) ? columns : model->factors + 1;
  double exact_fits = model->orientation == LEVEL_FREE ? model->groups * span : span;
  if (model_is_dense(model)) exact_fits = span;
  return fmax(model->groups * rows_needed(model, columns), model->groups + exact_fits);
}

Verdict verdict_on_model(const Problem *problem, const Model *model) {
  int p = problem->rows.data.columns;
  double spare = p - model->factors, needed = rows_needed_in_all(model, p);
  if (model->groups > problem->distinct) return (Verdict){VERDICT_TOO_MANY_GROUPS, -1, 0};
  if (model->factors && (spare < 0 || spare * spare <= p + model->factors))
    return (Verdict){VERDICT_TOO_MANY_FACTORS, -1, 0};
  if (problem->distinct < needed) return (Verdict){VERDICT_TOO_LITTLE_DATA, -1, needed};
  if (model_is_dense(model) && problem->dependent_column >= 0)
    return (Verdict){VERDICT_DEPENDENT_COLUMN, problem->dependent_column, 0};
  return FINE;
}

Verdict verdict_on_components(const Problem *problem, const Components *components) {
  Form form = components->form;
  for (const Component *c = components->each; c < components->each + form.groups; c++)
    for (int j = 0; j < form.columns; j++)
      if (!(c->sharpness[j] * problem->variance[j] < 1 / VARIANCE_FLOOR) ||
          (form.rank && !(c->sharpness[j] * c->noise[j] > NOISE_FLOOR)))
        return (Verdict){VERDICT_COLLAPSED, j, 0};
  return FINE;
}

Verdict verdict_on_counts(const Problem *problem, const Statistics *statistics) {
  (void)problem;
  if (!isfinite(statistics_loglik(statistics))) return (Verdict){VERDICT_COLLAPSED, -1, 0};
  for (int g = 0; g < statistics->form.groups; g++)
    if (!(statistics_of(statistics, g).tallies[TALLY_ROWS] > EMPTY))
      return (Verdict){VERDICT_EMPTIED, -1, 0};
  return FINE;
}

// How many rows a component can pass through exactly, with the help of shared parameters too.
static double rows_fitted_exactly(const Model *model, int columns) {
  if (model->structure == STRUCTURE_FACTOR) return model->factors + 1;
  return model->orientation == LEVEL_FREE || (model->orientation && model->shape == LEVEL_FREE) ? columns : 1;
}

// Each column's conditional variance within groups, under the groups' pooled covariance.
static void pool_conditional_variances(const Point *point, double *pooled, double *work) {
  const Mixture *mixture = &point->mixture;
  int p = mixture->form.columns, groups = mixture->form.groups;
  for (int j = 0; j < p; j++) pooled[j] = 0;
  if (mixture->form.is_dense) {
    kernels()->multiply(1, groups, p * p, by_rows(mixture->weights, 0), mixture->spreads, work);
    kernels()->whiten(p, work);
    kernels()->whitener_sums(p, work, mixture->means, work + (size_t)p * p, pooled);
    for (int j = 0; j < p; j++) pooled[j] = 1 / pooled[j];
    return;
  }
  for (int g = 0; g < groups; g++)
    for (int j = 0; j < p; j++) pooled[j] += mixture->weights[g] / point->components.each[g].sharpness[j];
}

static double rows_of(const Point *point, int group) {
  return statistics_of(&point->statistics, group).tallies[TALLY_ROWS];
}

Verdict verdict_on_maximum(const Workspace *space, const Point *point) {
  const Model *model = &space->model;
  const Problem *problem = space->problem;
  int p = problem->rows.data.columns;
  if (model->groups == 1) return FINE;
  double needed = rows_needed(model, p), ample = TUNE("AMPLE", 2) * rows_fitted_exactly(model, p) + TUNE("PLUS", 4);
  double *pooled = space->work, most_rows = 0;
  pool_conditional_variances(point, pooled, pooled + p);
  for (int g = 0; g < model->groups; g++) most_rows = fmax(most_rows, rows_of(point, g));
  for (int g = 0; g < model->groups; g++) {
    const double *sharpness = point->components.each[g].sharpness;
    // Variances that all groups share rest on the rows of the largest.
    double evidence = needed > 0 && model->shape != LEVEL_SHARED ? rows_of(point, g) : most_rows;
    if (model->volume == LEVEL_FREE) evidence = rows_of(point, g);
    if (rows_of(point, g) < needed - 0.5) return (Verdict){VERDICT_TOO_FEW_ROWS, -1, needed};
    for (int j = 0; j < p; j++) {
      if (sharpness[j] * problem->grain[j] * TUNE("GRAIN", 1) > 1) return (Verdict){VERDICT_ON_TIES, j, 0};
      if (evidence < ample - 0.5 && sharpness[j] * pooled[j] > TUNE("THIN", 100))
        return (Verdict){VERDICT_TOO_FEW_ROWS, -1, ample};
    }
  }
  return FINE;
}
