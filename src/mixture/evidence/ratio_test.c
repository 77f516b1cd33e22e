#include "mixture/evidence/ratio_test.h"

#include "mixture/covariance/ellipsoids.h"
#include "numeric/linalg.h"
#include "parallel/tasks.h"
#include <math.h>
#include <string.h>

// Replicates are run so many at a time, between which the test may stop.
enum { BATCH = 100 };

// Once this fraction of the replicates that may be run have reached the data's statistic, no
// further one can bring the p-value down to it.
static const double USUAL_LEVEL = 0.05;

// If none of so many has reached it, the p-value is 0.005.
enum { CLEAR_REPLICATES = 199 };

// If the first replicates all stay below this fraction of the data's statistic, the p-value is far
// below any usual level. Later ones then get a quick search, and the full one only if they pass it.
static const double FAR_BELOW = 0.5;
enum { PILOTS = 30, QUICK_EFFORT = 2 };

typedef struct {
  const Run *run;
  const RatioTest *test;
  Recipe recipe;
  size_t first;     // of the batch
  bool is_screened; // a quick search comes first
  double *ratios;   // NaN where a model has no proper fit
} RatioJob;

// A search reads rows as the data has them: in its order of columns, and in its units.
static Status restore_columns(Run *run, Arena *arena, const Origin *origin, Rows *rows,
                              double *variances) {
  const Rows *given = &origin->given.rows;
  const double **values = arena_alloc(arena, rows->data.columns, sizeof *values);
  double *scale = arena_doubles(arena, rows->data.columns);
  if (arena->failed) return run_out_of_memory(run);
  for (int j = 0; j < rows->data.columns; j++) {
    int own = origin->problem.column_order[j];
    double *cells = (double *)rows->data.values[j], factor = rows->data.scale[j];
    for (size_t i = 0; i < rows->data.rows; i++)
      cells[i] = given->data.center[own] + given->data.scale[own] * cells[i];
    values[own] = cells;
    scale[own] = given->data.scale[own] * factor;
    variances[own] = origin->given.variances[own] * factor * factor;
  }
  rows->data.values = values;
  rows->data.center = given->data.center;
  rows->data.scale = scale;
  rows->needs_anchors = given->needs_anchors;
  rows->may_be_wild = given->may_be_wild;
  return rows_find_patterns(run, arena, rows);
}

static Status summarize_replicate(Run *run, Arena *arena, const RatioJob *job,
                                  const SearchOptions *options, Stream stream,
                                  DataSummary *summary) {
  Rows rows;
  double *variances = arena_doubles(arena, job->test->fit.form.columns);
  if (!variances) return run_out_of_memory(run);
  Status status = replicate_make(run, arena, &job->recipe, &stream, &rows);
  if (!status) status = restore_columns(run, arena, job->recipe.origin, &rows, variances);
  if (status) return status;
  SampleDesign design = search_sample_design(job->test->requests, 2, rows.data.rows, options);
  return summary_take(run, arena, &rows, variances, design, summary);
}

// NaN if the model has no proper fit.
static double loglik_of(const FitRequest *request) {
  const Outcome *outcome = &request->result.outcome;
  return fit_has_score(outcome->status) ? outcome->loglik : NAN;
}

// The fewer groups climb from the mixture that the rows were drawn from. A search for them can only
// lower the ratio, so it is made only where that is not below `bar` already.
// docs/methods.md: The test for one more group.
static Status search_ratio(Run *run, const RatioTest *test, const DataSummary *summary,
                           const SearchOptions *options, double bar, double *ratio) {
  SCOPED Arena arena = {0};
  FitRequest requests[2] = {test->requests[0], test->requests[1]}, searched = test->requests[0];
  requests[0].is_hint = true;
  requests[0].initial.warm_start = &test->fit;
  Status status = search_run(run, &arena, summary, options, requests, 2);
  double fewer = loglik_of(&requests[0]), more = loglik_of(&requests[1]);
  if (!status && !isnan(more) && !(2 * (more - fewer) < bar)) {
    status = search_run(run, &arena, summary, options, &searched, 1);
    fewer = fmax(fewer, loglik_of(&searched));
  }
  // One more group can always do as well, by being a copy of another.
  *ratio = more < fewer ? 0 : 2 * (more - fewer);
  return status;
}

static Status run_replicate(Run *run, void *context, size_t turn, int worker) {
  (void)worker;
  const RatioJob *job = context;
  const RatioTest *test = job->test;
  size_t index = job->first + turn;
  run_report(job->run, test->label, (double)index / (double)test->replicates);
  SCOPED Arena arena = {0};
  double *ratio = &job->ratios[index];
  Stream family = stream_split(&test->search.stream, model_identity(&test->requests[0].model));
  Stream stream = stream_split(&family, index);
  SearchOptions full = test->search;
  full.stream = stream_split(&stream, 0);
  SearchOptions quick = full;
  quick.starts = QUICK_EFFORT;
  DataSummary summary;
  Status status = summarize_replicate(run, &arena, job, &full, stream_split(&stream, 1), &summary);
  double far_below = FAR_BELOW * test->statistic;
  if (!status && job->is_screened)
    status = search_ratio(run, test, &summary, &quick, far_below, ratio);
  if (status || (job->is_screened && *ratio < far_below)) return status;
  return search_ratio(run, test, &summary, &full, test->statistic - SAME_OPTIMUM, ratio);
}

