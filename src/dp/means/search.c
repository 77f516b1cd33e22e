// Iterated local search for DP-means. A trial adds centres, merges clusters or does both, sweeps a
// few times, and is kept if the objective fell. A kind of trial that succeeds doubles its size.
#include "dp/means/steps.h"

#include "parallel/tasks.h"
#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <string.h>

enum {
  TRIAL_SWEEPS = 6,       // by which a good trial has shown its gain
  TRIAL_MEDIAN_STEPS = 2, // in each, as the next sweep moves the medians anyway
  // The patience is the number of failed trials in a row that end a search.
  LEAST_PATIENCE = 9, // three of each move
  MOST_PATIENCE = 450,
  PATIENCE_PER_CLUSTER = 30,
  // A sweep's overheads, as so many further columns and clusters.
  OVERHEAD_COLUMNS = 4,
  OVERHEAD_CLUSTERS = 8,
  CLUSTERS_PER_EXCHANGE = 12, // moves this far apart seldom disturb each other
};

// What limits the patience on large data: the multiplications in one sweep of each failed trial.
static const double PATIENCE_WORK = 1e8;

// In lambdas: a merge that costs more, or a new centre where less cost is left, cannot pay.
static const double HOPELESS_MERGE = 100, HOPELESS_COST = 1e-3;

// A trial stops at a sweep that gains less than this fraction of its cost.
static const double TRIAL_TOLERANCE = 1e-5;

// A merge's cost is multiplied by 1 plus up to this, so that one trial differs from the next.
static const double MERGE_NOISE = 2;

// The fraction of the objective that counts as progress grows with the rows, within these bounds,
// or large data would creep on for ever.
static const double PROGRESS_PER_ROW = 1e-8, LEAST_PROGRESS = 1e-9, MOST_PROGRESS = 1e-3;

typedef enum { ADD, MERGE, EXCHANGE, MOVES } Move;

typedef struct {
  Run *run;
  Stream *stream;
  double lambda;
  int max_groups;
  Means *best, trial;
} LocalSearch;

static double objective(const Means *means, double lambda) {
  return means->cost + lambda * means->count;
}

static Status copy_state(Run *run, const Means *from, Means *to) {
  Status status = means_reserve(run, to, from->count);
  if (status) return status;
  size_t rows = from->data->rows, count = from->count;
  memcpy(to->centers, from->centers, count * from->data->columns * sizeof(double));
  memcpy(to->totals, from->totals, count * means_total_width(from) * sizeof(double));
  memcpy(to->labels, from->labels, rows * sizeof *to->labels);
  memcpy(to->distances, from->distances, rows * sizeof *to->distances);
  to->count = from->count;
  to->cost = from->cost;
  return STATUS_OK;
}

static Status start_copy(Run *run, Arena *arena, const Means *from, Means *to) {
  *to = (Means){.data = from->data,
                .weights = from->weights,
                .has_gaps = from->has_gaps,
                .metric = from->metric,
                .mean = from->mean,
                .arena = arena,
                .median_steps = TRIAL_MEDIAN_STEPS};
  to->labels = arena_alloc(arena, from->data->rows + TILE_ROWS, sizeof *to->labels);
  to->distances = arena_doubles(arena, from->data->rows);
  return copy_state(run, from, to);
}

// Opens clusters at rows drawn in proportion to their distances, by systematic sampling.
static Status add_centers(LocalSearch *search, int count) {
  Means *means = &search->trial;
  double step = means->cost / count;
  double rest = step * stream_uniform(search->stream);
  for (size_t i = 0; i < means->data->rows && count > 0; i++) {
    if (means_weight(means, i) == 0) continue;
    rest -= means_weight(means, i) * means->distances[i];
    if (rest >= 0) continue;
    if (means_open(search->run, means, i)) return STATUS_NO_MEMORY;
    means_fill_center(means, means->count - 1, means_center(means, means->labels[i]));
    rest = fmax(0, rest + step);
    count--;
  }
  return STATUS_OK;
}

// Ward's cost of merging two clusters. It is exact for squared distances and a guide for the rest.
// docs/dirichlet-methods.md: DP-means.
static double merge_cost(const Means *means, int a, int b) {
  const double *x = means_center(means, a), *y = means_center(means, b);
  double squares = 0;
  for (int j = 0; j < means->data->columns; j++) squares += (x[j] - y[j]) * (x[j] - y[j]);
  double m = means_total(means, a)[TOTAL_SIZE], n = means_total(means, b)[TOTAL_SIZE];
  return m * n / (m + n) * (means->metric == METRIC_SQUARED ? squares : sqrt(squares));
}

