#include "dp/variational/modal/ascent.h"

#include "mixture/covariance/loadings.h"
#include "mixture/density/elliptical/tails.h"
#include "mixture/density/table.h"
#include "mixture/em/em.h"
#include "mixture/model/held.h"
#include <math.h>
#include <string.h>

enum {
  MOST_CLIMBS = 4,   // each after the last one's mixture was simplified
  TRIAL_PASSES = 12, // that a climb has to pass the bar
};

// The prior is one row in each cluster, with the harmonic mean of their variances. These are at
// least this fraction of a column's bulk variance, or equal rows would drive them to 0.
static const double PRIOR_ROWS = 1, LEAST_VARIANCE = 1e-8;

static const double MOST_PRIOR_EXCESS = 16; // of its variances, which then widen no cluster much

// Tails could turn into a peak on rows that a cluster fits exactly. So it needs this many times
// those rows to have any.
static const double ROWS_FOR_TAILS = 3;

// In units of noise, a factor shorter than this is what rounding has left of none.
static const double NO_SIGNAL = 1e-16;

// One run of EM, with what its model refers to.
typedef struct {
  Run *run;
  const Scope *scope;
  const Climb *climb;
  Sticks sticks;
  Blocks blocks;
  ConjugatePrior prior;
  Held held;
  Model model;
  Em *em;
  Mixture trial;
  double last_bound;
  Candidate *best;
  Status status;
} Ascent;

Candidate candidate_blank(Arena *arena, const Candidate *like, int clusters, int factors) {
  Candidate blank = {.model = like->model, .bound = -INFINITY};
  blank.model.groups = clusters;
  blank.model.factors = factors;
  Form form = model_form(&blank.model);
  blank.mixture = mixture_new(arena, &form);
  return blank;
}

Candidate candidate_pick(Arena *arena, const Candidate *from, const int *picks, int count) {
  Ellipsoids all = ellipsoids_of(&from->mixture);
  int factors = all.rank ? 1 : 0;
  double total = 0;
  for (int k = 0; k < count; k++) {
    factors = (int)fmax(factors, bound_count_factors(&all, picks[k]));
    total += all.weights[picks[k]];
  }
  Candidate picked = candidate_blank(arena, from, count, factors);
  if (arena->failed) return picked;
  for (int k = 0; k < count; k++) {
    mixture_copy_group(&picked.mixture, k, &from->mixture, picks[k]);
    mixture_weights(&picked.mixture)[k] /= total;
  }
  return picked;
}

static const double *pool_variances(Arena *arena, const Problem *problem, const Mixture *start) {
  if (!start->values) return problem->variance;
  Ellipsoids all = ellipsoids_of(start);
  const double *residuals = bound_residual_variances(arena, start);
  double *pooled = arena_doubles(arena, all.columns);
  if (arena->failed) return NULL;
  for (int j = 0; j < all.columns; j++) {
    double precision = 0;
    for (int g = 0; g < all.groups; g++)
      precision += all.weights[g] / residuals[(size_t)g * all.columns + j];
    pooled[j] = fmax(1 / precision, LEAST_VARIANCE * problem->ties[j].bulk);
  }
  return pooled;
}

static bool is_too_small_for_tails(const Scope *scope, const Mixture *mixture, int cluster) {
  Ellipsoids all = ellipsoids_of(mixture);
  int span = all.is_dense ? all.columns : bound_count_factors(&all, cluster);
  double rows = fmin(scope->problem.count, scope->problem.distinct) * all.weights[cluster];
  return rows < ROWS_FOR_TAILS * (span + 1);
}

static bool is_held(const Ascent *ascent, int cluster) {
  return ascent->model.held && !isnan(*mixture_parameter(&ascent->held.mixture, "df", cluster));
}

static void hold_small_tails(Arena *arena, const Mixture *start, Ascent *ascent) {
  if (!ascent->model.tails || !start->values) return;
  Form form = model_form(&ascent->model);
  Mixture *held = &ascent->held.mixture;
  *held = mixture_new(arena, &form);
  if (arena->failed) return;
  for (size_t i = 0; i < form.size; i++) held->values[i] = NAN;
  for (int g = 0; g < form.groups; g++) {
    if (!is_too_small_for_tails(ascent->scope, start, g)) continue;
    *mixture_parameter(held, "df", g) = MOST_DF;
    ascent->model.held = &ascent->held;
  }
}

