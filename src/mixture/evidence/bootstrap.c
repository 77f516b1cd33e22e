#include "mixture/evidence/bootstrap.h"

#include "mixture/density/table.h"
#include "mixture/evidence/align.h"
#include "mixture/evidence/estimates.h"
#include "mixture/predict/assign.h"
#include "parallel/tasks.h"
#include <math.h>

// EM never leaves a probability of 0, and a replicate's may not be. So they start this far in.
static const double START_BLUR = 0.01;

// A task's result is how its fit ended, and then its numbers.
enum { ENDING, NUMBERS };

typedef struct {
  const BootstrapPlan *plan;
  Recipe recipe;
  Model model;
  Held held;
  Mixture fit, start;
  double *posterior; // of the fit
  double *results;
} BootstrapJob;

static void blur_probabilities(Mixture *mixture) {
  const Term *term = form_find(&mixture->form, "probabilities");
  if (!term) return;
  double *probability = mixture->values + term->offset;
  for (int g = 0; g < term->components; g++)
    for (int j = 0; j < term->columns; j++)
      for (int k = 0; k < term->levels[j]; k++, probability++)
        *probability += START_BLUR * (1.0 / term->levels[j] - *probability);
}

static Status fit_replicate(Run *run, Arena *arena, const BootstrapJob *job, Problem *problem,
                            Mixture *refit, FitStatus *ending) {
  const EmOptions *options = &job->plan->em;
  Rows *rows = &problem->rows;
  Status status = rows->weights ? STATUS_OK : rows_find_patterns(run, arena, rows);
  if (!status && !rows->tiles) status = rows_keep_tiles(run, arena, rows);
  if (status) return status;
  Em *em = em_new(run, arena, problem, &job->model, options->max_iterations);
  *refit = mixture_new(arena, &job->fit.form);
  if (arena->failed) return run_out_of_memory(run);
  Outcome outcome;
  status = em_fit(run, em, &(Start){.warm_start = &job->start, .stream = job->plan->stream},
                  options, &outcome);
  *ending = outcome.status;
  mixture_copy(refit, em_mixture(em));
  if (job->recipe.needs_scaling) estimates_rescale(refit, NULL, rows->data.scale);
  return status;
}

// Known classes and held values tell the first groups apart.
static int count_ordered_groups(const BootstrapJob *job) {
  int known = job->recipe.origin->problem.rows.known_classes;
  return job->held.ordered > known ? job->held.ordered : known;
}

static Status measure_refit(Run *run, Arena *arena, const BootstrapJob *job, const Rows *replicate,
                            Mixture *mixture, double *numbers) {
  const Origin *origin = job->recipe.origin;
  const Rows *rows = &origin->problem.rows;
  const Measure *measure = &job->plan->measure;
  double *posterior = arena_doubles(arena, rows->data.rows * mixture->form.components);
  if (!posterior) return run_out_of_memory(run);
  Status status = mixture_assign(run, rows, mixture, &(Assignment){.posterior = posterior});
  if (!status)
    status = align_groups(run, rows, job->posterior, count_ordered_groups(job), posterior, mixture);
  if (!status) status = align_loadings(run, &job->fit, mixture);
  Refit refit = {
      .origin = origin, .mixture = mixture, .posterior = posterior, .weights = replicate->weights};
  return status ? status : measure->take(run, measure->context, &refit, numbers);
}

static TaskResult replicate_result(void *context, size_t index) {
  const BootstrapJob *job = context;
  size_t width = NUMBERS + job->plan->measure.count;
  return (TaskResult){.data = job->results + index * width, .size = width * sizeof(double)};
}

static Status run_replicate(Run *run, void *context, size_t index, int worker) {
  (void)worker;
  const BootstrapJob *job = context;
  SCOPED Arena arena = {0};
  Stream stream = stream_split(&job->plan->stream, index);
  Problem problem = job->recipe.origin->problem;
  Mixture refit;
  FitStatus ending = FIT_SOUND;
  Status status = replicate_make(run, &arena, &job->recipe, &stream, &problem.rows);
  if (!status) status = fit_replicate(run, &arena, job, &problem, &refit, &ending);
  double *result = replicate_result(context, index).data;
  result[ENDING] = ending.kind;
  if (status || !fit_is_sound(ending)) return status;
  return measure_refit(run, &arena, job, &problem.rows, &refit, result + NUMBERS);
}

static Status open_job(Run *run, Arena *arena, const Origin *origin, BootstrapJob *job) {
  const BootstrapPlan *plan = job->plan;
  const Rows *rows = &origin->problem.rows;
  job->model = model_simplified(plan->model);
  model_check(&job->model, &origin->problem);
  if (plan->model.held) {
    job->held = *plan->model.held;
    job->held.mixture = origin_sort_mixture(origin, arena, &job->held.mixture);
    job->model.held = &job->held;
  }
  job->fit = origin_sort_mixture(origin, arena, &plan->fit);
  job->start = origin_sort_mixture(origin, arena, &plan->fit);
  job->posterior = arena_doubles(arena, rows->data.rows * plan->fit.form.components);
  job->results = arena_alloc(arena, plan->replicates, replicate_result(job, 0).size);
  if (arena->failed) return run_out_of_memory(run);
  blur_probabilities(&job->start);
  job->recipe = (Recipe){.kind = plan->kind,
                         .origin = origin,
                         .mixture = &job->fit,
                         .needs_scaling = origin_needs_scaling(origin, &job->model)};
  return mixture_assign(run, rows, &job->fit, &(Assignment){.posterior = job->posterior});
}

static void collect(BootstrapJob *job, Replicates *replicates) {
  for (size_t i = 0; i < job->plan->replicates; i++) {
    double *result = replicate_result(job, i).data;
    if (result[ENDING] == FIT_CONVERGED)
      replicates->numbers[replicates->count++] = result + NUMBERS;
    else
      replicates->failures[(int)result[ENDING]]++;
  }
}

// docs/methods.md: The bootstrap.
Status bootstrap_run(Run *run, Arena *arena, const Origin *origin, const BootstrapPlan *plan,
                     Replicates *replicates) {
  BootstrapJob job = {.plan = plan};
  *replicates = (Replicates){.of_fit = arena_doubles(arena, plan->measure.count),
                             .width = plan->measure.count,
                             .numbers = arena_alloc(arena, plan->replicates, sizeof(double *))};
  Status status = open_job(run, arena, origin, &job);
  Refit itself = {.origin = origin,
                  .mixture = &job.fit,
                  .posterior = job.posterior,
                  .weights = origin->problem.rows.weights};
  Tasks tasks = {.label = "refitting replicates",
                 .count = plan->replicates,
                 .step = run_replicate,
                 .result = replicate_result,
                 .context = &job};
  if (!status) status = plan->measure.take(run, plan->measure.context, &itself, replicates->of_fit);
  if (!status) status = tasks_run(run, &tasks);
  if (!status) collect(&job, replicates);
  return status;
}
