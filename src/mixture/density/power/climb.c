// A new power moves and stretches every component's rows, so a step that left the components in
// place would have to be tiny. This one is Newton's, along a path that carries them with their
// rows. Its slope comes from the pass, and its curvature from the components' Gaussian moments.
#include "mixture/density/power/climb.h"

#include "data/anchors.h"
#include "mixture/density/elliptical/missing.h"
#include "numeric/linalg.h"
#include <math.h>
#include <string.h>

// Stronger powers are seldom of use, and turn a column into little but its extreme values.
static const double MOST_POWER = 3;

// The quadratic model holds while a step changes the log slope across a column by about this much.
static const double MOST_BEND = 0.5;

// The other terms' steps mend some of the same misfit, so whole steps together overshoot. Of the
// shares from a quarter to all, this one took the fewest passes in grids of the bundled data.
static const double STEP_SHARE = 0.5;

// A factor model's powers step jointly up to this many columns, and beyond it each on its own.
enum { MOST_JOINT_COLUMNS = 40 };

// Each solution but the last may pin more powers to their bounds.
enum { MOST_SOLUTIONS = 4 };

// The term's cache: how each component's rows move with the power, for each column.
typedef struct {
  bool is_estimated, has_free_scales;
  double *variances; // the component's own
  double *levels;    // log u at the mean, which is the rate of the log slope there
  double *bends;     // the second derivative of the rows' rate, in their transformed value
  double *shifts;    // the rate at which the path moves the mean
  double *stretches; // and the log deviation: the level, or 0 if the model ties the deviations
} Path;

typedef struct {
  bool is_joint;
  double *slopes, *least, *most, *steps;
  double *curvature, *system;     // whole, or only the diagonal
  double *covariance, *precision; // of one component of a low rank, if the step is joint
  bool *is_pinned;
} Newton;

static Ellipsoids components_of(const TermPoint *point) {
  const TermPoint *next = next_point(point);
  return ellipsoids_in(&next->term, next->parameters, next->weights);
}

void *power_new_cache(Arena *arena, const Term *term, const Rows *rows) {
  (void)rows;
  size_t size = (size_t)term->components * term->columns;
  Path *path = arena_alloc(arena, 1, sizeof *path);
  if (!path) return NULL;
  path->variances = arena_doubles(arena, size);
  path->levels = arena_doubles(arena, size);
  path->bends = arena_doubles(arena, size);
  path->shifts = arena_doubles(arena, size);
  path->stretches = arena_doubles(arena, size);
  return path;
}

// Below this |power log u| the rate's quotient loses its digits, and its limit will do.
static const double NEARLY_LOGARITHM = 1e-4;

// A mean may stray to where the curve has no inverse. Any path will do there.
static const double LEAST_POWERED = 1e-3;

// (u^power - 1) / power, at a mean.
static double rise_to(const Curve *curve, double mean) {
  double rise = (mean - curve->pivot) / curve_reach(curve);
  bool has_strayed = 1 + curve->power * rise < LEAST_POWERED;
  return has_strayed ? (LEAST_POWERED - 1) / curve->power : rise;
}

// The level arrives as the log of u^power.
static void trace_path(Path *path, size_t at, const Curve *curve, double mean) {
  double reach = curve_reach(curve), power = curve->power, rise = rise_to(curve, mean);
  double powered = 1 + power * rise, variance = path->variances[at];
  bool is_logarithm = fabs(power * rise) < NEARLY_LOGARITHM;
  double level = is_logarithm ? rise * (1 - power * rise / 2) : path->levels[at] / power;
  double rate = is_logarithm ? level * level / 2 : (level * powered - rise) / power;
  double width = fabs(power / reach) * sqrt(variance);
  path->levels[at] = level;
  path->bends[at] = 1 / (reach * (width > powered ? width : powered));
  path->shifts[at] = reach * rate + path->bends[at] * variance / 2;
  path->stretches[at] = path->has_free_scales ? level : 0;
}

bool power_prepare(TermPoint *point, double *log_constants) {
  (void)log_constants;
  Path *path = point->cache;
  if (!path->is_estimated) return true;
  Ellipsoids all = components_of(point);
  for (int g = 0; g < all.groups; g++) {
    const double *mean = ellipsoid_mean(&all, g);
    size_t first = (size_t)g * all.columns;
    for (int j = 0; j < all.columns; j++) {
      Curve curve = curve_in(&point->term, point->parameters, j);
      path->variances[first + j] = ellipsoid_entry(&all, g, j, j);
      path->levels[first + j] = 1 + curve.power * rise_to(&curve, mean[j]);
    }
    kernels()->logarithms(all.columns, path->levels + first, path->levels + first);
    for (int j = 0; j < all.columns; j++) {
      Curve curve = curve_in(&point->term, point->parameters, j);
      trace_path(path, first + j, &curve, mean[j]);
    }
  }
  return true;
}