// The cheapest merge of the cluster at `rank` in the order of the centres' first column. It looks
// to either side only while the gap in that column alone costs less than the best so far.
static int32_t find_partner(const Means *means, const size_t *order, size_t rank, double *least) {
  int own = (int)order[rank], partner = own;
  double size = means_total(means, own)[TOTAL_SIZE];
  *least = INFINITY;
  for (int direction = -1; direction <= 1; direction += 2)
    for (size_t next = rank + direction; next < (size_t)means->count; next += direction) {
      int other = (int)order[next];
      double gap = fabs(*means_center(means, own) - *means_center(means, other));
      if (size / (size + 1) * (means->metric == METRIC_SQUARED ? gap * gap : gap) > *least) break;
      double cost = merge_cost(means, own, other);
      if (!(cost < *least)) continue;
      *least = cost;
      partner = other;
    }
  return partner;
}

static Status find_partners(Run *run, const Means *means, size_t *order, int32_t *partners,
                            double *costs) {
  gsl_sort_index(order, means->centers, means->data->columns, means->count);
  for (size_t rank = 0; rank < (size_t)means->count; rank++) {
    partners[order[rank]] = find_partner(means, order, rank, &costs[order[rank]]);
    if (run_poll(run)) return STATUS_CANCELLED;
  }
  return STATUS_OK;
}

// Pools two clusters' totals. False if they are one, or either has been in a merge already.
static bool merge_totals(const Means *means, int gone, int kept) {
  double *from = means_total(means, gone), *to = means_total(means, kept);
  if (gone == kept || from[TOTAL_MOVES] > 0 || to[TOTAL_MOVES] > 0) return false;
  for (size_t i = 0; i < means_total_width(means); i++) to[i] += from[i];
  to[TOTAL_MOVES] = 1;
  from[TOTAL_MOVES] = 1;
  from[TOTAL_SIZE] = 0;
  return true;
}

// Merges up to `count` pairs that cost at most `costliest`, and cheap ones first.
static Status merge_clusters(LocalSearch *search, int count, double costliest) {
  SCOPED Arena arena = {0};
  Means *means = &search->trial;
  size_t k = means->count, *order = arena_alloc(&arena, k, sizeof *order);
  int32_t *partners = arena_alloc(&arena, 2 * k, sizeof *partners);
  double *costs = arena_doubles(&arena, k);
  if (arena.failed) return run_out_of_memory(search->run);
  int32_t *merged_into = partners + k;
  if (find_partners(search->run, means, order, partners, costs)) return STATUS_CANCELLED;
  for (size_t c = 0; c < k; c++) {
    costs[c] *= 1 + MERGE_NOISE * stream_uniform(search->stream);
    merged_into[c] = (int32_t)c;
  }
  gsl_sort_index(order, costs, 1, k);
  for (size_t rank = 0; rank < k; rank++) {
    int gone = (int)order[rank];
    if (count <= 0 || !(costs[gone] <= costliest)) break;
    if (!merge_totals(means, gone, partners[gone])) continue;
    merged_into[gone] = partners[gone];
    count--;
  }
  return means_recenter(search->run, means, merged_into);
}

static Status sweep_trial(LocalSearch *search) {
  MeansRules rules = {.lambda = INFINITY,
                      .tolerance = TRIAL_TOLERANCE * search->trial.cost,
                      .max_iterations = TRIAL_SWEEPS};
  return means_converge(search->run, &search->trial, rules);
}

// A tiny lambda makes sweeps dear, and leaves almost no cost to gain: so hopeless trials end early.
// docs/dirichlet-methods.md: DP-means.
static Status make_trial(LocalSearch *search, Move move, int size) {
  Means *trial = &search->trial;
  Status status = copy_state(search->run, search->best, trial);
  if (status || (move != MERGE && trial->cost <= HOPELESS_COST * search->lambda)) return status;
  if (move != MERGE) status = add_centers(search, size);
  if (!status && move != MERGE) status = sweep_trial(search);
  if (status || move == ADD) return status;
  int before = trial->count;
  status = move == MERGE ? merge_clusters(search, size, HOPELESS_MERGE * search->lambda)
                         : merge_clusters(search, before - search->best->count, INFINITY);
  return status || trial->count == before ? status : sweep_trial(search);
}

static void keep_trial(LocalSearch *search) {
  Means kept = search->trial;
  search->trial = *search->best;
  *search->best = kept;
}

