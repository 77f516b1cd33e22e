#include "dp/variational/modal/search.h"

#include "dp/variational/modal/rounds.h"
#include "dp/variational/modal/scores.h"
#include "dp/variational/modal/weighing.h"
#include <math.h>

enum {
  FIRST_PASSES = 20,   // of a climb on the first sample, whose result is only a start
  EARLY_PASSES = 8,    // of the first climbs on all the rows
  FIRST_FACTORS = 3,   // of the one cluster that it starts from
  MOST_FACTORS = 32,   // of any cluster
  MOST_ROUNDS = 30,    // each of which can double the clusters
  ROWS_PER_COLUMN = 8, // that the average cluster needs before full covariances are tried
};

static const double FIRST_TOLERANCE = 0.3; // of a climb on the first sample

// A blur below this fraction of a column's variance in the clusters is left in the result.
static const double SLIGHT_BLUR = 1e-4;

// The clusters that have no row yet lie about the data's mean as the prior has it.
static const double UNOPENED_DF = 4;

// The variance at which a Gaussian gives the rounded value at its mean the probability 1, so that
// no cluster gains by sitting on one value. Test arena->failed afterwards.
static const double *find_blur(Arena *arena, const Problem *problem) {
  int columns = rows_numbers(&problem->rows);
  double *blur = arena_doubles(arena, columns);
  if (!blur) return NULL;
  for (int j = 0; j < columns; j++) blur[j] = pow(problem->ties[j].step, 2) / (2 * M_PI);
  return blur;
}

// The search keeps to the summary's order of the columns. Test arena->failed afterwards.
static Scope scope_of(Arena *arena, const Problem *problem, const ModalOptions *options) {
  Scope scope = {.problem = *problem,
                 .stand_in = 1,
                 .process = options->process,
                 .learns_alpha = options->learns_alpha,
                 .blur = find_blur(arena, problem),
                 .most_factors = (int)fmin(MOST_FACTORS, rows_numbers(&problem->rows) / 2.0)};
  int *order = arena_alloc(arena, problem->rows.data.columns, sizeof *order);
  if (!order) return scope;
  for (int j = 0; j < problem->rows.data.columns; j++) order[j] = j;
  scope.problem.column_order = order;
  return scope;
}

static Status try_other_models(Rounds *rounds, const ModalOptions *options, bool *kept) {
  Model model = rounds->best.model;
  model.tails = model.tails ? LEVEL_NONE : LEVEL_FREE;
  Status status = options->may_drop_tails ? rounds_try_model(rounds, model, kept) : STATUS_OK;
  model = rounds->best.model;
  double needed = (double)ROWS_PER_COLUMN * model.blocks->numbers * model.groups;
  if (status || !model.factors || !options->may_drop_factors) return status;
  if (rounds->scout.scope.problem.distinct < needed) return STATUS_OK;
  model.structure = STRUCTURE_EIGEN;
  model.factors = 0;
  return rounds_try_model(rounds, model, kept);
}

// Tails stay while a cluster may hold many groups, whose shape says nothing of theirs.
static Status try_all_moves(Rounds *rounds, const ModalOptions *options, bool *kept) {
  Status status = rounds->is_coarse ? STATUS_OK : try_other_models(rounds, options, kept);
  if (!status && rounds->best.model.factors)
    status = rounds_try_move(rounds, move_add_factors, kept);
  if (!status && rounds->best.model.groups > 1)
    status = rounds_try_move(rounds, move_dissolve, kept);
  if (!status && rounds->is_coarse && rounds->best.model.factors)
    status = rounds_try_fewer_factors(rounds, kept);
  if (!status && !rounds->is_coarse)
    status = rounds_try_births(rounds, options->may_drop_tails, kept);
  return status ? status : rounds_try_move(rounds, move_split, kept);
}