// The log-likelihood's slope along each power's path, but for the stretch of the determinants.
size_t power_count_statistics(const Term *term, const Rows *rows) {
  (void)rows;
  return term->columns;
}

// The posterior, which a t component discounts for remote rows.
static const double *weigh_rows(const TermPoint *next, const Batch *batch,
                                const Residuals *residuals, int group, double *weights) {
  size_t own = tile_offset(group);
  if (!residuals->log_terms) return batch->posterior + own;
  kernels()->t_weights(batch->tile.rows, next->parameters[group], batch->dimensions,
                       residuals->distances + own, residuals->log_terms + own,
                       batch->posterior + own, weights, &(TailSums){0});
  return weights;
}

static void add_component(const TermPoint *point, const Batch *batch, const BentBatch *bent,
                          int group, double *sums) {
  const Term *term = &next_point(point)->term;
  const Residuals *residuals = next_scratch(batch, bent);
  const Precision *own = precision_of(next_point(point), group);
  const Path *path = point->cache;
  _Alignas(64) double weights[TILE_ROWS];
  Pull pull = {.mean = own->mean,
               .matrix = term->is_dense ? own->whole : own->projector,
               .inverse_noise = own->inverse_noise,
               .rank = term->rank,
               .scores = scores_of(residuals, term, group),
               .weights = weigh_rows(next_point(point), batch, residuals, group, weights),
               .rates = bent->current->rates,
               .shifts = path->shifts + (size_t)group * term->columns,
               .stretches = path->stretches + (size_t)group * term->columns};
  kernels()->add_pull(missing_completed_tile(next_point(point), batch, residuals, group), &pull,
                      sums);
  for (int gap = 0; gap < batch->gaps.depth; gap++)
    for (int i = batch->gap_starts[gap]; i < batch->count; i++) {
      int j = batch_gap_column(batch, i, gap);
      sums[j] += batch->posterior[tile_offset(group) + i] * pull.stretches[j];
    }
}

void power_add_statistics(const TermPoint *point, Batch *batch, void *scratch, double *sums) {
  const BentBatch *bent = scratch;
  int rows = batch->tile.rows;
  _Alignas(64) double weights[TILE_ROWS];
  kernels()->fill(rows, 0, weights);
  for (int g = 0; g < point->term.components; g++) {
    add_component(point, batch, bent, g, sums);
    kernels()->add_column(rows, batch->posterior + tile_offset(g), weights);
  }
  for (int j = 0; j < point->term.columns; j++)
    sums[j] += kernels()->dot(rows, weights, bent->current->logs + tile_offset(j));
}

void power_open(Arena *arena, const Term *term, Estimator *estimator) {
  const Model *model = estimator->model;
  size_t p = term->columns;
  Newton *newton = arena_alloc(arena, 1, sizeof *newton);
  if (!newton) return;
  newton->is_joint = model_is_dense(model) || (model->factors && p <= MOST_JOINT_COLUMNS);
  newton->slopes = arena_doubles(arena, p);
  newton->least = arena_doubles(arena, p);
  newton->most = arena_doubles(arena, p);
  newton->steps = arena_doubles(arena, p);
  newton->curvature = arena_doubles(arena, newton->is_joint ? p * p : p);
  newton->system = arena_doubles(arena, newton->is_joint ? p * p : 0);
  newton->covariance = arena_doubles(arena, newton->is_joint && model->factors ? p * p : 0);
  newton->precision = arena_doubles(arena, newton->is_joint && model->factors ? p * p : 0);
  newton->is_pinned = arena_alloc(arena, p, sizeof(bool));
  estimator->state = newton;
  estimator->memory_size = 1;
}

// The memory counts setbacks: a safe step follows each venture that failed.
void power_update(const Estimator *estimator, const TermPoint *from, Step step, TermPoint *to) {
  (void)estimator;
  double setbacks = from->memory[0];
  if (step.kind == STEP_BOLD) setbacks = fmax(setbacks - 1, 0);
  if (step.kind != STEP_BOLD && (step.cycle == CYCLE_WHOLE || step.cycle == CYCLE_FIRST))
    setbacks++;
  to->memory[0] = setbacks;
}

static double precision_entry(const Ellipsoids *all, const Precision *own, int j, int k) {
  size_t p = all->columns;
  if (j == k) return own->diagonal[j];
  if (all->is_dense) return own->whole[j * p + k];
  double sum = 0;
  for (size_t at = 0; at < all->rank * p; at += p)
    sum -= own->projector[at + j] * own->projector[at + k];
  return sum;
}

