#include "dp/variational/modal/bound.h"

#include "mixture/covariance/precision.h"
#include "numeric/linalg.h"
#include <gsl/gsl_sf_gamma.h>
#include <math.h>
#include <string.h>

enum { ALPHA_STEPS = 8 }; // each of which gains a digit

// Means and loadings are t about 0 in z-scores, so that a far cluster pays only for the logarithm.
static const double LOCATION_DF = 4;

// The strengths that are tried for the covariances' prior rise by this factor, up to this many
// times the rows, where the clusters have one covariance.
static const double STRENGTH_RISE = 4, MOST_STRENGTH = 4;

// By chance a parameter gains about 1/2 on a sample, and up to this much if it was searched for.
static const double CHANCE_GAIN = 1.25;

// Covariances as their prior sees them: whole matrices, or else the noise of each column.
typedef struct {
  int columns, order, count;
  size_t size;
  double *scatters; // of each cluster
  double *freedom;  // the degrees of freedom of those
  // Means of the clusters' covariances, for the prior's centre.
  double *arithmetic, *harmonic;
  double *work;
} Scatters;

double bound_alpha(const Scope *scope, int clusters) {
  Process process = scope->process;
  if (!scope->learns_alpha) return process.alpha;
  process.alpha = ALPHA_SHAPE / ALPHA_RATE;
  for (int step = 0; step < ALPHA_STEPS; step++)
    process.alpha = process_update_alpha(process, scope->problem.count, clusters, NULL);
  return process.alpha;
}

static double log_partition(const Scope *scope, const Model *model, const Mixture *mixture) {
  Process process = {.alpha = bound_alpha(scope, model->groups),
                     .discount = scope->process.discount};
  const Sticks *sticks = (const Sticks *)model->blocks->weights;
  return sticks_log_ratio(sticks, mixture_weights(mixture), model->groups) +
         process_log_tables(process, scope->problem.count, model->groups) +
         (scope->learns_alpha ? process_log_alpha_prior(process.alpha) : 0);
}

static double size_of(const Scope *scope, const Ellipsoids *all, int cluster) {
  return fmax(all->weights[cluster] * scope->problem.count, 1);
}

static size_t diagonal_step(const Ellipsoids *all) {
  return all->is_dense ? all->columns + 1 : 1;
}

static const double *factor_of(const Ellipsoids *all, int cluster, int factor) {
  return ellipsoid_loadings(all, cluster) + (size_t)factor * all->columns;
}

static double squared_length(int count, const double *vector) {
  return kernels()->dot(count, vector, vector);
}

int bound_count_factors(const Ellipsoids *all, int cluster) {
  int count = 0;
  while (count < all->rank && squared_length(all->columns, factor_of(all, cluster, count)) > 0)
    count++;
  return count;
}

// Laplace's method for a mean or for one factor's loadings, but for the root of the covariance's
// determinant, which goes with the covariance.
// docs/dirichlet-methods.md: Variational inference.
static double log_location(const Ellipsoids *all, int cluster, double size, const double *vector) {
  double p = all->columns, squares = squared_length(all->columns, vector);
  for (int j = 0; j < all->columns; j++)
    squares += ellipsoid_covariance(all, cluster)[j * diagonal_step(all)] / size;
  return gsl_sf_lngamma((LOCATION_DF + p) / 2) - gsl_sf_lngamma(LOCATION_DF / 2) -
         p / 2 * log(size * LOCATION_DF / 2) - (LOCATION_DF + p) / 2 * log1p(squares / LOCATION_DF);
}

static double chance_gain(const Scope *scope, double parameters) {
  return CHANCE_GAIN * (scope->stand_in - 1) * parameters;
}

// Without the factor, the noise would take up its variance.
double bound_factor_gain(const Scope *scope, const Ellipsoids *all, int cluster, int factor) {
  const double *noise = ellipsoid_covariance(all, cluster);
  const double *loadings = factor_of(all, cluster, factor);
  double size = size_of(scope, all, cluster), signal = 0, log_widening = 0;
  for (int j = 0; j < all->columns; j++) {
    double ratio = loadings[j] * loadings[j] / noise[j];
    signal += ratio;
    log_widening += log1p(ratio);
  }
  return size / 2 * (log_widening - log1p(signal)) + log_location(all, cluster, size, loadings) +
         log_product(all->columns, noise, 1) / 2 - chance_gain(scope, all->columns);
}

