// Eigen-decomposed covariances (Banfield and Raftery 1993; Celeux and Govaert 1995).
//
// The coordinates are the groups' unconstrained scatter matrices, and realizing them is the
// constrained M-step. The memory holds the last variances along the axes, and then the axes.
#include "mixture/covariance/scales.h"
#include "mixture/covariance/structure.h"
#include "numeric/linalg.h"
#include <math.h>
#include <string.h>

// Inner iterations of an M-step. Each gains, so a few from the last answer keep EM monotone.
enum { EXACT_ROUNDS = 200, FIRST_ROUNDS = 2, WARM_ROUNDS = 1 };

// A round of turning axes that gains less than this, for each row, has reached rounding error.
static const double SETTLED_AXES = 1e-11;

// What one call of realize works on.
typedef struct {
  const Model *model;
  size_t p, groups;
  const double *weights, *scatters;
  int rounds;
  bool is_cold;
  double *variances, *axes, *covariances, *work;
} Fitting;

// Only when shape and orientation differ in being shared must the axes be found.
static size_t axis_sets(const Model *model) {
  if (!model_is_dense(model) || model->orientation == model->shape) return 0;
  return model->orientation == LEVEL_FREE ? model->groups : 1;
}

static size_t memory_size(const Model *model, int columns) {
  return (model->groups + axis_sets(model) * columns) * columns;
}

static size_t work_size(const Model *model, int columns) {
  size_t p = columns, groups = model->groups;
  size_t matrices =
      (groups + axis_sets(model) + 1) * p * tile_padded(columns) + symmetric_eigen_work(columns);
  return (p + 1) * (groups + 1) + (model_is_dense(model) ? matrices : 0);
}

static void start(const Workspace *space, const Ellipsoids *from, Stream *stream, Ellipsoids *to) {
  (void)space, (void)stream;
  int p = to->columns;
  double *entry = to->covariances;
  for (int g = 0; g < to->groups; g++)
    for (int i = 0; i < p; i++)
      if (!to->is_dense)
        *entry++ = ellipsoid_entry(from, g, i, i);
      else
        for (int j = 0; j < p; j++) *entry++ = ellipsoid_entry(from, g, i, j);
}

static void update(const Workspace *space, const CovariancePoint *from, StepKind kind,
                   Ellipsoids *to) {
  (void)space, (void)kind;
  for (int g = 0; g < to->groups; g++)
    memcpy(ellipsoid_covariance(to, g), ellipsoid_covariance(&from->scatters, g),
           ellipsoid_size(to) * sizeof(double));
}

// docs/methods.md: Eigen-decomposed covariances.
static void fit_diagonals(const Fitting *f) {
  size_t size = f->groups * f->p;
  double *targets = f->work;
  for (size_t i = 0; i < size; i++) targets[i] = f->scatters[i] > 0 ? f->scatters[i] : 0;
  if (f->is_cold) memcpy(f->variances, targets, size * sizeof(double));
  scales_fit(f->model, (int)f->p, f->weights, targets, f->rounds + 1, f->variances, targets + size);
  memcpy(f->covariances, f->variances, size * sizeof(double));
}

static void scale_matrix(size_t p, double factor, const double *from, double *to) {
  for (size_t i = 0; i < p * p; i++) to[i] = factor * from[i];
}

// docs/methods.md: Eigen-decomposed covariances.
static void fit_own_matrices(const Fitting *f) {
  size_t square = f->p * f->p;
  if (f->model->volume == LEVEL_FREE) {
    memcpy(f->covariances, f->scatters, f->groups * square * sizeof(double));
    return;
  }
  double *volumes = f->variances, pooled = 0;
  for (size_t g = 0; g < f->groups; g++) {
    memcpy(f->work, f->scatters + g * square, square * sizeof(double));
    volumes[g] = exp(kernels()->whiten((int)f->p, f->work) / (double)f->p);
    pooled += f->weights[g] * volumes[g];
  }
  for (size_t g = 0; g < f->groups; g++)
    scale_matrix(f->p, pooled / volumes[g], f->scatters + g * square, f->covariances + g * square);
}

// The sum of weight / volume x scatter; `volumes` may be NULL.
static void pool(const Fitting *f, const double *volumes, double *pooled) {
  double *factors = f->work;
  for (size_t g = 0; g < f->groups; g++) factors[g] = f->weights[g] / (volumes ? volumes[g] : 1);
  kernels()->multiply(1, (int)f->groups, (int)(f->p * f->p), by_rows(factors, 0), f->scatters,
                      pooled);
}

// Returns the largest relative change.
static double refit_volumes(const Fitting *f, const double *pooled, double *volumes) {
  size_t square = f->p * f->p;
  double *whitener = f->work, *precision = whitener + square, change = 0;
  memcpy(whitener, pooled, square * sizeof(double));
  if (!isfinite(kernels()->whiten((int)f->p, whitener))) return 0;
  kernels()->whitener_gram((int)f->p, whitener, precision);
  for (size_t g = 0; g < f->groups; g++) {
    double volume = kernels()->dot((int)square, precision, f->scatters + g * square) / (double)f->p;
    change = fmax(change, fabs(volume / volumes[g] - 1));
    volumes[g] = volume;
  }
  return change;
}