static TaskResult replicate_result(void *context, size_t turn) {
  const RatioJob *job = context;
  return (TaskResult){.data = &job->ratios[job->first + turn], .size = sizeof(double)};
}

static bool are_pilots_far_below(const RatioJob *job) {
  int count = 0;
  for (int i = 0; i < PILOTS; i++) count += job->ratios[i] < FAR_BELOW * job->test->statistic;
  return count == PILOTS;
}

// Counts one more replicate, and returns whether the answer is clear. The p-value at an early stop
// is that of Besag and Clifford (1991).
static bool count_replicate(const RatioJob *job, size_t *reached, RatioVerdict *verdict) {
  const RatioTest *test = job->test;
  double statistic = job->ratios[verdict->replicates++];
  verdict->failed += isnan(statistic);
  *reached += statistic >= test->statistic - SAME_OPTIMUM;
  double proper = (double)(verdict->replicates - verdict->failed), above = (double)*reached;
  bool is_hopeless = test->may_stop && above >= USUAL_LEVEL * (double)(test->replicates + 1);
  if (proper > 0) verdict->p_value = is_hopeless ? above / proper : (above + 1) / (proper + 1);
  return is_hopeless || (test->may_stop && above == 0 && proper >= CLEAR_REPLICATES);
}

static size_t batch_end(const RatioJob *job) {
  size_t end = job->first < PILOTS ? PILOTS : (job->first / BATCH + 1) * BATCH;
  bool needs_batches = job->first < PILOTS || job->test->may_stop;
  return needs_batches && end < job->test->replicates ? end : job->test->replicates;
}

static Status run_batches(Run *run, RatioJob *job, RatioVerdict *verdict) {
  size_t reached = 0;
  for (job->first = 0; job->first < job->test->replicates; job->first = verdict->replicates) {
    size_t end = batch_end(job);
    if (job->first == PILOTS)
      job->is_screened = job->test->search.starts > QUICK_EFFORT && are_pilots_far_below(job);
    Tasks tasks = {.count = end - job->first,
                   .step = run_replicate,
                   .result = replicate_result,
                   .context = job};
    Status status = tasks_run(run, &tasks);
    if (status) return status;
    while (verdict->replicates < end)
      if (count_replicate(job, &reached, verdict)) return STATUS_OK;
  }
  return STATUS_OK;
}

// What rounding has added to a column's fitted variances (Sheppard), and a prior's blur.
static double added_variance(const Problem *problem, const ConjugatePrior *prior, int column) {
  return problem->ties[column].grain + (prior ? prior->blur[problem->column_order[column]] : 0);
}

// Replicates are rounded, which must not widen the groups a second time. A group that cannot spare
// so much stays as it is. `work` holds a covariance.
static void unround(const Problem *problem, const ConjugatePrior *prior, const Ellipsoids *all,
                    int group, double *work) {
  size_t p = all->columns, step = all->is_dense ? p + 1 : 1;
  double *covariance = ellipsoid_covariance(all, group);
  memcpy(work, covariance, ellipsoid_size(all) * sizeof *work);
  bool is_positive = true;
  for (int j = 0; j < all->columns; j++) {
    work[j * step] -= added_variance(problem, prior, j);
    is_positive &= work[j * step] > 0;
  }
  if (!is_positive || (all->is_dense && !cholesky(all->columns, work))) return;
  for (int j = 0; j < all->columns; j++) covariance[j * step] -= added_variance(problem, prior, j);
}

// The mixture that the replicates are drawn from. Test arena->failed afterwards.
static Mixture null_mixture(Arena *arena, const Origin *origin, const RatioTest *test) {
  Mixture null = origin_sort_mixture(origin, arena, &test->fit);
  if (arena->failed || rows_numbers(&origin->problem.rows) == 0) return null;
  Ellipsoids all = ellipsoids_of(&null);
  double *work = arena_doubles(arena, ellipsoid_size(&all));
  if (!work) return null;
  for (int g = 0; g < all.groups; g++)
    unround(&origin->problem, test->requests[0].model.prior, &all, g, work);
  return null;
}

// docs/methods.md: The test for one more group.
Status ratio_test_run(Run *run, const Origin *origin, const RatioTest *test,
                      RatioVerdict *verdict) {
  SCOPED Arena arena = {0};
  Mixture fit = null_mixture(&arena, origin, test);
  RatioJob job = {
      .run = run,
      .test = test,
      .recipe = {.kind = REPLICATE_RECORDED,
                 .origin = origin,
                 .mixture = &fit,
                 .needs_scaling = origin_needs_scaling(origin, &test->requests[1].model)},
      .ratios = arena_alloc(&arena, test->replicates, sizeof(double))};
  if (arena.failed) return run_out_of_memory(run);
  *verdict = (RatioVerdict){.p_value = NAN};
  Status status = run_batches(run, &job, verdict);
  run_report(run, test->label, 1);
  return status;
}
