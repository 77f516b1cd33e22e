#include "mixture/known/steps.h"

#include "mixture/covariance/heywood.h"
#include "mixture/covariance/scales.h"
#include "mixture/density/elliptical/degeneracy.h"
#include "numeric/linalg.h"
#include <math.h>
#include <string.h>

// Rounds of scales_fit. A step need only gain.
enum { SCALE_ROUNDS = 2 };

static bool shares_loadings(const FactorSteps *s) {
  return s->model.orientation == LEVEL_SHARED && s->model.groups > 1;
}

static double *loadings_in(const FactorSteps *s, double *coordinates, int group) {
  return coordinates + s->model.groups * s->p + (shares_loadings(s) ? 0 : group * s->q * s->p);
}

static Ellipsoids log_noise_of(const FactorSteps *s, const FactorPoint *point) {
  return (Ellipsoids){.groups = s->model.groups,
                      .columns = (int)s->p,
                      .weights = s->weights,
                      .covariances = point->coordinates};
}

static Term term_of(const FactorSteps *s) {
  return (Term){.components = s->model.groups, .columns = (int)s->p, .rank = (int)s->q};
}

static FactorPoint point_new(Arena *arena, const FactorSteps *s) {
  size_t groups = s->model.groups;
  Term term = term_of(s);
  FactorPoint point = {.coordinates = arena_doubles(arena, s->size),
                       .precisions = precisions_new(arena, &term, false),
                       .scores = arena_doubles(arena, groups * s->scores_size)};
  point.parameters = log_noise_of(s, &point);
  point.parameters.rank = (int)s->q;
  point.parameters.means = arena_doubles(arena, groups * s->p);
  point.parameters.covariances = arena_doubles(arena, groups * covariance_size(&term));
  return point;
}

void factor_steps_open(Arena *arena, FactorSteps *s, FactorPoint points[2]) {
  size_t groups = s->model.groups, p = s->scatters[0]->columns, q = s->model.factors;
  s->p = p;
  s->q = q;
  s->size = groups * p + (shares_loadings(s) ? 1 : groups) * q * p;
  for (size_t g = 0; g < groups; g++)
    if (q * s->scatters[g]->rank > s->scores_size) s->scores_size = q * s->scatters[g]->rank;
  size_t shared = shares_loadings(s) ? groups * p : 0;
  s->residuals = arena_doubles(arena, q * shared);
  s->pulls = arena_doubles(arena, shared);
  s->slopes = arena_doubles(arena, shared);
  s->curvatures = arena_doubles(arena, shared);
  s->seconds = arena_doubles(arena, groups * q * q);
  s->targets = arena_doubles(arena, groups * p);
  s->fitted = arena_doubles(arena, groups * p);
  size_t own_work = (3 * q + 4) * (p + q);
  s->work = arena_doubles(arena, factor_structure.work_size(&s->model, (int)p) + own_work);
  for (int i = 0; i < 2; i++) points[i] = point_new(arena, s);
}

static Workspace workspace_of(const FactorSteps *s) {
  return (Workspace){.problem = s->problem, .model = &s->model, .work = s->work};
}

void factor_steps_start(const FactorSteps *s, const Ellipsoids *from, Stream *stream,
                        FactorPoint *to) {
  Workspace space = workspace_of(s);
  Ellipsoids *start = &to->parameters;
  factor_structure.start(&space, from, stream, start);
  for (int g = 0; g < s->model.groups; g++) {
    memcpy(to->coordinates + g * s->p, ellipsoid_covariance(start, g), s->p * sizeof(double));
    memcpy(loadings_in(s, to->coordinates, g), ellipsoid_loadings(start, g),
           s->q * s->p * sizeof(double));
  }
}

// docs/methods.md: Factor models of known classes.
FitStatus factor_steps_evaluate(const FactorSteps *s, FactorPoint *point) {
  const Kernels *kernel = kernels();
  int p = (int)s->p, q = (int)s->q;
  point->objective = s->constant;
  for (int g = 0; g < s->model.groups; g++) {
    const Scatter *scatter = s->scatters[g];
    Precision *own = &point->precisions[g];
    double *scores = point->scores + g * s->scores_size;
    kernel->exponentials(p, point->coordinates + g * s->p,
                         ellipsoid_covariance(&point->parameters, g));
    memcpy(ellipsoid_loadings(&point->parameters, g), loadings_in(s, point->coordinates, g),
           s->q * s->p * sizeof(double));
    double log_det = precision_factor(own, &point->parameters, g);
    if (!isfinite(log_det)) return fit_flaw(FIT_COLLAPSED);
    kernel->multiply(q, p, scatter->rank, by_rows(own->projector, p), scatter->transpose, scores);
    double distance = kernel->dot(p, own->inverse_noise, scatter->variances) -
                      kernel->dot(q * scatter->rank, scores, scores);
    point->objective -= scatter->count * (log_det + distance) / 2;
  }
  if (!isfinite(point->objective)) return fit_flaw(FIT_COLLAPSED);
  Term term = term_of(s);
  return elliptical_check_precisions(&term, point->precisions, s->problem->ties);
}