// docs/methods.md: Eigen-decomposed covariances.
static void fit_one_matrix(const Fitting *f) {
  double *volumes = f->variances, *pooled = f->covariances;
  if (f->is_cold)
    for (size_t g = 0; g < f->groups; g++) volumes[g] = 1;
  for (int round = 0; round < f->rounds; round++) {
    pool(f, volumes, pooled);
    if (f->model->volume != LEVEL_FREE || !(refit_volumes(f, pooled, volumes) > SETTLED_VOLUMES))
      break;
  }
  for (size_t g = f->groups; g-- > 0;)
    scale_matrix(f->p, volumes[g], pooled, f->covariances + g * f->p * f->p);
}

static double *axes_of(const Fitting *f, size_t group) {
  return f->axes + (f->model->orientation == LEVEL_FREE ? group * f->p * f->p : 0);
}

// Eigenvectors: the exact answer for free axes, and a start for shared ones.
static void find_axes(const Fitting *f) {
  if (f->model->orientation == LEVEL_SHARED)
    pool(f, NULL, f->axes);
  else
    memcpy(f->axes, f->scatters, f->groups * f->p * f->p * sizeof(double));
  for (size_t set = 0; set < axis_sets(f->model); set++)
    if (!symmetric_eigen((int)f->p, axes_of(f, set), f->work, f->work + f->p)) f->axes[0] = NAN;
}

// Writes the variances along the axes, after a sweep if there are costs.
static void turn_axes(const Fitting *f, const double *costs, double *along) {
  size_t p = f->p;
  kernels()->rotate_axes((int)p, (int)axis_sets(f->model), (int)f->groups, costs, f->scatters,
                         f->axes, along, f->work);
  for (size_t i = 0; i < f->groups * p; i++) along[i] = along[i] > 0 ? along[i] : 0;
}

// docs/methods.md: Eigen-decomposed covariances.
static void fit_eigenvectors(const Fitting *f, double *along) {
  find_axes(f);
  turn_axes(f, NULL, along);
  if (f->is_cold) memcpy(f->variances, along, f->groups * f->p * sizeof(double));
  scales_fit(f->model, (int)f->p, f->weights, along, f->rounds + 1, f->variances, f->work);
}

// Alternates Jacobi sweeps, as in Flury and Gautschi (1986), with the variances along the axes.
// docs/methods.md: Eigen-decomposed covariances.
static void sweep_axes(const Fitting *f, double *along) {
  size_t p = f->p, size = f->groups * p;
  double *costs = along + size;
  for (int round = 0; round < f->rounds; round++) {
    for (size_t g = 0; g < f->groups; g++)
      for (size_t j = 0; j < p; j++) costs[g * p + j] = f->weights[g] / f->variances[g * p + j];
    double before = round ? kernels()->dot((int)size, costs, along) : INFINITY;
    turn_axes(f, costs, along);
    scales_fit(f->model, (int)p, f->weights, along, f->rounds + 1, f->variances, f->work);
    if (!(before - kernels()->dot((int)size, costs, along) > SETTLED_AXES)) break;
  }
}

static void fit_axes(const Fitting *f) {
  size_t p = f->p;
  int order = (int)p;
  bool is_exact = f->model->orientation == LEVEL_FREE && (f->is_cold || f->rounds == EXACT_ROUNDS);
  double *along = f->covariances; // free until the last step
  if (f->is_cold || is_exact) fit_eigenvectors(f, along);
  if (!is_exact) sweep_axes(f, along);
  for (size_t g = 0; g < f->groups; g++) {
    const double *axes = axes_of(f, g);
    for (size_t j = 0; j < p; j++)
      for (size_t k = 0; k < p; k++) f->work[j * p + k] = f->variances[g * p + j] * axes[j * p + k];
    kernels()->multiply(order, order, order, transposed(axes, order), f->work,
                        f->covariances + g * p * p);
  }
}

static void realize(const Workspace *space, const CovariancePoint *previous, StepKind kind,
                    CovariancePoint *point) {
  const Model *model = space->model;
  int p = point->parameters.columns;
  if (previous) memcpy(point->memory, previous->memory, memory_size(model, p) * sizeof(double));
  int inexact_rounds = previous ? WARM_ROUNDS : FIRST_ROUNDS;
  Fitting f = {
      .model = model,
      .p = p,
      .groups = model->groups,
      .weights = point->parameters.weights,
      .scatters = point->coordinates.covariances,
      .rounds = kind == STEP_TEXTBOOK ? EXACT_ROUNDS : inexact_rounds,
      .is_cold = !previous,
      .variances = point->memory,
      .axes = point->memory + (size_t)model->groups * p,
      .covariances = point->parameters.covariances,
      .work = space->work,
  };
  if (!model_is_dense(model))
    fit_diagonals(&f);
  else if (axis_sets(model))
    fit_axes(&f);
  else if (model->shape == LEVEL_FREE)
    fit_own_matrices(&f);
  else
    fit_one_matrix(&f);
}

// A covariance is stored twice, on both sides of the diagonal, so each copy counts half.
static void find_units(const Workspace *space, int columns, double *units) {
  const double *variance = space->problem->variance;
  for (int i = 0; i < columns; i++)
    if (!model_is_dense(space->model))
      *units++ = variance[i];
    else
      for (int j = 0; j < columns; j++) *units++ = 2 * sqrt(variance[i] * variance[j]);
}

const Structure eigen_structure = {
    .memory_size = memory_size,
    .work_size = work_size,
    .start = start,
    .update = update,
    .realize = realize,
    .find_units = find_units,
    .opening_steps = 1,
};
