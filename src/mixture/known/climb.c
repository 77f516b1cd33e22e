#include "mixture/known/climb.h"

#include "mixture/density/elliptical/degeneracy.h"
#include "mixture/em/anderson.h"
#include "mixture/em/stopping.h"
#include "mixture/known/steps.h"
#include <math.h>
#include <string.h>

// A factor whose axis is no longer than the noise starts with this part of its variance. At none,
// it could never grow.
static const double LEAST_FACTOR = 0.01;

// The noise starts at no less than this part of the variance, though the axes leave nothing.
static const double LEAST_NOISE = 1e-12;

// Two runs whose noise differs by less, as a root mean square of ratios, are in one basin.
static const double SAME_NOISE = 0.1;

struct Climb {
  const Classes *classes;
  int *groups;    // of each class
  FitStatus flaw; // that any fit of the model has
  FactorSteps steps;
  FactorPoint points[2], *current, *trial;
  Anderson anderson;
  double *trace; // entry 0 is the start's
};

static double class_weight(const Classes *classes, int class) {
  return classes->own[class].count / classes->problem->count;
}

static void group_classes(Arena *arena, Climb *climb, const Model *model) {
  const Classes *classes = climb->classes;
  FactorSteps *steps = &climb->steps;
  double total = classes->problem->count;
  climb->groups = arena_alloc(arena, classes->count, sizeof(int));
  *steps = (FactorSteps){.model = *model,
                         .problem = classes->problem,
                         .scatters = arena_alloc(arena, classes->count, sizeof(Scatter *)),
                         .weights = arena_doubles(arena, classes->count),
                         .constant = -total * classes->own->columns * log(2 * M_PI) / 2};
  if (arena->failed) return;
  steps->model.groups = classes_group(classes, model, climb->groups, steps->scatters);
  steps->model.borrowers = 0;
  for (int g = 0; g < classes->count; g++) {
    steps->weights[climb->groups[g]] += class_weight(classes, g);
    steps->constant += classes->own[g].count * log(class_weight(classes, g));
  }
}

// The layout is that of the coordinates.
static void find_inverse_units(const FactorSteps *steps, double *inverse_units) {
  size_t noise_size = steps->model.groups * steps->p;
  Workspace space = {.problem = steps->problem, .model = &steps->model};
  double *units = steps->work;
  factor_structure.find_units(&space, (int)steps->p, units);
  for (size_t i = 0; i < steps->size; i += steps->p)
    for (size_t j = 0; j < steps->p; j++)
      inverse_units[i + j] = 1 / units[i < noise_size ? j : steps->p + j];
}

Climb *climb_new(Arena *arena, const Classes *classes, const Model *model, int max_iterations) {
  Climb *climb = arena_alloc(arena, 1, sizeof *climb);
  if (!climb) return NULL;
  climb->classes = classes;
  climb->flaw = elliptical_check_classes(classes->problem, model);
  group_classes(arena, climb, model);
  if (arena->failed) return climb;
  factor_steps_open(arena, &climb->steps, climb->points);
  climb->current = &climb->points[0];
  climb->trial = &climb->points[1];
  double *inverse_units = arena_doubles(arena, climb->steps.size);
  climb->anderson = anderson_new(arena, (int)climb->steps.size, inverse_units);
  climb->trace = arena_doubles(arena, max_iterations + 1);
  if (!arena->failed) find_inverse_units(&climb->steps, inverse_units);
  return climb;
}

// The maximum of probabilistic PCA.
// docs/methods.md: Factor models of known classes.
static void set_principal(const Climb *climb, const Scatter *scatter, double *covariance) {
  Metric metric = classes_metric(climb->classes, &climb->steps.model);
  const double *variance = climb->classes->metrics[metric];
  const Axes *axes = &scatter->axes[metric];
  size_t p = climb->steps.p, q = climb->steps.q, count = axes->count;
  if (count > q) count = q;
  double rest = 0;
  for (size_t j = 0; j < p; j++) rest += scatter->variances[j] / variance[j];
  for (size_t k = 0; k < count; k++) rest -= axes->variances[k];
  double noise = fmax(rest / (double)(p - q), LEAST_NOISE);
  memset(covariance, 0, (q + 1) * p * sizeof *covariance);
  for (size_t j = 0; j < p; j++) covariance[j] = noise * variance[j];
  for (size_t k = 0; k < count; k++) {
    double length = fmax(axes->variances[k], noise);
    double factor = sqrt(fmax(1 - noise / length, LEAST_FACTOR));
    for (size_t j = 0; j < p; j++) covariance[(k + 1) * p + j] = factor * axes->vectors[k * p + j];
  }
}

