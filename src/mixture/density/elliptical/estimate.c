#include "mixture/density/elliptical/estimate.h"

#include "mixture/density/elliptical/degeneracy.h"
#include "mixture/density/elliptical/distances.h"
#include "mixture/density/elliptical/prior.h"
#include <math.h>
#include <string.h>

// docs/methods.md: Criteria.
double elliptical_count_parameters(const Term *term, const Model *model) {
  double p = term->columns, q = model->factors;
  int groups = model->groups - model->borrowers;
  double orientation =
      model->structure == STRUCTURE_FACTOR ? p * q - q * (q - 1) / 2 : p * (p - 1) / 2;
  return model->groups * p + level_copies(model->volume, groups) +
         level_copies(model->shape, groups) * (p - 1) +
         level_copies(model->orientation, groups) * orientation;
}

void elliptical_open(Arena *arena, const Term *term, Estimator *estimator) {
  const Model *model = estimator->model;
  const Structure *structure =
      model->structure == STRUCTURE_FACTOR ? &factor_structure : &eigen_structure;
  EllipticalState *state = arena_alloc(arena, 1, sizeof *state);
  if (!state) return;
  state->structure = structure;
  state->space = (Workspace){.problem = estimator->problem, .model = model};
  state->space.work = arena_doubles(arena, structure->work_size(model, term->columns));
  state->lenders = arena_alloc(arena, model->groups, sizeof(int));
  if (state->lenders) elliptical_find_lenders(estimator->problem, model, state->lenders);
  state->prior = elliptical_new_prior(arena, term, estimator);
  if (estimator->held) state->space.held = ellipsoids_in(term, estimator->held, NULL);
  if (model->prior || model->held) {
    state->evidence = arena_alloc(arena, model->groups, sizeof(Tally));
    state->covariance_weights = arena_doubles(arena, model->groups);
  }
  estimator->state = state;
  estimator->memory_size = structure->memory_size(model, term->columns);
  estimator->opening_steps = structure->opening_steps;
  estimator->has_second_cycle = structure->has_second_cycle;
}

static void count_evidence(const EllipticalState *state, const TermPoint *from) {
  double total = 0;
  for (int g = 0; g < from->term.components; g++) {
    state->evidence[g].count = from->tallies[g].count + (state->prior ? state->prior->rows : 0);
    total += state->evidence[g].count;
  }
  for (int g = 0; g < from->term.components; g++)
    state->covariance_weights[g] = state->evidence[g].count / total;
}

static CovariancePoint covariance_point(const EllipticalState *state, const TermPoint *point) {
  const Term *term = &point->term;
  const double *weights = state->covariance_weights ? state->covariance_weights : point->weights;
  const double *next_weights =
      state->covariance_weights ? state->covariance_weights : point->coordinate_weights;
  return (CovariancePoint){.parameters = ellipsoids_in(term, point->parameters, weights),
                           .coordinates = ellipsoids_in(term, point->coordinates, next_weights),
                           .scatters = ellipsoids_in(term, point->statistics, NULL),
                           .tallies = state->evidence ? state->evidence : point->tallies,
                           .precisions = ((const Factored *)point->cache)->precisions,
                           .memory = point->memory};
}

// Components that all have the data's mean and variances, written over the point's parameters.
static Ellipsoids like_the_data(const Problem *problem, TermPoint *point) {
  Ellipsoids all = ellipsoids_in(&point->term, point->parameters, NULL);
  size_t bytes = all.columns * sizeof(double);
  all.is_dense = false;
  all.rank = 0;
  for (int g = 0; g < all.groups; g++) {
    memset(ellipsoid_mean(&all, g), 0, bytes);
    memcpy(ellipsoid_covariance(&all, g), problem->variance, bytes);
  }
  return all;
}

static void copy_to_borrowers(const EllipticalState *state, const Ellipsoids *all) {
  for (int g = 0; g < all->groups; g++)
    if (state->lenders[g] != g)
      memcpy(ellipsoid_covariance(all, g), ellipsoid_covariance(all, state->lenders[g]),
             ellipsoid_size(all) * sizeof(double));
}

void elliptical_start(const Estimator *estimator, const Mixture *warm_start, Stream *stream,
                      TermPoint *to) {
  const EllipticalState *state = estimator->state;
  Ellipsoids from = warm_start ? ellipsoids_of(warm_start) : like_the_data(estimator->problem, to);
  if (state->covariance_weights)
    memcpy(state->covariance_weights, to->coordinate_weights, from.groups * sizeof(double));
  Ellipsoids coordinates = covariance_point(state, to).coordinates;
  memcpy(coordinates.means, from.means, (size_t)from.groups * from.columns * sizeof(double));
  state->structure->start(&state->space, &from, stream, &coordinates);
  copy_to_borrowers(state, &coordinates);
}