// For each row of a component: what bending costs, and what the stretch that is not carried does.
// The entries are those of the two columns whose places in the path are a and b.
static inline double row_curvature(const Path *path, size_t a, size_t b, double covariance,
                                   double precision) {
  double product = precision * covariance;
  double bending = path->bends[a] * path->bends[b] * covariance * (product / 2 + (a == b));
  if (path->has_free_scales) return bending;
  return bending + path->levels[a] * path->levels[b] * (product + (a == b));
}

// Off the diagonal, a low rank's covariance is loadings' loadings, and its precision is
// -projector' projector.
static void add_cross_curvature(const Path *path, const Ellipsoids *all, const Precision *own,
                                int group, double count, Newton *newton) {
  const double *covariance = ellipsoid_covariance(all, group), *precision = own->whole;
  int p = all->columns;
  if (all->rank) {
    const double *loadings = ellipsoid_loadings(all, group);
    kernels()->multiply(p, all->rank, p, transposed(loadings, p), loadings, newton->covariance);
    kernels()->multiply(p, all->rank, p, transposed(own->projector, p), own->projector,
                        newton->precision);
    covariance = newton->covariance;
    precision = newton->precision;
  }
  double sign = all->rank ? -1 : 1;
  size_t first = (size_t)group * p;
  for (size_t j = 0; j < (size_t)p; j++)
    for (size_t k = 0; k < j; k++)
      newton->curvature[j * p + k] +=
          count * row_curvature(path, first + j, first + k, covariance[j * p + k],
                                sign * precision[j * p + k]);
}

static void model_objective(const TermPoint *from, Newton *newton) {
  const Path *path = from->cache;
  Ellipsoids all = components_of(from);
  size_t p = all.columns;
  memcpy(newton->slopes, from->statistics, p * sizeof(double));
  memset(newton->curvature, 0, (newton->is_joint ? p * p : p) * sizeof(double));
  for (int g = 0; g < all.groups; g++) {
    double count = from->tallies[g].count;
    const Precision *own = precision_of(next_point(from), g);
    for (size_t j = 0, at = g * p; j < p; j++, at++) {
      newton->slopes[j] -= count * path->stretches[at];
      newton->curvature[newton->is_joint ? j * p + j : j] +=
          count * row_curvature(path, at, at, path->variances[at], own->diagonal[j]);
    }
    if (newton->is_joint) add_cross_curvature(path, &all, own, g, count, newton);
  }
}

// The precision times the mean, in one column.
static double pull_to_origin(const Ellipsoids *all, const Precision *own, int column) {
  double force = 0;
  for (int k = 0; k < all->columns; k++)
    force += precision_entry(all, own, column, k) * own->mean[k];
  return force;
}

// The path also moves the components against their prior.
static void model_prior(const Estimator *estimator, const TermPoint *from, Newton *newton) {
  const ConjugatePrior *prior = estimator->model->prior;
  const Path *path = from->cache;
  Ellipsoids all = components_of(from);
  size_t p = all.columns;
  for (size_t at = 0; at < all.groups * p; at++) {
    size_t j = at % p;
    const Precision *own = precision_of(next_point(from), (int)(at / p));
    double misfit = own->diagonal[j] * prior->variance[estimator->problem->column_order[j]];
    double stretch = path->stretches[at], move = path->shifts[at] - stretch * own->mean[j];
    double force = prior->shrinkage > 0 ? pull_to_origin(&all, own, (int)j) : 0;
    newton->slopes[j] += prior->rows * stretch * (misfit - 1) - prior->shrinkage * force * move;
    newton->curvature[newton->is_joint ? j * p + j : j] +=
        2 * prior->rows * stretch * stretch * misfit +
        prior->shrinkage * own->diagonal[j] * move * move;
  }
}

// Solves for the steps that are not pinned, given those that are.
static void solve_jointly(Newton *newton, size_t p) {
  double *solved = newton->steps;
  const bool *is_pinned = newton->is_pinned;
  for (size_t j = 0; j < p; j++) solved[j] = is_pinned[j] ? newton->steps[j] : newton->slopes[j];
  for (size_t j = 0; j < p; j++)
    for (size_t k = 0; k <= j; k++) {
      double entry = newton->curvature[j * p + k];
      newton->system[j * p + k] = is_pinned[j] || is_pinned[k] ? j == k : entry;
      if (is_pinned[k] && !is_pinned[j]) solved[j] -= entry * newton->steps[k];
      if (is_pinned[j] && !is_pinned[k]) solved[k] -= entry * newton->steps[j];
    }
  if (cholesky((int)p, newton->system))
    cholesky_solve((int)p, newton->system, solved);
  else
    memset(solved, 0, p * sizeof *solved);
}