double *bound_residual_variances(Arena *arena, const Mixture *mixture) {
  Ellipsoids all = ellipsoids_of(mixture);
  double *variances = arena_doubles(arena, (size_t)all.groups * all.columns);
  Precision *precisions =
      all.is_dense ? precisions_new(arena, form_find(&mixture->form, "mean"), false) : NULL;
  if (arena->failed) return NULL;
  for (int g = 0; g < all.groups; g++) {
    double *own = variances + (size_t)g * all.columns;
    memcpy(own, ellipsoid_covariance(&all, g), all.columns * sizeof *own);
    if (!all.is_dense) continue;
    bool is_definite = isfinite(precision_factor(&precisions[g], &all, g));
    for (int j = 0; j < all.columns; j++)
      own[j] = is_definite ? 1 / precisions[g].diagonal[j] : INFINITY;
  }
  return variances;
}

// Of `times` x first + second, where `second` may be NULL. NaN unless that is positive definite.
static double log_det_of_sum(const Scatters *s, double times, const double *first,
                             const double *second) {
  for (size_t i = 0; i < s->size; i++) s->work[i] = times * first[i] + (second ? second[i] : 0);
  if (s->order > 1) return cholesky(s->order, s->work) ? cholesky_log_det(s->order, s->work) : NAN;
  for (int j = 0; j < s->columns; j++)
    if (!(s->work[j] > 0)) return NAN;
  return log_product(s->columns, s->work, 1);
}

static double log_gammas(const Scatters *s, double df) {
  double sum = 0;
  for (int i = 0; i < s->order; i++) sum += gsl_sf_lngamma((df - i) / 2);
  return sum * s->columns / s->order;
}

// The scatters' likelihood, integrated over inverse Wishart covariances about a centre, and by
// Laplace's method over that.
// docs/dirichlet-methods.md: Variational inference.
static double log_marginal_at(const Scatters *s, const double *center, double strength) {
  double at_prior = strength / 2 * log_det_of_sum(s, strength, center, NULL);
  double sum = s->count * (at_prior - log_gammas(s, strength)), information = 1;
  for (int g = 0; g < s->count; g++) {
    double df = strength + s->freedom[g];
    sum += log_gammas(s, df) + s->freedom[g] * s->columns / 2 * M_LN2 -
           df / 2 * log_det_of_sum(s, strength, center, s->scatters + g * s->size);
    information += strength * s->freedom[g] / df;
  }
  return sum - s->columns * (s->order + 1) / 4.0 * log(information);
}

// Multiplies the strength by `step` for as long as that gains, within its range.
static double climb_strength(const Scatters *s, const double *center, double strength, double step,
                             double strongest) {
  double best = -INFINITY;
  while (strength >= s->order && strength <= strongest) {
    double found = log_marginal_at(s, center, strength);
    if (found < best) break;
    best = fmax(best, found);
    strength *= step;
  }
  return best;
}

// At the prior's best strength: the more alike the clusters are, the less each one's shape costs.
// A weak prior is best centred on the harmonic mean, and a strong one on the arithmetic.
static double log_marginal(const Scatters *s, double rows) {
  double strongest = fmax(MOST_STRENGTH * rows, s->order);
  double strong = climb_strength(s, s->arithmetic, strongest, 1 / STRENGTH_RISE, strongest);
  if (s->count == 1) return strong;
  return fmax(strong, climb_strength(s, s->harmonic, s->order, STRENGTH_RISE, strongest));
}

// Adds `times` the inverse of a covariance to a sum.
static void add_inverse(const Scatters *s, const double *covariance, double times, double *sum) {
  int p = s->columns;
  if (s->order == 1) {
    for (int j = 0; j < p; j++) sum[j] += times / covariance[j];
    return;
  }
  double *whitener = s->work, *inverse = s->work + s->size;
  memcpy(whitener, covariance, s->size * sizeof *whitener);
  kernels()->whiten(p, whitener);
  kernels()->whitener_gram(p, whitener, inverse);
  for (size_t i = 0; i < s->size; i++) sum[i] += times * inverse[i];
}