// With Z the scores and R the inverse root: E f f' = R'(I + Z Z')R.
static double *expect_second(const FactorSteps *s, const FactorPoint *from, int group) {
  const Kernels *kernel = kernels();
  int q = (int)s->q;
  const double *scores = from->scores + group * s->scores_size;
  const double *inverse_root = from->precisions[group].inverse_root;
  double *inner = s->work, *half = inner + s->q * s->q, *second = s->seconds + group * s->q * s->q;
  kernel->row_products(q, s->scatters[group]->rank, scores, scores, inner);
  for (int k = 0; k < q; k++) inner[k * q + k] += 1;
  kernel->multiply(q, q, q, by_rows(inner, q), inverse_root, half);
  kernel->multiply(q, q, q, transposed(inverse_root, q), half, second);
  return second;
}

// product = `turn` x scores x root. With R' as the turn, that is E f r'.
static void project_scatter(const FactorSteps *s, const FactorPoint *from, int group, Strided turn,
                            double *product) {
  const Scatter *scatter = s->scatters[group];
  int q = (int)s->q, rank = scatter->rank;
  double *turned = s->work + s->q * s->q;
  kernels()->multiply(q, q, rank, turn, from->scores + group * s->scores_size, turned);
  kernels()->multiply(q, rank, (int)s->p, by_rows(turned, rank), scatter->root, product);
}

// Lowers a group's targets by the diagonal of a' b. `work` holds p.
static void explain(const FactorSteps *s, int group, const double *a, const double *b,
                    double *work) {
  kernels()->column_products((int)s->q, (int)s->p, a, b, work);
  for (size_t j = 0; j < s->p; j++) s->targets[group * s->p + j] -= work[j];
}

// With parameter expansion the loadings are E f r' whitened by E f f', and the noise is the rest.
// docs/methods.md: Factor models of known classes.
static void fit_own_loadings(const FactorSteps *s, const FactorPoint *from, int group,
                             double *loadings) {
  int q = (int)s->q;
  double *whitener = expect_second(s, from, group), *turn = s->work, *flipped = turn + s->q * s->q;
  kernels()->whiten(q, whitener);
  for (int i = 0; i < q; i++)
    for (int k = 0; k < q; k++) flipped[k * q + i] = whitener[i * q + k];
  kernels()->multiply(q, q, q, by_rows(from->precisions[group].inverse_root, q), flipped, turn);
  project_scatter(s, from, group, transposed(turn, q), loadings);
  explain(s, group, loadings, loadings, s->work);
}

// Each group's weight in each column's regression, as fractions of 1.
static void find_pulls(const FactorSteps *s, const FactorPoint *from) {
  size_t p = s->p;
  double *totals = s->work;
  memset(totals, 0, p * sizeof *totals);
  for (int g = 0; g < s->model.groups; g++)
    for (size_t j = 0; j < p; j++) {
      s->pulls[g * p + j] = s->weights[g] * from->precisions[g].inverse_noise[j];
      totals[j] += s->pulls[g * p + j];
    }
  for (int g = 0; g < s->model.groups; g++)
    for (size_t j = 0; j < p; j++) s->pulls[g * p + j] /= totals[j];
}

// Sets a group's residuals, E f r' - E f f' loadings, and its targets at those loadings.
static void find_residuals(const FactorSteps *s, const FactorPoint *from, int group,
                           const double *loadings) {
  size_t size = s->q * s->p;
  int q = (int)s->q;
  double *residuals = s->residuals + group * size, *explained = s->work, *rest = explained + size;
  const double *second = expect_second(s, from, group);
  project_scatter(s, from, group, transposed(from->precisions[group].inverse_root, q), residuals);
  explain(s, group, loadings, residuals, rest);
  kernels()->multiply(q, q, (int)s->p, by_rows(second, q), loadings, explained);
  for (size_t i = 0; i < size; i++) residuals[i] -= explained[i];
  explain(s, group, loadings, residuals, rest);
}

// Solves every column's equations with the matrix of the average column. `work` holds q (p + q).
static void precondition(const FactorSteps *s, const double *gradient, double *direction,
                         double *work) {
  int p = (int)s->p, q = (int)s->q;
  double *whitener = work, *half = work + s->q * s->q;
  memset(whitener, 0, s->q * s->q * sizeof *whitener);
  for (int g = 0; g < s->model.groups; g++) {
    double pull = 0;
    for (size_t j = 0; j < s->p; j++) pull += s->pulls[g * s->p + j];
    for (size_t i = 0; i < s->q * s->q; i++) whitener[i] += pull * s->seconds[g * s->q * s->q + i];
  }
  kernels()->whiten(q, whitener);
  kernels()->multiply(q, q, p, by_rows(whitener, q), gradient, half);
  kernels()->multiply(q, q, p, transposed(whitener, q), half, direction);
}

