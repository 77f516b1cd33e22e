// Factor-analytic covariances (McLachlan, Bean and Ben-Tovim Jones 2007; McNicholas and Murphy
// 2010).
//
// The step reads the scatter only through its diagonal and its projection on the factors, so it
// costs O(p q^2) a group and forms no p x p matrix. The coordinates are log noise and loadings.
#include "mixture/covariance/heywood.h"
#include "mixture/covariance/scales.h"
#include "mixture/covariance/structure.h"
#include "mixture/model/held.h"
#include "numeric/linalg.h"
#include <math.h>
#include <string.h>

// Loadings that a warm start lacks are drawn this large beside its noise: too small to undo its
// fit.
static const double NEW_FACTOR_SIZE = 0.3;

// Rounds of scales_fit. A start must come to obey the constraints, and a step need only gain.
enum { STARTING_ROUNDS = 3, STEP_ROUNDS = 2 };

// Loadings are learned as by the power method, which can take this long to settle.
enum { OPENING_STEPS = 40 };

// A change of the log noise that is as large as a mean's move by its column's deviation.
static const double LOG_NOISE_UNIT = 2;

// Expectations over one group's rows r and their factors f.
typedef struct {
  size_t p, q, groups;
  double *cross;   // for each group, q x p: E f r'
  double *second;  // for each group, q x q: E f f'
  double *targets; // for each group: the residual variances
  double *fitted;
  double *systems; // aligned, for regress_columns
  double *work;    // (q + 2) x (p + 2 q) + groups
} Expectations;

static size_t memory_size(const Model *model, int columns) {
  (void)model, (void)columns;
  return 0;
}

static size_t systems_size(int rank) {
  return TILE_PADDING * (triangle_size(rank) + rank);
}

static size_t work_size(const Model *model, int columns) {
  size_t p = columns, q = model->factors;
  return systems_size(model->factors) + model->groups * (q * p + q * q + 2 * p + 1) +
         (q + 2) * (p + 2 * q);
}

static Expectations expectations_in(const Workspace *space, const Ellipsoids *all) {
  Expectations e = {
      .p = all->columns, .q = all->rank, .groups = all->groups, .systems = space->work};
  e.cross = e.systems + systems_size(all->rank);
  e.second = e.cross + e.groups * e.q * e.p;
  e.targets = e.second + e.groups * e.q * e.q;
  e.fitted = e.targets + e.groups * e.p;
  e.work = e.fitted + e.groups * e.p;
  return e;
}

static void set_log_noise(const Expectations *e, Ellipsoids *to) {
  for (size_t g = 0; g < e->groups; g++)
    kernels()->logarithms((int)e->p, e->fitted + g * e->p, ellipsoid_covariance(to, (int)g));
}

// Keeps the warm start's first loadings, and draws small ones for the factors that it lacks.
static void start(const Workspace *space, const Ellipsoids *from, Stream *stream, Ellipsoids *to) {
  Expectations e = expectations_in(space, to);
  size_t kept = (size_t)from->rank < e.q ? (size_t)from->rank : e.q;
  double *loadings = to->covariances + e.p;
  for (int g = 0; g < to->groups; g++) {
    bool is_own = g == 0 || space->model->orientation == LEVEL_FREE;
    double *noise = e.targets + g * e.p, *own = ellipsoid_loadings(to, g);
    memcpy(own, is_own ? ellipsoid_loadings(from, g) : loadings,
           (is_own ? kept : e.q) * e.p * sizeof *own);
    for (int j = 0; j < to->columns; j++) {
      noise[j] = kept ? ellipsoid_covariance(from, g)[j] : ellipsoid_entry(from, g, j, j);
      double size = kept ? NEW_FACTOR_SIZE * sqrt(noise[j] / (double)e.p) : sqrt(noise[j]);
      if (!is_own) continue;
      for (size_t k = kept; k < e.q; k++) own[k * e.p + j] = size * stream_normal(stream);
    }
  }
  memcpy(e.fitted, e.targets, e.groups * e.p * sizeof(double));
  scales_fit(space->model, (int)e.p, to->weights, e.targets, STARTING_ROUNDS, e.fitted, e.work);
  set_log_noise(&e, to);
}

// The projected scatter, Y.
static const double *projection_of(const CovariancePoint *from, int group) {
  return ellipsoid_loadings(&from->scatters, group);
}

