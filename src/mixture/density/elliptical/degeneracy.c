#include "mixture/density/elliptical/degeneracy.h"

#include "mixture/density/elliptical/distances.h"
#include "mixture/density/elliptical/estimate.h"
#include "mixture/model/held.h"
#include <math.h>

// A conditional variance below this fraction of its column's bulk variance has collapsed.
static const double VARIANCE_FLOOR = 1e-13;
// Noise below this fraction of its column's conditional variance drowns the distances in rounding.
static const double NOISE_FLOOR = 1e-9;

// Rows are counted by their posteriors, which are never quite whole.
static const double HALF_A_ROW = 0.5;

// From this thinness on, a component that misreads a frequent value is suspect.
static const double RATHER_THIN = THIN / 10;

// In a component's variances: how near a frequent value must be to its mean, if it is thin and if
// it is only rather thin.
static const double THIN_REACH = 4, RATHER_THIN_REACH = 0.25;

// A frequent value is no mere rounding if it has this many times the rows that a component expects.
static const double HEAP_EXCESS = 3;

// A column that was computed from others and then rounded keeps about its grain, given them. So a
// conditional variance must be this many times below that.
static const double BELOW_GRAIN = 4;

// Only where a grain is this fraction of the variance, at steps of a hundredth of the deviation, do
// enough rows lie on one plane of the lattice to hold a group.
static const double COARSE_GRAIN = 1e-5;

// A thin component needs twice the rows that it can fit exactly, and this many more.
enum { AMPLE_MARGIN = 4 };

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
  if (model->prior) return 0;
  // Tails of its own would turn into a peak on a lone row.
  if (!is_turned && !has_own_variances(model)) return model->tails == LEVEL_FREE ? 2 : 0;
  bool is_exact = model->structure == STRUCTURE_FACTOR || (is_turned && model->shape == LEVEL_FREE);
  return is_exact
             ? rows_fitted_exactly(model, columns) + (model->structure == STRUCTURE_FACTOR ? 2 : 1)
             : 3;
}

// Whether a group's covariance or noise is held, so that it cannot shrink.
static bool has_held_covariance(const Model *model, int group) {
  if (!model->held) return false;
  Ellipsoids held = ellipsoids_of(&model->held->mixture);
  return !isnan(*ellipsoid_covariance(&held, group));
}

static bool holds_any_covariance(const Model *model) {
  if (!model->held) return false;
  Ellipsoids held = ellipsoids_of(&model->held->mixture);
  for (size_t i = 0; i < held.groups * ellipsoid_size(&held); i++)
    if (!isnan(held.covariances[i])) return true;
  return false;
}

static double rows_needed_in_all(const Model *model, int columns) {
  if (model->prior || holds_any_covariance(model)) return model->groups;
  double groups = model->groups, span = model_is_dense(model) ? columns : model->factors + 1;
  double each = (groups - model->borrowers) * rows_needed(model, columns) + model->borrowers;
  return fmax(each, groups + fmax(span, groups - 1));
}

// A class may expect its part of the unlabelled rows. If every class is small, none can lend.
static int count_borrowers(const Problem *problem, double needed) {
  int classes = problem->rows.known_classes, count = 0;
  double known = 0;
  for (int g = 0; g < classes; g++) known += problem->class_rows[g];
  for (int g = 0; g < classes; g++)
    count += problem->class_rows[g] * fmax(problem->distinct / known, 1) < needed - HALF_A_ROW;
  return count < classes ? count : 0;
}

void elliptical_find_lenders(const Problem *problem, const Model *model, int *lenders) {
  const double *rows = problem->class_rows;
  int classes = problem->rows.known_classes, largest = 0;
  for (int g = 0; g < model->groups; g++) lenders[g] = g;
  for (int g = 0; g < classes; g++)
    if (rows[g] > rows[largest]) largest = g;
  for (int g = 0; g < classes; g++) {
    int smaller = 0;
    for (int h = 0; h < classes; h++) smaller += rows[h] < rows[g] || (rows[h] == rows[g] && h > g);
    if (smaller < model->borrowers) lenders[g] = largest;
  }
}

FitStatus elliptical_check_model(const Problem *problem, Model *model) {
  int p = model->blocks->numbers;
  model->borrowers =
      holds_any_covariance(model) ? 0 : count_borrowers(problem, rows_needed(model, p));
  double spare = p - model->factors, needed = rows_needed_in_all(model, p);
  if (model->factors && (spare < 0 || spare * spare <= p + model->factors))
    return fit_flaw(FIT_TOO_MANY_FACTORS);
  return problem->distinct < needed ? fit_lacks_rows(FIT_TOO_LITTLE_DATA, needed) : FIT_SOUND;
}

static const Precision *precisions_of(const TermPoint *point) {
  return ((const Factored *)point->cache)->precisions;
}

FitStatus elliptical_check_precisions(const Term *term, const Precision *all, const Ties *ties) {
  for (const Precision *own = all; own < all + term->components; own++)
    for (int j = 0; j < term->columns; j++)
      if (!(own->diagonal[j] * ties[j].bulk < 1 / VARIANCE_FLOOR) ||
          (term->rank && !(own->diagonal[j] * own->noise[j] > NOISE_FLOOR)))
        return fit_flaw_in_column(FIT_COLLAPSED, j);
  return FIT_SOUND;
}