// The groups' covariances at a start, written over the current point's.
static Ellipsoids starting_covariances(const Climb *climb, const Mixture *warm_start) {
  const FactorSteps *steps = &climb->steps;
  const Classes *classes = climb->classes;
  Ellipsoids start = climb->current->parameters;
  if (!warm_start) {
    bool is_shared = steps->model.orientation == LEVEL_SHARED && steps->model.groups > 1;
    for (int g = 0; g < start.groups; g++)
      set_principal(climb, is_shared ? &classes->pooled[classes->count - 1] : steps->scatters[g],
                    ellipsoid_covariance(&start, g));
    return start;
  }
  Ellipsoids from = ellipsoids_of(warm_start);
  if (from.rank < start.rank) start.rank = from.rank;
  for (int g = 0; g < classes->count; g++)
    memcpy(ellipsoid_covariance(&start, climb->groups[g]), ellipsoid_covariance(&from, g),
           ellipsoid_size(&start) * sizeof(double));
  return start;
}

static void accept_trial(Climb *climb) {
  FactorPoint *left = climb->current;
  climb->current = climb->trial;
  climb->trial = left;
}

// An extrapolated bold step if that is a gain, and otherwise a safe one.
static FitStatus iterate(Climb *climb) {
  const FactorSteps *steps = &climb->steps;
  FactorPoint *current = climb->current, *trial = climb->trial;
  factor_steps_update(steps, current, STEP_BOLD, trial);
  anderson_extrapolate(&climb->anderson, current->coordinates, trial->coordinates);
  factor_steps_bound(steps, current, trial);
  FitStatus status = factor_steps_evaluate(steps, trial);
  double least = current->objective - stopping_rounding(current->objective);
  if (!fit_is_sound(status) || trial->objective < least) {
    anderson_reject(&climb->anderson);
    factor_steps_update(steps, current, STEP_SAFE, trial);
    status = factor_steps_evaluate(steps, trial);
  }
  // Only rounding can make a safe step lose, and then the run has gone as far as it can.
  if (fit_is_sound(status) && trial->objective >= least) accept_trial(climb);
  return status;
}

static FitStatus open_run(Climb *climb, const Start *start) {
  if (!fit_is_sound(climb->flaw)) return climb->flaw;
  Stream stream = start->stream;
  Ellipsoids from = starting_covariances(climb, start->warm_start);
  factor_steps_start(&climb->steps, &from, &stream, climb->trial);
  accept_trial(climb);
  anderson_restart(&climb->anderson);
  return factor_steps_evaluate(&climb->steps, climb->current);
}

// The noise all but decides the loadings, so a run that has the rival's is on its way there.
// docs/methods.md: Factor models of known classes.
static bool is_joining(const Climb *climb, const Mixture *rival) {
  Ellipsoids theirs = ellipsoids_of(rival);
  for (int g = 0; g < theirs.groups; g++) {
    const double *inverse_noise = climb->current->precisions[climb->groups[g]].inverse_noise;
    const double *noise = ellipsoid_covariance(&theirs, g);
    double squares = 0;
    for (int j = 0; j < theirs.columns; j++) squares += pow(noise[j] * inverse_noise[j] - 1, 2);
    if (squares > theirs.columns * SAME_NOISE * SAME_NOISE) return false;
  }
  return true;
}

static bool is_outrun(const Climb *climb, int done, const Mixture *rival, double bar) {
  if (stopping_is_outrun(climb->trace, done, bar, false)) return true;
  return rival && climb->trace[done] < bar && is_joining(climb, rival);
}

Status climb_run(Run *run, Climb *climb, const Start *start, const Mixture *rival,
                 const EmOptions *options, Outcome *outcome) {
  FitStatus status = open_run(climb, start);
  double *trace = climb->trace;
  trace[0] = climb->current->objective;
  int done = 0;
  while (fit_is_sound(status) && !run_poll(run)) {
    status = iterate(climb);
    if (!fit_is_sound(status)) break;
    done++;
    trace[done] = climb->current->objective;
    if (stopping_has_converged(trace, done, options->tolerance)) break;
    if (done >= options->max_iterations)
      status.kind = FIT_NOT_CONVERGED;
    else if (is_outrun(climb, done, rival, options->bar))
      status.kind = FIT_OUTRUN;
  }
  *outcome = (Outcome){
      .status = status, .objective = trace[done], .loglik = trace[done], .iterations = done};
  return run_poll(run);
}

void climb_report(const Climb *climb, const Outcome *outcome, Mixture *mixture, double *trace) {
  const Classes *classes = climb->classes;
  Ellipsoids all = ellipsoids_of(mixture);
  memcpy(all.means, classes->means, (size_t)all.groups * all.columns * sizeof(double));
  for (int g = 0; g < classes->count; g++) {
    mixture_weights(mixture)[g] = class_weight(classes, g);
    memcpy(ellipsoid_covariance(&all, g),
           ellipsoid_covariance(&climb->current->parameters, climb->groups[g]),
           ellipsoid_size(&all) * sizeof(double));
  }
  memcpy(trace, climb->trace + 1, outcome->iterations * sizeof *trace);
}