static bool holds_wrong_tails(const Ascent *ascent, const Mixture *mixture) {
  if (!ascent->model.tails) return false;
  for (int g = 0; g < ascent->model.groups; g++)
    if (is_held(ascent, g) != is_too_small_for_tails(ascent->scope, mixture, g)) return true;
  return false;
}

// Whether the prior, which suited the start, has been left far wider than the clusters.
static bool is_prior_too_wide(Arena *arena, const Ascent *ascent, const Mixture *mixture) {
  const double *suited = pool_variances(arena, &ascent->scope->problem, mixture);
  if (!suited) return false;
  for (int j = 0; j < ascent->blocks.numbers; j++)
    if (ascent->prior.variance[j] > MOST_PRIOR_EXCESS * suited[j]) return true;
  return false;
}

// Gives the start's model the sticks and the prior. Test arena->failed afterwards.
static void open_ascent(Arena *arena, const Candidate *start, Ascent *ascent) {
  const Scope *scope = ascent->scope;
  ascent->sticks = sticks_new(scope->process.discount, scope->problem.count);
  ascent->blocks = *start->model.blocks;
  ascent->blocks.weights = &ascent->sticks.density;
  ascent->prior =
      (ConjugatePrior){.rows = PRIOR_ROWS,
                       .variance = pool_variances(arena, &scope->problem, &start->mixture),
                       .blur = scope->blur};
  ascent->model = model_simplified(start->model);
  ascent->model.blocks = &ascent->blocks;
  ascent->model.prior = &ascent->prior;
  hold_small_tails(arena, &start->mixture, ascent);
  ascent->trial = candidate_blank(arena, start, start->model.groups, start->model.factors).mixture;
  if (arena->failed) return;
  ascent->em =
      em_new(ascent->run, arena, &scope->problem, &ascent->model, ascent->climb->max_iterations);
}

static void scale_loadings(const Ellipsoids *all, bool is_to_noise_units) {
  for (int g = 0; g < all->groups; g++)
    for (int j = 0; j < all->columns; j++) {
      double unit = sqrt(ellipsoid_covariance(all, g)[j]);
      double *loading = ellipsoid_loadings(all, g) + j;
      for (int h = 0; h < all->rank; h++, loading += all->columns)
        *loading = is_to_noise_units ? *loading / unit : *loading * unit;
    }
}

// To their principal axes in units of noise, along which the factors' gains add up.
static Status turn_loadings(Run *run, Mixture *mixture) {
  Ellipsoids all = ellipsoids_of(mixture);
  if (!all.rank) return STATUS_OK;
  scale_loadings(&all, true);
  Status status = loadings_turn_to_axes(run, mixture);
  for (int g = 0; g < all.groups; g++)
    for (size_t h = 0; h < (size_t)all.rank; h++) {
      double *loadings = ellipsoid_loadings(&all, g) + h * all.columns;
      if (kernels()->dot(all.columns, loadings, loadings) > NO_SIGNAL) continue;
      for (int j = 0; j < all.columns; j++) loadings[j] = 0;
    }
  scale_loadings(&all, false);
  return status;
}

// Returns the bound of EM's mixture, which is kept if that is the highest yet.
static double judge(Ascent *ascent) {
  double bound = -INFINITY;
  memcpy(ascent->trial.values, em_mixture(ascent->em)->values,
         ascent->trial.form.size * sizeof(double));
  ascent->status = turn_loadings(ascent->run, &ascent->trial);
  if (!ascent->status)
    ascent->status = bound_find(ascent->run, ascent->scope, &ascent->model, &ascent->trial,
                                em_loglik(ascent->em), &bound);
  if (!(bound > ascent->best->bound)) return bound;
  mixture_copy(&ascent->best->mixture, &ascent->trial);
  ascent->best->bound = bound;
  return bound;
}

static void record(Records *records, int clusters, double bound) {
  if (records->count < MOST_RECORDS) records->count++;
  records->clusters[records->count - 1] = clusters;
  records->bounds[records->count - 1] = bound;
}