// In the harmonic mean a cluster counts once, or less if its rows say little of its covariance.
static void find_centers(const Ellipsoids *all, Scatters *s) {
  double *precisions = s->work + 2 * s->size, total = 0;
  for (int g = 0; g < s->count; g++) {
    const double *covariance = ellipsoid_covariance(all, g);
    for (size_t i = 0; i < s->size; i++) s->arithmetic[i] += all->weights[g] * covariance[i];
    if (s->count == 1) return;
    double say = s->freedom[g] / (s->freedom[g] + s->order);
    add_inverse(s, covariance, say, precisions);
    total += say;
  }
  if (total > 0) add_inverse(s, precisions, total, s->harmonic);
}

// Takes the prior's rows out of a cluster's covariance, which leaves its scatter. Returns minus the
// log-likelihood of that scatter at the covariance.
static double take_scatter(const Ellipsoids *all, int cluster, double size,
                           const ConjugatePrior *prior, const double *residual, Scatters *s) {
  const double *covariance = ellipsoid_covariance(all, cluster);
  double *scatter = s->scatters + cluster * s->size, distances = (size + prior->rows) * s->columns;
  for (size_t i = 0; i < s->size; i++) scatter[i] = (size + prior->rows) * covariance[i];
  for (int j = 0; j < s->columns; j++) {
    scatter[j * diagonal_step(all)] -= prior->rows * prior->variance[j];
    distances -= prior->rows * prior->variance[j] / residual[j];
  }
  s->freedom[cluster] = fmax(size - 1 - bound_count_factors(all, cluster), 0);
  return (size * log_det_of_sum(s, 1, covariance, NULL) + distances) / 2;
}

static Scatters scatters_new(Arena *arena, const Ellipsoids *all) {
  Scatters s = {
      .columns = all->columns, .order = all->is_dense ? all->columns : 1, .count = all->groups};
  s.size = (size_t)s.columns * s.order;
  s.scatters = arena_doubles(arena, s.count * s.size);
  s.freedom = arena_doubles(arena, s.count);
  s.arithmetic = arena_doubles(arena, s.size);
  s.harmonic = arena_doubles(arena, s.size);
  s.work = arena_doubles(arena, 3 * s.size);
  return s;
}

// Those of one cluster that are charged as by BIC: its tails, and what it has for other columns.
static double count_other_parameters(const Model *model, const Form *form) {
  double count = 0;
  for (const Term *term = form_find(form, "mean") + 1; term < form->terms + form->term_count;
       term++)
    count += term->density->count_parameters(term, model);
  return count / model->groups + (model->tails ? 1 : 0);
}

// All of a cluster's charge but that for its covariance.
static double charge_for(const Scope *scope, const Ellipsoids *all, int cluster, double others) {
  double size = size_of(scope, all, cluster), p = all->columns;
  int factors = bound_count_factors(all, cluster);
  double charge = others / 2 * log1p(size);
  charge -= log_location(all, cluster, size, ellipsoid_mean(all, cluster));
  for (int h = 0; h < factors; h++)
    charge -= log_location(all, cluster, size, factor_of(all, cluster, h));
  double shape = all->is_dense ? p * (p + 1) / 2 : p * (1 + factors);
  return charge + chance_gain(scope, p + shape + others);
}

// docs/dirichlet-methods.md: Variational inference.
Status bound_find(Run *run, const Scope *scope, const Model *model, const Mixture *mixture,
                  double loglik, double *bound) {
  SCOPED Arena arena = {0};
  Ellipsoids all = ellipsoids_of(mixture);
  Scatters scatters = scatters_new(&arena, &all);
  const double *residuals = bound_residual_variances(&arena, mixture);
  if (arena.failed) return run_out_of_memory(run);
  double sum = loglik + log_partition(scope, model, mixture);
  double others = count_other_parameters(model, &mixture->form);
  for (int g = 0; g < all.groups; g++) {
    const double *residual = residuals + (size_t)g * all.columns;
    sum += take_scatter(&all, g, size_of(scope, &all, g), model->prior, residual, &scatters);
    sum -= charge_for(scope, &all, g, others);
  }
  find_centers(&all, &scatters);
  sum += log_marginal(&scatters, scope->problem.count);
  *bound = isfinite(sum) ? sum : -INFINITY;
  return STATUS_OK;
}