// How far each column should go along the direction. Lowers the targets by what that gains. `work`
// holds q p.
static void search_lines(const FactorSteps *s, const double *direction, double *lengths,
                         double *work) {
  const Kernels *kernel = kernels();
  int groups = s->model.groups, q = (int)s->q;
  size_t p = s->p;
  for (int g = 0; g < groups; g++) {
    kernel->multiply(q, q, (int)p, by_rows(s->seconds + g * s->q * s->q, q), direction, work);
    kernel->column_products(q, (int)p, direction, work, s->curvatures + g * p);
    kernel->column_products(q, (int)p, direction, s->residuals + g * s->q * p, s->slopes + g * p);
  }
  kernel->column_products(groups, (int)p, s->pulls, s->slopes, lengths);
  kernel->column_products(groups, (int)p, s->pulls, s->curvatures, work);
  for (size_t j = 0; j < p; j++) lengths[j] = work[j] > 0 ? lengths[j] / work[j] : 0;
  for (size_t at = 0; at < groups * p; at += p)
    for (size_t j = 0; j < p; j++)
      s->targets[at + j] -=
          lengths[j] * (2 * s->slopes[at + j] - lengths[j] * s->curvatures[at + j]);
}

// One step of preconditioned descent on each column's regression, in place of a system for each,
// and then parameter expansion. It is exact where the groups' noise has one shape.
// docs/methods.md: Factor models of known classes.
static void fit_shared_loadings(const FactorSteps *s, const FactorPoint *from, double *loadings) {
  const Kernels *kernel = kernels();
  int p = (int)s->p, q = (int)s->q;
  size_t size = s->q * s->p;
  const double *old = loadings_in(s, from->coordinates, 0);
  for (int g = 0; g < s->model.groups; g++) find_residuals(s, from, g, old);
  find_pulls(s, from);
  double *gradient = s->work, *direction = gradient + size, *moved = direction + size;
  double *rest = moved + size;
  memset(gradient, 0, size * sizeof *gradient);
  for (int g = 0; g < s->model.groups; g++)
    kernel->add_scaled_columns(q, p, s->pulls + g * s->p, s->residuals + g * size, gradient);
  precondition(s, gradient, direction, moved);
  search_lines(s, direction, rest, moved);
  memcpy(moved, old, size * sizeof *moved);
  kernel->add_scaled_columns(q, p, rest, direction, moved);
  kernel->multiply(1, s->model.groups, q * q, by_rows(s->weights, 0), s->seconds, rest);
  cholesky(q, rest);
  triangle_clear_above(q, rest);
  kernel->multiply(q, q, p, transposed(rest, q), moved, loadings);
}

typedef void (*NoiseChange)(const Workspace *space, const CovariancePoint *from, Ellipsoids *to);

static void change_noise(const FactorSteps *s, const FactorPoint *from, NoiseChange change,
                         FactorPoint *to) {
  Workspace space = workspace_of(s);
  CovariancePoint old = {.parameters = from->parameters,
                         .coordinates = log_noise_of(s, from),
                         .precisions = from->precisions};
  Ellipsoids next = log_noise_of(s, to);
  change(&space, &old, &next);
}

void factor_steps_update(const FactorSteps *s, const FactorPoint *from, StepKind kind,
                         FactorPoint *to) {
  int groups = s->model.groups;
  size_t p = s->p;
  for (int g = 0; g < groups; g++) {
    memcpy(s->targets + g * p, s->scatters[g]->variances, p * sizeof(double));
    if (!shares_loadings(s)) fit_own_loadings(s, from, g, loadings_in(s, to->coordinates, g));
  }
  if (shares_loadings(s)) fit_shared_loadings(s, from, loadings_in(s, to->coordinates, 0));
  for (size_t i = 0; i < groups * p; i++) s->targets[i] = s->targets[i] > 0 ? s->targets[i] : 0;
  for (int g = 0; g < groups; g++)
    memcpy(s->fitted + g * p, from->precisions[g].noise, p * sizeof(double));
  scales_fit(&s->model, (int)p, s->weights, s->targets, SCALE_ROUNDS, s->fitted, s->work);
  kernels()->logarithms((int)(groups * p), s->fitted, to->coordinates);
  if (kind == STEP_BOLD) change_noise(s, from, heywood_stretch, to);
}

void factor_steps_bound(const FactorSteps *s, const FactorPoint *from, FactorPoint *to) {
  change_noise(s, from, heywood_bound, to);
}
