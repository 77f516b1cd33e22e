// The t density of the plain numbers: a Gaussian whose rows each have a scale of their own (Peel
// and McLachlan 2000). The coordinates of its degrees of freedom are their logarithms.
#include "mixture/density/elliptical/answers.h"
#include "mixture/density/elliptical/degeneracy.h"
#include "mixture/density/elliptical/distances.h"
#include "mixture/density/elliptical/estimate.h"
#include "mixture/density/elliptical/prior.h"
#include "mixture/density/elliptical/tails.h"
#include <gsl/gsl_randist.h>
#include <math.h>

// The likelihood is nearly flat in log df, so it takes this much to match a mean's move by its
// column's deviation.
static const double LOG_DF_UNIT = 10;

static const Parameter *list_parameters(const Term *term) {
  return ellipsoids_parameters(term, true);
}

static double count_parameters(const Term *term, const Model *model) {
  return elliptical_count_parameters(term, model) + level_copies(model->tails, model->groups);
}

static void *new_scratch(Arena *arena, const Term *term, const Batch *batch) {
  Residuals *scratch = elliptical_new_scratch(arena, term, batch);
  if (scratch) scratch->log_terms = arena_doubles(arena, tile_offset(term->components));
  return scratch;
}

static double log_normalizer(const TermPoint *point, int group, int dimension) {
  return tails_log_normalizer(point->parameters[group], dimension);
}

static bool prepare(TermPoint *point, double *log_constants) {
  return elliptical_prepare(point, log_normalizer, log_constants);
}

static void add_logs(const TermPoint *point, Batch *batch, void *scratch) {
  Residuals *residuals = scratch;
  for (int g = 0; g < point->term.components; g++) {
    const double *distances = elliptical_measure(point, batch, residuals, g);
    double *logs = batch->logs + tile_offset(g);
    kernels()->add_t_logs(batch->tile.rows, point->parameters[g], batch->dimensions, distances,
                          residuals->log_terms + tile_offset(g), logs);
    elliptical_add_offsets(batch, residuals, logs);
  }
}

static size_t count_statistics(const Term *term, const Rows *rows) {
  return elliptical_count_statistics(term, rows) + tails_count_statistics(term, rows);
}

static void add_statistics(const TermPoint *point, Batch *batch, void *scratch, double *sums) {
  Residuals *residuals = scratch;
  _Alignas(64) double weights[TILE_ROWS];
  for (int g = 0; g < point->term.components; g++) {
    size_t own = tile_offset(g);
    double *by_dimension = tails_by_dimension(point, sums, g);
    if (by_dimension)
      for (int i = 0; i < batch->count; i++)
        by_dimension[(int)batch->dimensions[i]] += batch->posterior[own + i];
    kernels()->t_weights(batch->tile.rows, point->parameters[g], batch->dimensions,
                         residuals->distances + own, residuals->log_terms + own,
                         batch->posterior + own, weights, tail_sums(&point->term, sums, g));
    elliptical_add_scatter(point, batch, residuals, g, weights, sums);
  }
}

static void finish_statistics(const Estimator *estimator, Cycle next, TermPoint *point) {
  for (int g = 0; g < point->term.components; g++)
    elliptical_center(estimator, point, g, tail_sums(&point->term, point->statistics, g)->weight,
                      next);
  elliptical_pool_scatters(estimator, point);
}

static void open_estimator(Arena *arena, const Term *term, Estimator *estimator) {
  elliptical_open(arena, term, estimator);
  EllipticalState *state = estimator->state;
  if (state) state->least_df = arena_doubles(arena, term->components);
}

static void release(const Estimator *estimator) {
  const EllipticalState *state = estimator->state;
  for (int g = 0; g < estimator->model->groups; g++) state->least_df[g] = LEAST_DF;
}

static void start(const Estimator *estimator, const Mixture *warm_start, Stream *stream,
                  TermPoint *to) {
  const double *df = warm_start ? mixture_parameter(warm_start, "df", 0) : NULL;
  double *log_df = to->coordinates, pooled = 0;
  for (int g = 0; g < to->term.components; g++) {
    log_df[g] = log(df ? df[g] : FIRST_DF);
    pooled += to->coordinate_weights[g] * log_df[g];
  }
  if (estimator->model->tails == LEVEL_SHARED)
    for (int g = 0; g < to->term.components; g++) log_df[g] = pooled;
  elliptical_start(estimator, warm_start, stream, to);
}

static void bound_tails(const Estimator *estimator, double *log_df) {
  const EllipticalState *state = estimator->state;
  for (int g = 0; g < estimator->model->groups; g++)
    log_df[g] = fmin(fmax(log_df[g], log(state->least_df[g])), log(MOST_DF));
}

static void update(const Estimator *estimator, const TermPoint *from, Step step, TermPoint *to) {
  if (step.cycle == CYCLE_WHOLE || step.cycle == CYCLE_FIRST) {
    tails_update(estimator->model, from, step.kind, to->coordinates);
    bound_tails(estimator, to->coordinates);
  }
  elliptical_update(estimator, from, step, to);
}

static FitStatus realize(const Estimator *estimator, const TermPoint *previous, StepKind kind,
                         TermPoint *point) {
  bound_tails(estimator, point->coordinates);
  for (int g = 0; g < point->term.components; g++)
    point->parameters[g] = fmin(fmax(exp(point->coordinates[g]), LEAST_DF), MOST_DF);
  return elliptical_realize(estimator, previous, kind, point);
}

static void find_units(const Estimator *estimator, const Term *term, double *units) {
  for (int g = 0; g < term->components; g++) units[g] = LOG_DF_UNIT;
  elliptical_find_units(estimator, term, units);
}

static FitStatus check_maximum(const Estimator *estimator, const TermPoint *point) {
  for (int g = 0; g < point->term.components; g++)
    if (tails_have_collapsed(estimator, point, g)) return fit_flaw(FIT_COLLAPSED);
  FitStatus status = elliptical_check_maximum(estimator, point);
  if (model_components(estimator->model) == 1 || !fit_is_sound(status)) return status;
  for (int g = 0; g < point->term.components; g++)
    if (tails_are_on_copies(point, g)) return fit_flaw(FIT_ON_COPIES);
  return FIT_SOUND;
}

static void draw(const Term *term, const double *parameters, int component, Stream *stream,
                 double *cells) {
  gsl_rng generator = stream_gsl(stream);
  double df = parameters[component];
  elliptical_draw(term, parameters, component, sqrt(df / gsl_ran_chisq(&generator, df)), stream,
                  cells);
}

const Density student_density = {
    .name = "student",
    .list_parameters = list_parameters,
    .count_parameters = count_parameters,
    .new_cache = elliptical_new_cache,
    .new_scratch = new_scratch,
    .prepare = prepare,
    .add_logs = add_logs,
    .count_statistics = count_statistics,
    .add_statistics = add_statistics,
    .finish_statistics = finish_statistics,
    .open = open_estimator,
    .start = start,
    .update = update,
    .realize = realize,
    .find_units = find_units,
    .log_prior = elliptical_log_prior,
    .check_model = elliptical_check_model,
    .check_parameters = elliptical_check_parameters,
    .check_path = tails_check_path,
    .check_maximum = check_maximum,
    .restrain = tails_restrain,
    .release = release,
    .answer = elliptical_answer,
    .prepare_draws = elliptical_prepare_draws,
    .draw = draw,
};
