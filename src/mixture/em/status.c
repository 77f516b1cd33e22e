#include "mixture/em/status.h"

#include <math.h>

// A conditional variance below this share of its column's bulk variance has collapsed.
static const double VARIANCE_FLOOR = 1e-13;
// Noise below this share of its column's conditional variance drowns the distances in rounding.
static const double NOISE_FLOOR = 1e-9;
// A component is thin where its conditional variance is this many times below the pooled one.
static const double THIN = 100;
// In rows.
static const double EMPTY = 0.05, MANY_COPIES = 4.5;

static const Verdict FINE = {VERDICT_CONVERGED, -1, 0};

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
      if (!(c->sharpness[j] * problem->ties[j].bulk < 1 / VARIANCE_FLOOR) ||
          (form.rank && !(c->sharpness[j] * c->noise[j] > NOISE_FLOOR)))
        return (Verdict){VERDICT_COLLAPSED, j, 0};
  return FINE;
}

Verdict verdict_on_counts(const Statistics *statistics) {
  if (!isfinite(statistics_loglik(statistics))) return (Verdict){VERDICT_COLLAPSED, -1, 0};
  for (int g = 0; g < statistics->form.groups; g++)
    if (!(statistics_of(statistics, g).tallies[TALLY_ROWS] > EMPTY))
      return (Verdict){VERDICT_EMPTIED, -1, 0};
  return FINE;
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
    for (int j = 0; j < p; j++)
      pooled[j] += mixture->weights[g] / point->components.each[g].sharpness[j];
}

static double rows_of(const Point *point, int group) {
  return statistics_of(&point->statistics, group).tallies[TALLY_ROWS];
}

// The less thin a component is, the closer its mean must be to the spike.
static bool sits_on_spike(const Mixture *mixture, int group, int column, const Ties *ties,
                          double thinness) {
  if (thinness < THIN / 10) return false;
  double reach = (thinness > THIN ? 4 : 0.25) * mixture_covariance(mixture, group, column, column);
  for (const Spike *spike = ties->spikes; spike < ties->spikes + SPIKES; spike++)
    if (spike->share > mixture->weights[group] / 2 &&
        pow(spike->value - mixture_mean(mixture, group)[column], 2) < reach)
      return true;
  return false;
}

// A search will find some few rows that lie nearly in a plane by chance, or on a spike. So a
// component may be far thinner than the others only on ample evidence.
static Verdict verdict_on_thinness(const Workspace *space, const Point *point, int group,
                                   double evidence, const double *pooled) {
  const Problem *problem = space->problem;
  const double *sharpness = point->components.each[group].sharpness;
  int p = problem->rows.data.columns;
  double ample = 2 * rows_fitted_exactly(&space->model, p) + 4;
  for (int j = 0; j < p; j++) {
    const Ties *ties = &problem->ties[j];
    double thinness = sharpness[j] * pooled[j];
    // A column that was computed from others and then rounded keeps about its grain, given them.
    bool is_narrow = mixture_covariance(&point->mixture, group, j, j) < ties->grain ||
                     sharpness[j] * ties->grain > 4;
    if (is_narrow || sits_on_spike(&point->mixture, group, j, ties, thinness))
      return (Verdict){VERDICT_ON_TIES, j, 0};
    if (thinness > THIN && evidence < ample - 0.5)
      return (Verdict){VERDICT_TOO_FEW_ROWS, -1, ample};
  }
  return FINE;
}

// Copies of one row pull a shared covariance toward 0, and heavy tails let the other rows bear it.
static bool is_t_on_copies(const Point *point, int group) {
  const double *tallies = statistics_of(&point->statistics, group).tallies;
  const Mixture *mixture = &point->mixture;
  if (!mixture->form.is_t || tallies[TALLY_COUNT] < MANY_COPIES) return false;
  double typical_distance = mixture->df[group] * tallies[TALLY_T_LOG] / tallies[TALLY_COUNT];
  return typical_distance < mixture->form.columns / (THIN * THIN);
}

Verdict verdict_on_maximum(const Workspace *space, const Point *point) {
  const Model *model = &space->model;
  int p = space->problem->rows.data.columns;
  if (model->groups == 1) return FINE;
  double needed = rows_needed(model, p), *pooled = space->work, most_rows = 0;
  for (int g = 0; g < model->groups; g++) {
    if (rows_of(point, g) < needed - 0.5) return (Verdict){VERDICT_TOO_FEW_ROWS, -1, needed};
    if (is_t_on_copies(point, g)) return (Verdict){VERDICT_ON_TIES, -1, 0};
    most_rows = fmax(most_rows, rows_of(point, g));
  }
  pool_conditional_variances(point, pooled, pooled + p);
  Verdict verdict = FINE;
  // Variances that all groups share rest on the rows of the largest.
  for (int g = 0; g < model->groups && !verdict.kind; g++)
    verdict = verdict_on_thinness(space, point, g,
                                  has_own_variances(model) ? rows_of(point, g) : most_rows, pooled);
  return verdict;
}