// The second moments of the whitened factors: I + projector Y'.
static void find_inner(const Expectations *e, const CovariancePoint *from, int group,
                       double *inner) {
  kernels()->row_products((int)e->q, (int)e->p, from->precisions[group].projector,
                          projection_of(from, group), inner);
  for (size_t k = 0; k < e->q; k++) inner[k * e->q + k] += 1;
}

// With R the inverse root: E f r' = R'Y, and E f f' = R' inner R.
// docs/methods.md: Factor-analytic covariances.
static void expect_factors(const Expectations *e, const CovariancePoint *from, int group) {
  const Kernels *kernel = kernels();
  const double *inverse_root = from->precisions[group].inverse_root;
  int p = (int)e->p, q = (int)e->q;
  double *inner = e->work, *half = inner + e->q * e->q;
  Strided root = transposed(inverse_root, q);
  find_inner(e, from, group, inner);
  kernel->multiply(q, q, p, root, projection_of(from, group), e->cross + group * e->q * e->p);
  kernel->multiply(q, q, q, by_rows(inner, q), inverse_root, half);
  kernel->multiply(q, q, q, root, half, e->second + group * e->q * e->q);
}

// The loadings of groups first .. first + count - 1, which each column weighs by their precision.
// docs/methods.md: Factor-analytic covariances.
static void fit_loadings(const Expectations *e, const CovariancePoint *from, int first, int count,
                         Ellipsoids *to) {
  size_t p = e->p, q = e->q;
  double *weights = e->fitted, *loadings = ellipsoid_loadings(to, first);
  for (int g = 0; g < count; g++) {
    double rows = from->tallies[first + g].count;
    for (size_t j = 0; j < p; j++)
      weights[g * p + j] = rows * from->precisions[first + g].inverse_noise[j];
  }
  Regressions all = {.columns = (int)p,
                     .rank = (int)q,
                     .groups = count,
                     .weights = weights,
                     .second = e->second + first * q * q,
                     .cross = e->cross + first * q * p};
  kernels()->regress_columns(&all, loadings, e->systems);
  for (int g = first + 1; g < first + count; g++)
    memcpy(ellipsoid_loadings(to, g), loadings, q * p * sizeof *loadings);
}

// Takes what the factors explain, which `targets` arrives with, from the scatter's diagonal.
static void leave_residuals(const Expectations *e, const CovariancePoint *from, int group) {
  const double *squares = ellipsoid_covariance(&from->scatters, group);
  double *targets = e->targets + group * e->p;
  for (size_t j = 0; j < e->p; j++) {
    double residual = squares[j] - targets[j];
    targets[j] = residual > 0 ? residual : 0;
  }
}

// docs/methods.md: Factor-analytic covariances.
static void find_residuals(const Expectations *e, const CovariancePoint *from, const Ellipsoids *to,
                           int group) {
  int p = (int)e->p, q = (int)e->q;
  const double *loadings = ellipsoid_loadings(to, group), *cross = e->cross + group * e->q * e->p;
  double *terms = e->work;
  kernels()->multiply(q, q, p, by_rows(e->second + group * e->q * e->q, q), loadings, terms);
  for (size_t i = 0; i < e->q * e->p; i++) terms[i] = 2 * cross[i] - terms[i];
  kernels()->column_products(q, p, loadings, terms, e->targets + group * e->p);
  leave_residuals(e, from, group);
}

// Noise in proportion to the columns' variances leads the loadings to the principal components.
static void even_out(const Expectations *e, const double *variance) {
  for (double *targets = e->targets; targets < e->targets + e->groups * e->p; targets += e->p) {
    double ratios = 0;
    for (size_t j = 0; j < e->p; j++) ratios += targets[j] / variance[j];
    for (size_t j = 0; j < e->p; j++) targets[j] = ratios / (double)e->p * variance[j];
  }
}

// Parameter expansion (Liu, Rubin and Wu 1998): estimates the factors' covariance too, and folds it
// into the loadings. Without it, a column with little noise freezes its loadings.
// docs/methods.md: Factor-analytic covariances.
static void expand_loadings(const Expectations *e, int first, int count, Ellipsoids *to) {
  int p = (int)e->p, q = (int)e->q;
  double *root = e->work, *expanded = root + e->q * e->q, one = 1;
  kernels()->multiply(1, count, q * q, by_rows(count > 1 ? to->weights : &one, 0),
                      e->second + first * e->q * e->q, root);
  cholesky(q, root);
  triangle_clear_above(q, root);
  kernels()->multiply(q, q, p, transposed(root, q), ellipsoid_loadings(to, first), expanded);
  for (int g = first; g < first + count; g++)
    memcpy(ellipsoid_loadings(to, g), expanded, e->q * e->p * sizeof *expanded);
}