// A climb is given up once its last gain, kept up to the end, would not reach the bar.
static bool watch(void *observer, int iteration, double objective) {
  (void)objective;
  Ascent *ascent = observer;
  const Climb *climb = ascent->climb;
  double highest = fmax(ascent->best->bound, climb->bar), bound = judge(ascent);
  double gain = bound - ascent->last_bound;
  ascent->last_bound = bound;
  climb->records->passes++;
  if (bound > highest) record(climb->records, ascent->model.groups, bound);
  ascent->best->converged = fabs(gain) < climb->tolerance;
  double hope = iteration < TRIAL_PASSES ? (TRIAL_PASSES - iteration) * fmax(gain, 0) : 0;
  bool is_outrun = ascent->best->bound + hope < climb->bar;
  return ascent->status || ascent->best->converged || is_outrun;
}

// Removes the factors that do not pay, the weakest first. Returns whether there were any.
static bool prune_factors(const Scope *scope, Mixture *mixture) {
  Ellipsoids all = ellipsoids_of(mixture);
  bool is_pruned = false;
  for (int g = 0; g < all.groups; g++)
    for (int h = bound_count_factors(&all, g) - 1; h >= 0; h--) {
      if (bound_factor_gain(scope, &all, g, h) > 0) break;
      double *loadings = ellipsoid_loadings(&all, g) + (size_t)h * all.columns;
      for (int j = 0; j < all.columns; j++) {
        ellipsoid_covariance(&all, g)[j] += loadings[j] * loadings[j];
        loadings[j] = 0;
      }
      is_pruned = true;
    }
  return is_pruned;
}

// `is_settled` is false if the result should be climbed from again.
static Status climb_once(Run *run, Arena *arena, const Scope *scope, const Climb *climb,
                         Candidate *candidate, bool *is_settled) {
  SCOPED Arena scratch = {0};
  Candidate from = *candidate;
  Ascent ascent = {
      .run = run, .scope = scope, .climb = climb, .last_bound = -INFINITY, .best = candidate};
  open_ascent(&scratch, &from, &ascent);
  *candidate = candidate_blank(arena, &from, from.model.groups, from.model.factors);
  if (scratch.failed || arena->failed) return run_out_of_memory(run);
  Start start = {.warm_start = from.mixture.values ? &from.mixture : NULL,
                 .memberships.labels = climb->labels,
                 .stream = climb->stream};
  EmOptions options = {.tolerance = climb->records ? 0 : climb->tolerance,
                       .max_iterations = climb->max_iterations,
                       .accelerate = true,
                       .bar = -INFINITY,
                       .is_raced = true,
                       .on_iteration = climb->records ? watch : NULL,
                       .observer = &ascent};
  Outcome outcome;
  Status status = em_fit(run, ascent.em, &start, &options, &outcome);
  if (status || ascent.status) return status ? status : ascent.status;
  // The bound has already charged a thin cluster for what few rows give by chance.
  if (!fit_has_score(outcome.status) && outcome.status.kind != FIT_THIN)
    candidate->bound = -INFINITY;
  else if (!climb->records)
    judge(&ascent);
  *is_settled =
      !isfinite(candidate->bound) || !(holds_wrong_tails(&ascent, &candidate->mixture) ||
                                       is_prior_too_wide(&scratch, &ascent, &candidate->mixture));
  if (scratch.failed) return run_out_of_memory(run);
  return ascent.status;
}

// Leaves no room for more factors than some cluster has.
static Status trim(Run *run, Arena *arena, Candidate *candidate) {
  int *all = arena_alloc(arena, candidate->model.groups, sizeof *all);
  if (!all) return run_out_of_memory(run);
  for (int g = 0; g < candidate->model.groups; g++) all[g] = g;
  *candidate = candidate_pick(arena, candidate, all, candidate->model.groups);
  return arena->failed ? run_out_of_memory(run) : STATUS_OK;
}

// docs/dirichlet-methods.md: Variational inference.
Status ascent_climb(Run *run, Arena *arena, const Scope *scope, const Climb *climb,
                    Candidate *candidate) {
  Climb own = *climb;
  int recorded = climb->records ? climb->records->count : 0;
  for (int left = MOST_CLIMBS - 1;; left--) {
    bool is_settled = true;
    if (climb->records) climb->records->count = recorded;
    Status status = climb_once(run, arena, scope, &own, candidate, &is_settled);
    if (status || left == 0 || !isfinite(candidate->bound)) return status;
    if (!prune_factors(scope, &candidate->mixture) && is_settled) return STATUS_OK;
    own.labels = NULL;
    status = trim(run, arena, candidate);
    if (status) return status;
  }
}
