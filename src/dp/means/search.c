// Iterated local search for DP-means. A trial adds centres, merges clusters or does both, sweeps a
// few times, and is kept if the objective fell. A kind of trial that succeeds doubles its size.
#include "dp/means/steps.h"

#include "parallel/tasks.h"
#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <string.h>

enum { TRIAL_SWEEPS = 6, TRIAL_MEDIAN_STEPS = 2, LEAST_PATIENCE = 9, MOST_PATIENCE = 450 };

// The multiplications in one sweep of each failed trial that a search puts up with in a row.
static const double PATIENCE_WORK = 1e8;

static const double HOPELESS_MERGE = 100; // lambdas

typedef enum { ADD, MERGE, EXCHANGE, MOVES } Move;

typedef struct {
  Run *run;
  Stream *stream;
  double lambda;
  int max_groups;
  Means *best, trial;
} Search;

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
  *to = (Means){from->data, from->metric, arena, .median_steps = TRIAL_MEDIAN_STEPS};
  to->labels = arena_alloc(arena, from->data->rows + TILE_ROWS, sizeof *to->labels);
  to->distances = arena_doubles(arena, from->data->rows);
  return copy_state(run, from, to);
}

// Opens clusters at rows drawn in proportion to their distances, by systematic sampling.
static Status add_centers(Search *search, int count) {
  Means *means = &search->trial;
  double step = means->cost / count, rest = step * stream_uniform(search->stream);
  for (size_t i = 0; i < means->data->rows && count > 0; i++) {
    rest -= means->distances[i];
    if (rest >= 0) continue;
    if (means_open(search->run, means, i)) return STATUS_NO_MEMORY;
    rest = fmax(0, rest + step);
    count--;
  }
  return STATUS_OK;
}

// Ward's cost of merging two clusters. It is exact for squared distances and a guide for the rest.
static double merge_cost(const Means *means, int a, int b) {
  const double *x = means_center(means, a), *y = means_center(means, b);
  double squares = 0;
  for (int j = 0; j < means->data->columns; j++) squares += (x[j] - y[j]) * (x[j] - y[j]);
  double m = means_total(means, a)[TOTAL_SIZE], n = means_total(means, b)[TOTAL_SIZE];
  return m * n / (m + n) * (means->metric == METRIC_SQUARED ? squares : sqrt(squares));
}

// Each cluster's cheapest merge. The centres are compared in the order of their first column, and
// only while the gap there alone costs less than the best so far.
static Status find_partners(Run *run, const Means *means, size_t *order, int32_t *partners,
                            double *costs) {
  size_t count = means->count;
  gsl_sort_index(order, means->centers, means->data->columns, count);
  for (size_t rank = 0; rank < count; rank++) {
    int a = partners[order[rank]] = (int32_t)order[rank];
    double size = means_total(means, a)[TOTAL_SIZE];
    costs[a] = INFINITY;
    for (int step = -1; step <= 1; step += 2)
      for (size_t other = rank + step; other < count; other += step) {
        int b = (int)order[other];
        double gap = fabs(*means_center(means, a) - *means_center(means, b));
        if (size / (size + 1) * (means->metric == METRIC_SQUARED ? gap * gap : gap) > costs[a])
          break;
        double cost = merge_cost(means, a, b);
        if (cost < costs[a]) costs[a] = cost, partners[a] = b;
      }
    if (run_poll(run)) return STATUS_CANCELLED;
  }
  return STATUS_OK;
}

// Merges up to `count` pairs that cost at most `dearest`, and cheap ones first. Noise in the costs
// lets one trial differ from the next.
static Status merge_clusters(Search *search, int count, double dearest) {
  SCOPED Arena arena = {0};
  Means *means = &search->trial;
  size_t k = means->count, *order = arena_alloc(&arena, k, sizeof *order);
  int32_t *partners = arena_alloc(&arena, 2 * k, sizeof *partners);
  double *costs = arena_doubles(&arena, k);
  if (arena.failed) return run_out_of_memory(search->run);
  int32_t *heirs = partners + k;
  if (find_partners(search->run, means, order, partners, costs)) return STATUS_CANCELLED;
  for (size_t c = 0; c < k; c++) {
    costs[c] *= 1 + 2 * stream_uniform(search->stream);
    heirs[c] = (int32_t)c;
  }
  gsl_sort_index(order, costs, 1, k);
  for (size_t rank = 0; rank < k && count > 0 && costs[order[rank]] <= dearest; rank++) {
    int gone = (int)order[rank];
    double *from = means_total(means, gone), *to = means_total(means, partners[gone]);
    if (from == to || from[TOTAL_MOVES] > 0 || to[TOTAL_MOVES] > 0) continue;
    for (size_t i = 0; i < means_total_width(means); i++) to[i] += from[i];
    from[TOTAL_MOVES] = to[TOTAL_MOVES] = 1;
    from[TOTAL_SIZE] = 0;
    heirs[gone] = partners[gone];
    count--;
  }
  return means_recenter(search->run, means, heirs);
}

