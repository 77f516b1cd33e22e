// Factor-analytic covariances (McLachlan, Bean and Ben-Tovim Jones 2007; McNicholas and Murphy
// 2010).
//
// The step reads the scatter only through its diagonal and its projection on the factors, so it
// costs O(p q^2) a group and forms no p x p matrix. The coordinates are log noise and loadings.
#include "mixture/covariance/scales.h"
#include "mixture/covariance/structure.h"
#include "numeric/linalg.h"
#include <math.h>
#include <string.h>

// A column's noise share is the part of its conditional variance that is noise. Where the maximum
// has a share of 0 (a Heywood case), bold steps stop at this one: the likelihood is within about
// 1e-4 of its limit, and the distances still have ten digits.
static const double LEAST_SHARE = 1e-6;
// Below this share, noise that wants to grow is lifted in one step.
static const double HEYWOOD_SHARE = 1e-3;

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

static Expectations expectations_in(const Workspace *space, Form form) {
  Expectations e = {form.columns, form.rank, form.groups, .cross = space->work};
  e.second = e.cross + e.groups * e.q * e.p;
  e.targets = e.second + e.groups * e.q * e.q;
  e.fitted = e.targets + e.groups * e.p;
  e.work = e.fitted + e.groups * e.p;
  return e;
}

static void set_log_noise(const Expectations *e, Mixture *to) {
  for (size_t g = 0; g < e->groups; g++)
    kernels()->logarithms((int)e->p, e->fitted + g * e->p, mixture_spread(to, (int)g));
}

// Keeps the donor's first loadings, and draws small ones for the factors that it lacks.
static void adopt(const Workspace *space, const Mixture *donor, Stream *stream, Mixture *to) {
  Expectations e = expectations_in(space, to->form);
  size_t kept = (size_t)donor->form.rank < e.q ? (size_t)donor->form.rank : e.q;
  double *loadings = to->spreads + e.p;
  for (int g = 0; g < to->form.groups; g++) {
    bool is_own = g == 0 || space->model.orientation == LEVEL_FREE;
    double *noise = e.targets + g * e.p, *own = mixture_loadings(to, g);
    memcpy(own, is_own ? mixture_loadings(donor, g) : loadings,
           (is_own ? kept : e.q) * e.p * sizeof *own);
    for (int j = 0; j < to->form.columns; j++) {
      noise[j] = kept ? mixture_spread(donor, g)[j] : mixture_covariance(donor, g, j, j);
      double size = kept ? 0.3 * sqrt(noise[j] / (double)e.p) : sqrt(noise[j]);
      for (size_t k = kept; k < e.q && is_own; k++) own[k * e.p + j] = size * stream_normal(stream);
    }
  }
  memcpy(e.fitted, e.targets, e.groups * e.p * sizeof(double));
  scales_fit(&space->model, (int)e.p, to->weights, e.targets, 3, e.fitted, e.work);
  set_log_noise(&e, to);
}

// With Y the projected scatter and R the inverse root: E f r' = R'Y, E f f' = R'(I + projector
// Y')R.
static void expect_factors(const Expectations *e, const Point *from, int group) {
  const Kernels *kernel = kernels();
  const Component *c = &from->components.each[group];
  const double *projection = statistics_of(&from->statistics, group).moments + e->p;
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
static void regress_pooled(const Expectations *e, const Point *from, size_t first, size_t count,
                           double *loadings) {
  size_t p = e->p, q = e->q;
  double *second = e->work, *cross = second + q * q, *shares = cross + q * count;
  for (size_t g = 0; g < e->groups; g++)
    shares[g] =
        statistics_count(&from->statistics, (int)g) * from->components.each[g].inverse_noise[first];
  kernels()->multiply(1, (int)e->groups, (int)(q * q), by_rows(shares, 0), e->second, second);
  memset(cross, 0, q * count * sizeof *cross);
  for (size_t g = 0; g < e->groups; g++)
    for (size_t k = 0; k < q; k++)
      for (size_t j = 0; j < count; j++)
        cross[k * count + j] += shares[g] * e->cross[(g * q + k) * p + first + j];
  if (count == p) {
    regress((int)p, (int)q, second, cross, loadings, loadings + (q + 1) * p);
    return;
  }
  cholesky((int)q, second);
  cholesky_solve((int)q, second, cross);
  for (size_t k = 0; k < q; k++) loadings[k * p + first] = cross[k];
}

static void fit_loadings(const Model *model, const Expectations *e, const Point *from,
                         Mixture *to) {
  size_t p = e->p, q = e->q;
  if (model->orientation == LEVEL_SHARED && e->groups > 1) {
    size_t count = model->shape == LEVEL_FREE ? 1 : p;
    for (size_t j = 0; j < p; j += count) regress_pooled(e, from, j, count, to->spreads + p);
    for (int g = 1; g < model->groups; g++)
      memcpy(mixture_loadings(to, g), to->spreads + p, q * p * sizeof(double));
    return;
  }
  for (int g = 0; g < model->groups; g++) {
    memcpy(e->work, e->second + g * q * q, q * q * sizeof(double));
    regress((int)p, (int)q, e->work, e->cross + g * q * p, mixture_loadings(to, g),
            e->work + q * q);
  }
}

static void find_residuals(const Expectations *e, const Point *from, const Mixture *to, int group) {
  size_t p = e->p, q = e->q;
  const double *loadings = mixture_loadings(to, group), *cross = e->cross + group * q * p;
  double *targets = e->targets + group * p, *explained = e->work;
  memcpy(targets, statistics_of(&from->statistics, group).moments, p * sizeof *targets);
  memcpy(e->fitted + group * p, from->components.each[group].noise, p * sizeof *targets);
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
    double share = 0;
    for (size_t j = 0; j < e->p; j++) share += targets[j] / variance[j];
    for (size_t j = 0; j < e->p; j++) targets[j] = share / (double)e->p * variance[j];
  }
}