// Keeps the steps within their bounds, and returns whether that pinned any more.
static bool pin_steps(Newton *newton, size_t p) {
  bool has_pinned = false;
  for (size_t j = 0; j < p; j++) {
    double bounded = fmin(fmax(newton->steps[j], newton->least[j]), newton->most[j]);
    if (bounded == newton->steps[j]) continue;
    newton->steps[j] = bounded;
    newton->is_pinned[j] = true;
    has_pinned = true;
  }
  return has_pinned;
}

static void find_steps(const Estimator *estimator, const TermPoint *from, Newton *newton) {
  size_t p = from->term.columns;
  for (size_t j = 0; j < p; j++) {
    double longest = MOST_BEND / estimator->problem->anchors[j].spread;
    if (is_power_held(estimator->model, estimator->problem->column_order[j])) longest = 0;
    newton->least[j] = fmax(-MOST_POWER - from->parameters[j], -longest);
    newton->most[j] = fmin(MOST_POWER - from->parameters[j], longest);
    newton->is_pinned[j] = (newton->slopes[j] > 0 ? newton->most[j] : newton->least[j]) == 0;
    newton->steps[j] = newton->is_joint ? 0 : newton->slopes[j] / newton->curvature[j];
  }
  for (int i = 0; i < MOST_SOLUTIONS; i++) {
    if (newton->is_joint) solve_jointly(newton, p);
    if (!pin_steps(newton, p)) break;
  }
}

// Of the coordinates: a factor model's are log noise and loadings, and others' are covariances.
static void stretch_column(const Ellipsoids *all, int group, size_t column, double log_stretch) {
  double *own = ellipsoid_covariance(all, group), stretch = exp(log_stretch);
  size_t p = all->columns;
  if (all->rank) {
    own[column] += 2 * log_stretch;
    for (int k = 1; k <= all->rank; k++) own[k * p + column] *= stretch;
  } else if (all->is_dense) {
    for (size_t k = 0; k < p; k++) {
      own[column * p + k] *= stretch;
      own[k * p + column] *= stretch;
    }
  } else {
    own[column] *= stretch * stretch;
  }
}

// A mean's move to the second order, as a narrow component would be left behind by the first.
static void carry_components(const TermPoint *from, int column, double step, TermPoint *to) {
  const Path *path = from->cache;
  const TermPoint *next = next_point(to);
  Ellipsoids all = ellipsoids_in(&next->term, next->coordinates, NULL);
  for (int g = 0; g < all.groups; g++) {
    size_t at = (size_t)g * all.columns + column;
    all.means[at] += step * path->shifts[at] * (1 + step * path->levels[at] / 3);
    if (path->has_free_scales) stretch_column(&all, g, column, step * path->levels[at]);
  }
}

// One setback may be an extrapolation's. Each further one cuts the step to a quarter.
// docs/methods.md: Power transformations.
void power_venture(const Estimator *estimator, const TermPoint *from, TermPoint *to) {
  Newton *newton = estimator->state;
  double trust = STEP_SHARE * exp2(-2 * to->memory[0]);
  model_objective(from, newton);
  if (estimator->model->prior) model_prior(estimator, from, newton);
  find_steps(estimator, from, newton);
  for (int j = 0; j < to->term.columns; j++) {
    to->coordinates[j] += trust * newton->steps[j];
    carry_components(from, j, trust * newton->steps[j], to);
  }
}

// Whether any column of any component can be stretched alone, within the model.
static bool has_free_scales(const Model *model) {
  Level own = model->groups == 1 ? LEVEL_SHARED : LEVEL_FREE;
  bool has_shape = model->shape == own || model->blocks->numbers == 1;
  bool has_axes = model->orientation == own || model->orientation == LEVEL_NONE;
  return model->volume == own && has_shape && has_axes && !model->borrowers;
}

FitStatus power_realize(const Estimator *estimator, const TermPoint *previous, StepKind kind,
                        TermPoint *point) {
  (void)previous, (void)kind;
  Path *path = point->cache;
  path->is_estimated = true;
  path->has_free_scales = has_free_scales(estimator->model);
  for (int j = 0; j < point->term.columns; j++)
    point->coordinates[j] = fmin(fmax(point->coordinates[j], -MOST_POWER), MOST_POWER);
  memcpy(point->parameters, point->coordinates, point->term.size * sizeof(double));
  return FIT_SOUND;
}