void elliptical_update(const Estimator *estimator, const TermPoint *from, Step step,
                       TermPoint *to) {
  const EllipticalState *state = estimator->state;
  if (state->covariance_weights) count_evidence(state, from);
  CovariancePoint old = covariance_point(state, from);
  Ellipsoids coordinates = covariance_point(state, to).coordinates;
  if (step.cycle != CYCLE_SECOND)
    for (size_t i = 0; i < (size_t)coordinates.groups * coordinates.columns; i++)
      coordinates.means[i] += old.scatters.means[i];
  if (step.cycle != CYCLE_FIRST)
    state->structure->update(&state->space, &old, step.kind, &coordinates);
}

FitStatus elliptical_realize(const Estimator *estimator, const TermPoint *previous, StepKind kind,
                             TermPoint *point) {
  const EllipticalState *state = estimator->state;
  CovariancePoint own = covariance_point(state, point);
  CovariancePoint old = covariance_point(state, previous ? previous : point);
  memcpy(own.parameters.means, own.coordinates.means,
         (size_t)own.parameters.groups * own.parameters.columns * sizeof(double));
  state->structure->realize(&state->space, previous ? &old : NULL, kind, &own);
  if (state->prior) ((Factored *)point->cache)->blur = state->prior->blur;
  return FIT_SOUND;
}

void elliptical_find_units(const Estimator *estimator, const Term *term, double *units) {
  const EllipticalState *state = estimator->state;
  Ellipsoids all = ellipsoids_in(term, units, NULL);
  for (int g = 0; g < all.groups; g++) {
    for (int j = 0; j < all.columns; j++)
      ellipsoid_mean(&all, g)[j] = sqrt(estimator->problem->variance[j]);
    state->structure->find_units(&state->space, all.columns, ellipsoid_covariance(&all, g));
  }
}

// Each of these two takes moments to `per_row` times themselves, less `pull` times the step's.
static void center_dense(size_t p, double per_row, double pull, const double *step,
                         double *moments) {
  for (size_t i = 0; i < p; i++)
    for (size_t j = 0; j <= i; j++) {
      moments[i * p + j] = moments[i * p + j] * per_row - pull * step[i] * step[j];
      moments[j * p + i] = moments[i * p + j];
    }
}

static void center_low_rank(const Term *term, const double *projector, double per_row, double pull,
                            const double *step, double *moments) {
  size_t p = term->columns;
  for (size_t j = 0; j < p; j++) moments[j] = moments[j] * per_row - pull * step[j] * step[j];
  for (int k = 0; k < term->rank; k++) {
    double along = pull * kernels()->dot(term->columns, projector + k * p, step);
    moments += p;
    for (size_t j = 0; j < p; j++) moments[j] = moments[j] * per_row - along * step[j];
  }
}

// docs/methods.md: Gaussian and t components.
void elliptical_center(const Estimator *estimator, TermPoint *point, int group, double mass,
                       Cycle next) {
  const EllipticalState *state = estimator->state;
  const ConjugatePrior *prior = state->prior;
  const Term *term = &point->term;
  const Factored *factored = point->cache;
  Ellipsoids sums = ellipsoids_in(term, point->statistics, NULL);
  double *step = ellipsoid_mean(&sums, group), *moments = ellipsoid_covariance(&sums, group);
  double count = point->tallies[group].count;
  if (prior) {
    elliptical_add_prior(prior, point, group);
    count += prior->rows;
    mass += prior->shrinkage;
  }
  double per_row = 1 / count;
  bool does_mean_stay = next == CYCLE_SECOND ||
                        (estimator->held && !isnan(*ellipsoid_mean(&state->space.held, group)));
  double pull = does_mean_stay ? 0 : mass * per_row;
  for (int j = 0; j < term->columns; j++) step[j] /= mass;
  if (term->is_dense)
    center_dense(term->columns, per_row, pull, step, moments);
  else
    center_low_rank(term, factored->precisions[group].projector, per_row, pull, step, moments);
}

// docs/methods.md: Unmeasured columns and borrowed covariances.
void elliptical_pool_scatters(const Estimator *estimator, TermPoint *point) {
  const EllipticalState *state = estimator->state;
  if (estimator->model->borrowers == 0) return;
  Ellipsoids scatters = ellipsoids_in(&point->term, point->statistics, NULL);
  double borrowed = 0;
  for (int g = 0; g < scatters.groups; g++) {
    int lender = state->lenders[g];
    if (lender == g) continue;
    borrowed += point->tallies[g].count;
    double fraction = point->tallies[g].count / (point->tallies[lender].count + borrowed);
    double *pooled = ellipsoid_covariance(&scatters, lender);
    for (size_t i = 0; i < ellipsoid_size(&scatters); i++)
      pooled[i] += fraction * (ellipsoid_covariance(&scatters, g)[i] - pooled[i]);
  }
  copy_to_borrowers(state, &scatters);
}