static Status settle(Search *search) {
  MeansRules rules = {INFINITY, 1e-5 * search->trial.cost, .max_iterations = TRIAL_SWEEPS};
  return means_converge(search->run, &search->trial, rules);
}

// A tiny lambda makes sweeps dear, and leaves almost no cost to gain: so hopeless trials end early.
static Status make_trial(Search *search, Move move, int size) {
  Means *trial = &search->trial;
  Status status = copy_state(search->run, search->best, trial);
  if (status || (move != MERGE && trial->cost <= 1e-3 * search->lambda)) return status;
  if (move != MERGE) status = add_centers(search, size);
  if (!status && move != MERGE) status = settle(search);
  if (status || move == ADD) return status;
  int before = trial->count;
  status = move == MERGE ? merge_clusters(search, size, HOPELESS_MERGE * search->lambda)
                         : merge_clusters(search, before - search->best->count, INFINITY);
  return status || trial->count == before ? status : settle(search);
}

static void keep_trial(Search *search) {
  Means kept = search->trial;
  search->trial = *search->best;
  *search->best = kept;
}

static int patience(const Means *means) {
  double work = (double)means->data->rows * (means->data->columns + 4) * (means->count + 8);
  return (int)fmax(LEAST_PATIENCE,
                   fmin(fmin(MOST_PATIENCE, 30.0 * means->count), PATIENCE_WORK / work));
}

// Tries the moves from `first_move` on in turn. A gain counts as progress if it is a fair part of
// what one cluster costs, or large data would creep on for ever.
static Status improve(Search *search, Move first_move) {
  int sizes[MOVES] = {1, 1, 1};
  Move move = first_move;
  for (int failures = 0; failures < patience(search->best);) {
    const Means *best = search->best;
    int size = move == EXCHANGE ? 1 + (int)stream_below(search->stream, 2 + best->count / 12)
                                : sizes[move];
    Status status = make_trial(search, move, size);
    if (status) return status;
    double before = objective(best, search->lambda);
    double gain = before - objective(&search->trial, search->lambda);
    if (search->trial.count > search->max_groups) gain = 0;
    if (gain > 0) keep_trial(search);
    if (gain > before * fmax(1e-9, fmin(1e-3, 1e-8 * (double)best->data->rows))) {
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
  Search search = {run, stream, 0, groups, .best = means};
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
} Found;

typedef struct {
  const Means *start;
  MeansRules rules;
  const Stream *stream;
  char *found;
  size_t found_size;
} Restarts;

static TaskResult restart_result(void *context, size_t index) {
  const Restarts *job = context;
  return (TaskResult){job->found + index * job->found_size, job->found_size};
}

static Status restart(Run *run, void *context, size_t index, int worker) {
  (void)worker;
  const Restarts *job = context;
  SCOPED Arena arena = {0};
  Stream stream = stream_split(job->stream, index);
  Means best;
  Search search = {run, &stream, job->rules.lambda, job->rules.max_groups, .best = &best};
  Status status = start_copy(run, &arena, job->start, &best);
  if (!status) status = start_copy(run, &arena, job->start, &search.trial);
  if (!status) status = improve(&search, ADD);
  if (status) return status;
  Found *found = restart_result(context, index).data;
  found->objective = objective(&best, search.lambda);
  found->count = best.count;
  memcpy(found->labels, best.labels, best.data->rows * sizeof *best.labels);
  return STATUS_OK;
}

Status means_search(Run *run, Means *means, MeansRules rules, int starts, const Stream *stream) {
  SCOPED Arena arena = {0};
  size_t rows = means->data->rows;
  Restarts job = {means, rules, stream, .found_size = sizeof(Found) + (rows + 1) / 2 * 8};
  job.found = arena_alloc(&arena, starts, job.found_size);
  if (arena.failed) return run_out_of_memory(run);
  Status status =
      tasks_run(run, &(Tasks){"DP-means search", starts, restart, restart_result, .context = &job});
  if (status) return status;
  const Found *best = restart_result(&job, 0).data;
  for (int i = 1; i < starts; i++) {
    const Found *found = restart_result(&job, i).data;
    if (found->objective < best->objective) best = found;
  }
  memcpy(means->labels, best->labels, rows * sizeof *means->labels);
  status = means_rebuild(run, means, best->count);
  return status ? status : means_converge(run, means, rules);
}