static Status improve(Rounds *rounds, const ModalOptions *options) {
  Status status = STATUS_OK;
  bool kept = true;
  for (int round = 0; round < MOST_ROUNDS && kept && !status; round++) {
    kept = false;
    if (!rounds->is_coarse)
      run_report(rounds->run, "variational moves", (double)round / MOST_ROUNDS);
    status = try_all_moves(rounds, options, &kept);
  }
  if (!rounds->is_coarse) run_report(rounds->run, "variational moves", 1);
  return status;
}

static Status search_sample(Rounds *rounds, const Scope *sample, const ModalOptions *options) {
  rounds->best = (Candidate){.model = options->model};
  if (options->model.factors)
    rounds->best.model.factors = (int)fmin(FIRST_FACTORS, sample->most_factors);
  // With more columns than rows, tails would collapse in the parts of most splits.
  if (options->may_drop_tails && options->model.blocks->numbers > sample->problem.distinct)
    rounds->best.model.tails = LEVEL_NONE;
  rounds->is_coarse = true;
  rounds->climb.tolerance = FIRST_TOLERANCE;
  rounds->climb.max_iterations = FIRST_PASSES;
  bool kept = false;
  Status status = rounds_enter(rounds, sample);
  if (!status) status = improve(rounds, options);
  if (!status) status = try_other_models(rounds, options, &kept);
  return status || !kept || !rounds->best.model.factors ? status : improve(rounds, options);
}

// Surplus clusters make a climb crawl, so they go before it is left to converge.
static Status search_all_rows(Rounds *rounds, const Scope *whole, const ModalOptions *options) {
  rounds->is_coarse = false;
  rounds->climb.tolerance = options->tolerance;
  rounds->climb.max_iterations = (int)fmin(EARLY_PASSES, options->max_iterations);
  Status status = rounds_enter(rounds, whole);
  bool kept = true;
  while (!status && kept && !rounds->best.converged && rounds->best.model.groups > 1) {
    kept = false;
    status = rounds_try_move(rounds, move_dissolve, &kept);
  }
  rounds->climb.max_iterations = options->max_iterations;
  if (!status) status = rounds_converge(rounds);
  return status ? status : improve(rounds, options);
}

static bool is_blurred(const Scope *scope, const Mixture *mixture) {
  Ellipsoids all = ellipsoids_of(mixture);
  for (int g = 0; g < all.groups; g++)
    for (int j = 0; j < all.columns; j++)
      if (scope->blur[j] > SLIGHT_BLUR * ellipsoid_entry(&all, g, j, j)) return true;
  return false;
}

// One more step, without the blur, gives the parameters of the cells as they are. That a cluster
// may then be narrower than a column's rounding is no flaw.
static Status sharpen(Rounds *rounds) {
  if (!is_blurred(&rounds->scope, &rounds->best.mixture)) return STATUS_OK;
  Arena *arena = &rounds->best_arena;
  Scope sharp = rounds->scope;
  int columns = rounds->best.model.blocks->numbers;
  Ties *ties = arena_alloc(arena, columns, sizeof *ties);
  sharp.blur = arena_doubles(arena, columns);
  if (arena->failed) return run_out_of_memory(rounds->run);
  for (int j = 0; j < columns; j++) ties[j].bulk = sharp.problem.ties[j].bulk;
  sharp.problem.ties = ties;
  Candidate found = rounds->best;
  Climb step = {.max_iterations = 1, .bar = INFINITY};
  Status status = ascent_climb(rounds->run, arena, &sharp, &step, &found);
  if (isfinite(found.bound)) rounds->best.mixture = found.mixture;
  return status;
}