static int patience(const Means *means) {
  double work = (double)means->data->rows * (means->data->columns + OVERHEAD_COLUMNS) *
                (means->count + OVERHEAD_CLUSTERS);
  return (int)fmax(
      LEAST_PATIENCE,
      fmin(fmin(MOST_PATIENCE, (double)PATIENCE_PER_CLUSTER * means->count), PATIENCE_WORK / work));
}

static double least_progress(const Means *means) {
  return fmax(LEAST_PROGRESS, fmin(MOST_PROGRESS, PROGRESS_PER_ROW * (double)means->data->rows));
}

// Tries the moves from `first_move` on in turn, until its patience is used up.
static Status improve(LocalSearch *search, Move first_move) {
  int sizes[MOVES] = {[ADD] = 1, [MERGE] = 1, [EXCHANGE] = 1};
  Move move = first_move;
  for (int failures = 0; failures < patience(search->best);) {
    const Means *best = search->best;
    int size = move == EXCHANGE
                   ? 1 + (int)stream_below(search->stream, 2 + best->count / CLUSTERS_PER_EXCHANGE)
                   : sizes[move];
    Status status = make_trial(search, move, size);
    if (status) return status;
    double before = objective(best, search->lambda);
    double gain = before - objective(&search->trial, search->lambda);
    if (search->trial.count > search->max_groups) gain = 0;
    if (gain > 0) keep_trial(search);
    if (gain > before * least_progress(best)) {
      failures = 0;
      sizes[move] = 2 * size < best->count ? 2 * size : best->count;
    } else if (move != EXCHANGE && size > 1) {
      sizes[move] = size / 2;
    } else {
      failures++;
      move = move == EXCHANGE ? first_move : move + 1;
    }
  }
  return STATUS_OK;
}

Status means_grow(Run *run, Means *means, int groups, bool then_improve, Stream *stream) {
  LocalSearch search = {.run = run, .stream = stream, .max_groups = groups, .best = means};
  Status status = means_measure(run, means);
  if (!status) status = start_copy(run, means->arena, means, &search.trial);
  while (!status && means->count < groups) {
    int missing = groups - means->count;
    status = make_trial(&search, ADD, missing < means->count ? missing : means->count);
    if (status || !(search.trial.cost < means->cost)) break;
    keep_trial(&search);
  }
  return status || !then_improve ? status : improve(&search, EXCHANGE);
}

typedef struct {
  double objective;
  int32_t count, labels[];
} RestartResult;

typedef struct {
  const Means *start;
  MeansRules rules;
  const Stream *stream;
  char *found;
  size_t found_size;
} RestartsJob;

static TaskResult restart_result(void *context, size_t index) {
  const RestartsJob *job = context;
  return (TaskResult){.data = job->found + index * job->found_size, .size = job->found_size};
}

static Status restart(Run *run, void *context, size_t index, int worker) {
  (void)worker;
  const RestartsJob *job = context;
  SCOPED Arena arena = {0};
  Stream stream = stream_split(job->stream, index);
  Means best;
  LocalSearch search = {
      .run = run,
      .stream = &stream,
      .lambda = job->rules.lambda,
      .max_groups = job->rules.max_groups,
      .best = &best,
  };
  Status status = start_copy(run, &arena, job->start, &best);
  if (!status) status = start_copy(run, &arena, job->start, &search.trial);
  if (!status) status = improve(&search, ADD);
  if (status) return status;
  RestartResult *found = restart_result(context, index).data;
  found->objective = objective(&best, search.lambda);
  found->count = best.count;
  memcpy(found->labels, best.labels, best.data->rows * sizeof *best.labels);
  return STATUS_OK;
}

Status means_search(Run *run, Means *means, MeansRules rules, int starts, const Stream *stream) {
  SCOPED Arena arena = {0};
  size_t rows = means->data->rows;
  size_t size =
      sizeof(RestartResult) + divide_up(rows * sizeof(int32_t), sizeof(double)) * sizeof(double);
  RestartsJob job = {.start = means, .rules = rules, .stream = stream, .found_size = size};
  job.found = arena_alloc(&arena, starts, job.found_size);
  if (arena.failed) return run_out_of_memory(run);
  Tasks tasks = {
      .label = "DP-means search",
      .count = starts,
      .step = restart,
      .result = restart_result,
      .context = &job,
  };
  Status status = tasks_run(run, &tasks);
  if (status) return status;
  const RestartResult *best = restart_result(&job, 0).data;
  for (int i = 1; i < starts; i++) {
    const RestartResult *found = restart_result(&job, i).data;
    if (found->objective < best->objective) best = found;
  }
  memcpy(means->labels, best->labels, rows * sizeof *means->labels);
  status = means_rebuild(run, means, best->count);
  return status ? status : means_converge(run, means, rules);
}