// Parameter expansion (Liu, Rubin and Wu 1998): estimates the factors' covariance too, and folds it
// into the loadings. Without it, a column with little noise freezes its loadings.
static void expand_loadings(const Model *model, const Expectations *e, Mixture *to) {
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
    memcpy(plain, mixture_loadings(to, g), e->q * e->p * sizeof *plain);
    kernels()->multiply(q, q, p, transposed(root, q), plain, mixture_loadings(to, g));
  }
}

// The noise shares of groups first .. first + count - 1, which have one shape, and how far `to`
// moves their log noise: both averaged over the groups.
static void find_noise_steps(const Point *from, const Mixture *to, int first, int count,
                             double *shares, double *steps) {
  size_t p = to->form.columns;
  double total = 0;
  for (int g = first; g < first + count; g++) total += from->mixture.weights[g];
  for (size_t j = 0; j < p; j++) shares[j] = steps[j] = 0;
  for (int g = first; g < first + count; g++) {
    const Component *c = &from->components.each[g];
    const double *old = mixture_spread(&from->coordinates, g), *next = mixture_spread(to, g);
    double weight = from->mixture.weights[g] / total;
    for (size_t j = 0; j < p; j++) {
      steps[j] += weight * (next[j] - old[j]);
      shares[j] += weight * c->noise[j] * c->sharpness[j];
    }
  }
}

// EM's step is Newton's times the noise share squared, so it crawls where the noise tends to 0.
// This takes back one of those two factors, and both to leave a Heywood case that has ceased to
// pay.
static double stretched(double step, double share) {
  if (step > 0 && share < HEYWOOD_SHARE)
    return log(fmin(1 + step / (2 * share * share), 3 * HEYWOOD_SHARE / share));
  double extra = step / share - step, most = 0.5;
  return step + (extra > most ? most : extra < -most ? -most : extra);
}

// Stretches the noise steps that `to` makes, if asked, and ends them at the least share.
static void adjust_noise(const Workspace *space, const Point *from, bool stretches, Mixture *to) {
  const Model *model = &space->model;
  int p = to->form.columns, count = model->shape == LEVEL_SHARED ? model->groups : 1;
  double *shares = space->work, *changes = shares + p;
  for (int first = 0; first < model->groups && model->shape != LEVEL_NONE; first += count) {
    find_noise_steps(from, to, first, count, shares, changes);
    double total = 0, give = 0;
    for (int j = 0; j < p; j++) {
      double step = stretches ? stretched(changes[j], shares[j]) : changes[j];
      if (shares[j] < 1e-2 || step < -5) step = fmax(step, fmin(0, log(LEAST_SHARE / shares[j])));
      total += changes[j] = step - changes[j];
      give += shares[j] = stretches ? 1 / shares[j] : 1;
    }
    // Free shapes under one volume must keep their determinant, so the loosest columns give way.
    double excess = model->volume == LEVEL_SHARED && count < model->groups ? total / give : 0;
    for (int g = first; g < first + count; g++)
      for (int j = 0; j < p; j++) mixture_spread(to, g)[j] += changes[j] - excess * shares[j];
  }
}

static void update(const Workspace *space, const Point *from, Step step, Mixture *to) {
  const Model *model = &space->model;
  Expectations e = expectations_in(space, to->form);
  for (int g = 0; g < model->groups; g++) expect_factors(&e, from, g);
  fit_loadings(model, &e, from, to);
  for (int g = 0; g < model->groups; g++) find_residuals(&e, from, to, g);
  if (step == STEP_FIRST && model->shape != LEVEL_NONE) even_out(&e, space->problem->variance);
  scales_fit(model, (int)e.p, to->weights, e.targets, 2, e.fitted, e.work);
  set_log_noise(&e, to);
  if (step != STEP_TEXTBOOK) expand_loadings(model, &e, to);
  if (step == STEP_BOLD) adjust_noise(space, from, true, to);
}

static void realize(const Workspace *space, const Point *previous, Step step, Point *point) {
  if (step == STEP_BOLD) adjust_noise(space, previous, false, &point->coordinates);
  Form form = point->mixture.form;
  for (int g = 0; g < space->model.groups; g++) {
    kernels()->exponentials(form.columns, mixture_spread(&point->coordinates, g),
                            mixture_spread(&point->mixture, g));
    memcpy(mixture_loadings(&point->mixture, g), mixture_loadings(&point->coordinates, g),
           (size_t)form.rank * form.columns * sizeof(double));
  }
}

static void units(const Problem *problem, Form form, double *sizes) {
  for (int j = 0; j < form.columns; j++) *sizes++ = 2;
  for (int k = 0; k < form.rank; k++)
    for (int j = 0; j < form.columns; j++) *sizes++ = sqrt(problem->variance[j]);
}

const Structure factor_structure = {memory_size, work_size, adopt, update,
                                    realize,     units,     40,    true};