static void regress_on_factors(const Workspace *space, const Expectations *e,
                               const CovariancePoint *from, StepKind kind, Ellipsoids *to) {
  int count = space->model->orientation == LEVEL_SHARED ? to->groups : 1;
  for (int g = 0; g < to->groups; g++) expect_factors(e, from, g);
  for (int g = 0; g < to->groups; g += count) fit_loadings(e, from, g, count, to);
  // The noise is fitted about held loadings.
  const double *held = space->held.covariances;
  held_copy(held, to->groups * ellipsoid_size(to), held, to->covariances);
  for (int g = 0; g < to->groups; g++) find_residuals(e, from, to, g);
  if (kind == STEP_TEXTBOOK) return;
  for (int g = 0; g < to->groups; g += count) expand_loadings(e, g, count, to);
}

static void reverse(size_t count, double *values) {
  for (size_t i = 0; i < count / 2; i++) {
    double first = values[i];
    values[i] = values[count - 1 - i];
    values[count - 1 - i] = first;
  }
}

// For a group's own loadings, regression and expansion come to U^-1 Y, where inner = U U'. With U
// upper triangular, the factors do not turn at a fixed point.
// docs/methods.md: Factor-analytic covariances.
static void fit_own_loadings(const Expectations *e, const CovariancePoint *from, int group,
                             Ellipsoids *to) {
  int p = (int)e->p, q = (int)e->q;
  double *inner = e->second + group * e->q * e->q, *loadings = ellipsoid_loadings(to, group);
  find_inner(e, from, group, inner);
  reverse(e->q * e->q, inner);
  kernels()->whiten(q, inner);
  reverse(e->q * e->q, inner);
  kernels()->multiply(q, q, p, by_rows(inner, q), projection_of(from, group), loadings);
  kernels()->column_products(q, p, loadings, loadings, e->targets + group * e->p);
  leave_residuals(e, from, group);
}

static void update(const Workspace *space, const CovariancePoint *from, StepKind kind,
                   Ellipsoids *to) {
  const Model *model = space->model;
  Expectations e = expectations_in(space, to);
  bool are_own = model->orientation == LEVEL_FREE || model->groups == 1;
  if (are_own && kind != STEP_TEXTBOOK && !space->held.covariances)
    for (int g = 0; g < model->groups; g++) fit_own_loadings(&e, from, g, to);
  else
    regress_on_factors(space, &e, from, kind, to);
  if (kind == STEP_FIRST && model->shape != LEVEL_NONE) even_out(&e, space->problem->variance);
  for (size_t g = 0; g < e.groups; g++)
    memcpy(e.fitted + g * e.p, from->precisions[g].noise, e.p * sizeof(double));
  scales_fit(model, (int)e.p, to->weights, e.targets, STEP_ROUNDS, e.fitted, e.work);
  set_log_noise(&e, to);
  if (kind == STEP_BOLD) heywood_stretch(space, from, to);
}

static void realize(const Workspace *space, const CovariancePoint *previous, StepKind kind,
                    CovariancePoint *point) {
  if (kind == STEP_BOLD) heywood_bound(space, previous, &point->coordinates);
  int p = point->parameters.columns;
  for (int g = 0; g < space->model->groups; g++) {
    kernels()->exponentials(p, ellipsoid_covariance(&point->coordinates, g),
                            ellipsoid_covariance(&point->parameters, g));
    memcpy(ellipsoid_loadings(&point->parameters, g), ellipsoid_loadings(&point->coordinates, g),
           (size_t)point->parameters.rank * p * sizeof(double));
  }
}

static void find_units(const Workspace *space, int columns, double *units) {
  for (int j = 0; j < columns; j++) *units++ = LOG_NOISE_UNIT;
  for (int k = 0; k < space->model->factors; k++)
    for (int j = 0; j < columns; j++) *units++ = sqrt(space->problem->variance[j]);
}

const Structure factor_structure = {
    .memory_size = memory_size,
    .work_size = work_size,
    .start = start,
    .update = update,
    .realize = realize,
    .find_units = find_units,
    .opening_steps = OPENING_STEPS,
    .has_second_cycle = true,
};