FitStatus elliptical_check_parameters(const Estimator *estimator, const TermPoint *point) {
  return elliptical_check_precisions(&point->term, precisions_of(point), estimator->problem->ties);
}

// The borrowers are the smallest classes, and never all of them.
FitStatus elliptical_check_classes(const Problem *problem, const Model *model) {
  double needed = rows_needed(model, model->blocks->numbers);
  int small = 0;
  for (int g = 0; g < model->groups; g++) small += problem->class_rows[g] < needed;
  bool is_enough = model->groups == 1 || small <= model->borrowers;
  return is_enough ? FIT_SOUND : fit_lacks_rows(FIT_TOO_FEW_ROWS, needed);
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

// Whether most of a thin group may be rows of one frequent value. The less thin it is, the closer
// its mean must be, and the less may rounding explain those rows.
static bool sits_on_heap(const Ellipsoids *all, int group, double weight, int column,
                         const Ties *ties, double thinness) {
  if (thinness < RATHER_THIN) return false;
  double variance = ellipsoid_entry(all, group, column, column);
  double reach = (thinness > THIN ? THIN_REACH : RATHER_THIN_REACH) * variance;
  double on_one_step = thinness > THIN ? 0 : ties->step / sqrt(2 * M_PI * variance);
  double least = weight * fmax(0.5, HEAP_EXCESS * on_one_step);
  for (const Spike *spike = ties->spikes; spike < ties->spikes + SPIKES; spike++)
    if (spike->fraction > least &&
        pow(spike->value - ellipsoid_mean(all, group)[column], 2) < reach)
      return true;
  return false;
}

// Whether the prior's own rows keep a group that has few others from being thin.
static bool is_propped(const ConjugatePrior *prior, int column, double pooled) {
  return prior && prior->rows * prior->variance[column] * THIN > pooled;
}

// Gives the ties of a column as a group sees them, and returns the factor by which a transformation
// has widened the group.
static double ties_near(const Estimator *estimator, const TermPoint *point, int column, double mean,
                        Ties *ties) {
  *ties = estimator->problem->ties[column];
  if (!point->term.is_transformed) return 1;
  const TermPoint *transform = point - 1;
  return fmax(transform->term.density->see_ties(transform, column, mean, ties), 1);
}

// A search will find some few rows that lie nearly in a plane by chance, or on tied values. So a
// component may be far thinner than the others only on ample evidence.
static FitStatus check_thinness(const Estimator *estimator, const TermPoint *point, int group,
                                double evidence, const double *pooled) {
  Ellipsoids all = ellipsoids_in(&point->term, point->parameters, point->weights);
  const ConjugatePrior *prior = ((const EllipticalState *)estimator->state)->prior;
  const double *precision = precisions_of(point)[group].diagonal;
  double ample = 2 * rows_fitted_exactly(estimator->model, all.columns) + AMPLE_MARGIN;
  double weight = all.weights[group] * grouped_fraction(estimator, point);
  for (int j = 0; j < all.columns; j++) {
    Ties ties;
    double widening = ties_near(estimator, point, j, ellipsoid_mean(&all, group)[j], &ties);
    double thinness = precision[j] * pooled[j];
    bool is_coarse = ties.grain > COARSE_GRAIN * ties.bulk;
    if (ellipsoid_entry(&all, group, j, j) < ties.grain ||
        (is_coarse && precision[j] * ties.grain > BELOW_GRAIN))
      return fit_flaw_in_column(FIT_ON_ROUNDING, j);
    // A blurred value gives a group no more than its probability.
    if (prior && prior->blur[j] > 0) continue;
    if (sits_on_heap(&all, group, weight, j, &ties, thinness * widening * widening))
      return fit_flaw_in_column(FIT_ON_HEAP, j);
    if (is_propped(prior, j, pooled[j])) continue;
    if (thinness > THIN && evidence < ample - HALF_A_ROW) return fit_lacks_rows(FIT_THIN, ample);
  }
  return FIT_SOUND;
}

// No search has picked the rows of a class that are mostly known.
static bool is_given(const Estimator *estimator, const TermPoint *point, int group) {
  const Problem *problem = estimator->problem;
  return group < problem->rows.known_classes &&
         2 * problem->class_rows[group] > point->tallies[group].rows;
}

FitStatus elliptical_check_maximum(const Estimator *estimator, const TermPoint *point) {
  const Model *model = estimator->model;
  const EllipticalState *state = estimator->state;
  const Tally *tallies = point->tallies;
  int p = point->term.columns;
  if (model_components(model) == 1) return FIT_SOUND;
  double needed = rows_needed(model, p), most_rows = 0;
  for (int g = 0; g < model->groups; g++) {
    if (tallies[state->lenders[g]].rows < needed - HALF_A_ROW && !has_held_covariance(model, g))
      return fit_lacks_rows(FIT_TOO_FEW_ROWS, needed);
    most_rows = fmax(most_rows, tallies[g].rows);
  }
  double *pooled = state->space.work;
  pool_conditional_variances(point, pooled, pooled + p);
  FitStatus status = FIT_SOUND;
  for (int g = 0; g < model->groups && fit_is_sound(status); g++) {
    if (state->lenders[g] != g || is_given(estimator, point, g) || has_held_covariance(model, g))
      continue;
    // Variances that all groups share rest on the rows of the largest.
    double evidence = has_own_variances(model) ? tallies[g].rows : most_rows;
    status = check_thinness(estimator, point, g, evidence, pooled);
  }
  return status;
}
