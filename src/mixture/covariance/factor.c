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
  double *work; // (q + 2) x (p + 2 q) + groups
} Expectations;

static size_t memory_size(const Model *model, int columns) {
  (void)model, (void)columns;
  return 0;
}

static size_t work_size(const Model *model, int columns) {
  size_t p = columns, q = model->factors;
  return model->groups * (q * p + q * q + 2 * p + 1) + (q + 2) * (p + 2 * q);
}

static Expectations expectations_in(const Workspace *space, const Ellipsoids *all) {
  Expectations e = {.p = all->columns, .q = all->rank, .groups = all->groups, .cross = space->work};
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

// With Y the projected scatter and R the inverse root: E f r' = R'Y, E f f' = R'(I + projector
// Y')R.
// docs/methods.md: Factor-analytic covariances.
static void expect_factors(const Expectations *e, const CovariancePoint *from, int group) {
  const Kernels *kernel = kernels();
  const Precision *c = &from->precisions[group];
  const double *projection = ellipsoid_covariance(&from->scatters, group) + e->p;
  int p = (int)e->p, q = (int)e->q;
  double *inner = e->work, *half = inner + e->q * e->q;
  Strided root = transposed(c->inverse_root, q);
  kernel->multiply(q, q, p, root, projection, e->cross + group * e->q * e->p);
  kernel->row_products(q, p, c->projector, projection, inner);
  for (int k = 0; k < q; k++) inner[k * q + k] += 1;
  kernel->multiply(q, q, q, by_rows(inner, q), c->inverse_root, half);
  kernel->multiply(q, q, q, root, half, e->second + group * e->q * e->q);
}

// The regression of the rows on the factors: loadings = second^-1 cross. Spoils `second`.
static void regress(int p, int q, double *second, const double *cross, double *loadings,
                    double *work) {
  kernels()->whiten(q, second);
  kernels()->multiply(q, q, p, by_rows(second, q), cross, work);
  kernels()->multiply(q, q, p, transposed(second, q), work, loadings);
}

// Shared loadings weigh each group by its precision. Columns first .. first + count - 1 have
// proportional noise, and so one system of equations.
// docs/methods.md: Factor-analytic covariances.
static void regress_pooled(const Expectations *e, const CovariancePoint *from, size_t first,
                           size_t count, double *loadings) {
  size_t p = e->p, q = e->q;
  double *second = e->work, *cross = second + q * q, *pulls = cross + q * count;
  for (size_t g = 0; g < e->groups; g++)
    pulls[g] = from->tallies[g].count * from->precisions[g].inverse_noise[first];
  kernels()->multiply(1, (int)e->groups, (int)(q * q), by_rows(pulls, 0), e->second, second);
  memset(cross, 0, q * count * sizeof *cross);
  for (size_t g = 0; g < e->groups; g++)
    for (size_t k = 0; k < q; k++)
      for (size_t j = 0; j < count; j++)
        cross[k * count + j] += pulls[g] * e->cross[(g * q + k) * p + first + j];
  if (count == p) {
    regress((int)p, (int)q, second, cross, loadings, loadings + (q + 1) * p);
    return;
  }
  cholesky((int)q, second);
  cholesky_solve((int)q, second, cross);
  for (size_t k = 0; k < q; k++) loadings[k * p + first] = cross[k];
}

// docs/methods.md: Factor-analytic covariances.
static void fit_loadings(const Model *model, const Expectations *e, const CovariancePoint *from,
                         Ellipsoids *to) {
  size_t p = e->p, q = e->q;
  if (model->orientation == LEVEL_SHARED && e->groups > 1) {
    size_t count = model->shape == LEVEL_FREE ? 1 : p;
    for (size_t j = 0; j < p; j += count) regress_pooled(e, from, j, count, to->covariances + p);
    for (int g = 1; g < model->groups; g++)
      memcpy(ellipsoid_loadings(to, g), to->covariances + p, q * p * sizeof(double));
    return;
  }
  for (int g = 0; g < model->groups; g++) {
    memcpy(e->work, e->second + g * q * q, q * q * sizeof(double));
    regress((int)p, (int)q, e->work, e->cross + g * q * p, ellipsoid_loadings(to, g),
            e->work + q * q);
  }
}

// docs/methods.md: Factor-analytic covariances.
static void find_residuals(const Expectations *e, const CovariancePoint *from, const Ellipsoids *to,
                           int group) {
  size_t p = e->p, q = e->q;
  const double *loadings = ellipsoid_loadings(to, group), *cross = e->cross + group * q * p;
  double *targets = e->targets + group * p, *explained = e->work;
  memcpy(targets, ellipsoid_covariance(&from->scatters, group), p * sizeof *targets);
  memcpy(e->fitted + group * p, from->precisions[group].noise, p * sizeof *targets);
  kernels()->multiply((int)q, (int)q, (int)p, by_rows(e->second + group * q * q, (int)q), loadings,
                      explained);
  for (size_t k = 0; k < q * p; k += p)
    for (size_t j = 0; j < p; j++)
      targets[j] += loadings[k + j] * (explained[k + j] - 2 * cross[k + j]);
  for (size_t j = 0; j < p; j++) targets[j] = targets[j] > 0 ? targets[j] : 0;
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
static void expand_loadings(const Model *model, const Expectations *e, Ellipsoids *to) {
  int p = (int)e->p, q = (int)e->q;
  double *root = e->work, *plain = root + e->q * e->q;
  for (int g = 0; g < model->groups; g++) {
    if (model->orientation == LEVEL_FREE) {
      memcpy(root, e->second + g * e->q * e->q, e->q * e->q * sizeof *root);
    } else if (g == 0) {
      kernels()->multiply(1, model->groups, q * q, by_rows(to->weights, 0), e->second, root);
    }
    if (model->orientation == LEVEL_FREE || g == 0) cholesky(q, root);
    triangle_clear_above(q, root);
    memcpy(plain, ellipsoid_loadings(to, g), e->q * e->p * sizeof *plain);
    kernels()->multiply(q, q, p, transposed(root, q), plain, ellipsoid_loadings(to, g));
  }
}

static void update(const Workspace *space, const CovariancePoint *from, StepKind kind,
                   Ellipsoids *to) {
  const Model *model = space->model;
  Expectations e = expectations_in(space, to);
  for (int g = 0; g < model->groups; g++) expect_factors(&e, from, g);
  fit_loadings(model, &e, from, to);
  // The noise is fitted about held loadings.
  const double *held = space->held.covariances;
  held_copy(held, to->groups * ellipsoid_size(to), held, to->covariances);
  for (int g = 0; g < model->groups; g++) find_residuals(&e, from, to, g);
  if (kind == STEP_FIRST && model->shape != LEVEL_NONE) even_out(&e, space->problem->variance);
  scales_fit(model, (int)e.p, to->weights, e.targets, STEP_ROUNDS, e.fitted, e.work);
  set_log_noise(&e, to);
  if (kind != STEP_TEXTBOOK) expand_loadings(model, &e, to);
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
