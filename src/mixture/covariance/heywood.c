#include "mixture/covariance/heywood.h"

#include <math.h>

// Bold steps stop at this fraction: the likelihood is within about 1e-4 of its limit, and the
// distances still have ten digits.
static const double LEAST_FRACTION = 1e-6;
// Only a fraction below the first of these, or a step below the second, can reach that: the other
// columns are spared a logarithm.
static const double NEAR_FRACTION = 1e-2, LONG_STEP = -5;

// Below this fraction, noise that wants to grow is lifted in one step, to a few times as much.
static const double HEYWOOD_FRACTION = 1e-3, MOST_LIFT = 3;

// The most that a stretch adds to a step in log noise, over which Newton's model still holds.
static const double MOST_STRETCH = 0.5;

// Neighbouring groups whose noise has one shape. Each array has a number for each column.
typedef struct {
  int first, count;
  double *fractions, *steps; // averaged over the groups
  double *changes;           // to make to the steps
  double *slack;             // how readily the column gives way
} NoiseSteps;

static void find_steps(const CovariancePoint *from, const Ellipsoids *to, NoiseSteps *own) {
  const double *weights = from->parameters.weights;
  double total = 0;
  for (int g = own->first; g < own->first + own->count; g++) total += weights[g];
  for (int j = 0; j < to->columns; j++) {
    own->fractions[j] = 0;
    own->steps[j] = 0;
  }
  for (int g = own->first; g < own->first + own->count; g++) {
    const Precision *precision = &from->precisions[g];
    const double *old = ellipsoid_covariance(&from->coordinates, g);
    const double *next = ellipsoid_covariance(to, g);
    double weight = weights[g] / total;
    for (int j = 0; j < to->columns; j++) {
      own->steps[j] += weight * (next[j] - old[j]);
      own->fractions[j] += weight * precision->noise[j] * precision->diagonal[j];
    }
  }
}

// Takes back one of the two factors, and both to leave a Heywood case that has ceased to pay.
// docs/methods.md: Factor-analytic covariances.
static double stretched(double step, double fraction) {
  if (fraction < HEYWOOD_FRACTION && step > 0)
    return log(fmin(1 + step / (2 * fraction * fraction), MOST_LIFT * HEYWOOD_FRACTION / fraction));
  double extra = step / fraction - step;
  extra = extra < MOST_STRETCH ? extra : MOST_STRETCH;
  return step + (extra > -MOST_STRETCH ? extra : -MOST_STRETCH);
}

static double bounded(double step, double fraction) {
  bool is_near = fraction < NEAR_FRACTION || step < LONG_STEP;
  return is_near ? fmax(step, fmin(0, log(LEAST_FRACTION / fraction))) : step;
}

static void apply_changes(const Model *model, const NoiseSteps *own, Ellipsoids *to) {
  double total = 0, slack = 0;
  for (int j = 0; j < to->columns; j++) {
    total += own->changes[j];
    slack += own->slack[j];
  }
  // Free shapes under one volume must keep their determinant, so the loosest columns give way.
  double excess = model->volume == LEVEL_SHARED && own->count < model->groups ? total / slack : 0;
  for (int g = own->first; g < own->first + own->count; g++)
    for (int j = 0; j < to->columns; j++)
      ellipsoid_covariance(to, g)[j] += own->changes[j] - excess * own->slack[j];
}

static void adjust(const Workspace *space, const CovariancePoint *from, bool stretches,
                   Ellipsoids *to) {
  const Model *model = space->model;
  size_t p = to->columns;
  if (model->shape == LEVEL_NONE) return;
  NoiseSteps own = {.count = model->shape == LEVEL_SHARED ? model->groups : 1,
                    .fractions = space->work,
                    .steps = space->work + p,
                    .changes = space->work + 2 * p,
                    .slack = space->work + 3 * p};
  for (; own.first < model->groups; own.first += own.count) {
    find_steps(from, to, &own);
    for (size_t j = 0; j < p; j++) {
      double step = stretches ? stretched(own.steps[j], own.fractions[j]) : own.steps[j];
      own.changes[j] = bounded(step, own.fractions[j]) - own.steps[j];
      own.slack[j] = stretches ? 1 / own.fractions[j] : 1;
    }
    apply_changes(model, &own, to);
  }
}

void heywood_stretch(const Workspace *space, const CovariancePoint *from, Ellipsoids *to) {
  adjust(space, from, true, to);
}

void heywood_bound(const Workspace *space, const CovariancePoint *from, Ellipsoids *to) {
  adjust(space, from, false, to);
}