// The last component becomes the others' average, spread over the data as a whole.
static void describe_unopened(const Mixture *clusters, Mixture *predictive) {
  int last = clusters->form.groups;
  for (const Term *term = clusters->form.terms + 1;
       term < clusters->form.terms + clusters->form.term_count; term++)
    for (const Parameter *parameter = term->parameters; parameter->name; parameter++) {
      double *average = mixture_parameter(predictive, parameter->name, last);
      for (int g = 0; g < last; g++) {
        const double *own = mixture_parameter(clusters, parameter->name, g);
        for (size_t i = 0; i < term_place(term, parameter).size; i++)
          average[i] += mixture_weights(clusters)[g] * own[i];
      }
    }
  Ellipsoids all = ellipsoids_of(predictive);
  for (size_t j = 0; j < (size_t)all.columns; j++) {
    ellipsoid_mean(&all, last)[j] = 0;
    ellipsoid_covariance(&all, last)[all.is_dense ? j * all.columns + j : j] += 1;
  }
  double *df = mixture_parameter(predictive, "df", last);
  if (df) *df = UNOPENED_DF;
}

// docs/dirichlet-methods.md: Point estimate and prediction.
static void fill_predictive(const Scope *scope, const Mixture *clusters, Mixture *predictive) {
  int last = clusters->form.groups;
  double alpha = bound_alpha(scope, last), discount = scope->process.discount;
  double rows = scope->problem.count, *weights = mixture_weights(predictive);
  for (int g = 0; g < last; g++) {
    mixture_copy_group(predictive, g, clusters, g);
    weights[g] = (rows * weights[g] - discount) / (alpha + rows);
  }
  weights[last] = (alpha + last * discount) / (alpha + rows);
  describe_unopened(clusters, predictive);
}

static Status report(Rounds *rounds, Arena *arena, const int *column_order, ModalFit *fit) {
  const Candidate *best = &rounds->best;
  const Form *form = &best->mixture.form;
  int *clusters = arena_alloc(arena, form->groups, sizeof *clusters);
  int *columns = arena_alloc(arena, form->columns, sizeof *columns);
  if (arena->failed) return run_out_of_memory(rounds->run);
  mixture_order_by_weight(&best->mixture, 0, clusters);
  for (int j = 0; j < form->columns; j++) columns[column_order[j]] = j;
  Candidate sorted = candidate_pick(arena, best, clusters, form->groups);
  fit->model = sorted.model;
  fit->mixture = mixture_new(arena, &sorted.mixture.form);
  fit->predictive = candidate_blank(arena, &sorted, form->groups + 1, sorted.model.factors).mixture;
  if (arena->failed) return run_out_of_memory(rounds->run);
  mixture_permute_columns(&fit->mixture, &sorted.mixture, columns);
  fill_predictive(&rounds->scope, &fit->mixture, &fit->predictive);
  fit->converged = best->converged;
  for (int i = 0; i < fit->records.count; i++)
    fit->alphas[i] = bound_alpha(&rounds->scope, (int)fit->records.clusters[i]);
  return STATUS_OK;
}

// docs/dirichlet-methods.md: Variational inference.
Status modal_search(Run *run, Arena *arena, const Rows *rows, const double *variances,
                    const ModalOptions *options, Stream stream, ModalFit *fit) {
  SCOPED Arena scratch = {0};
  SampleDesign design = {.size = FIRST_ROWS, .stream = stream_split(&stream, 0)};
  DataSummary summary;
  Status status = summary_take(run, &scratch, rows, variances, design, &summary);
  if (!status) status = weighing_temper(run, &scratch, &summary, &fit->weight_divisor);
  if (status) return status;
  Scope sample = scope_of(&scratch, &summary.sample, options);
  Scope whole = scope_of(&scratch, &summary.whole, options);
  if (scratch.failed) return run_out_of_memory(run);
  __attribute__((cleanup(rounds_close)))
  Rounds rounds = {.run = run, .climb.records = &fit->records, .stream = stream_split(&stream, 1)};
  status = search_sample(&rounds, &sample, options);
  if (!status && !options->is_pilot) status = search_all_rows(&rounds, &whole, options);
  if (!status) status = sharpen(&rounds);
  if (!status && !options->is_pilot && rounds.best.model.factors)
    status = rounds_apply_move(&rounds, move_divide_scores);
  return status ? status : report(&rounds, arena, summary.column_order, fit);
}
