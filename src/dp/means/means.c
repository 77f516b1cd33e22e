#include "dp/means/steps.h"

#include "data/dataset.h"
#include "kernels/reading.h"
#include <math.h>
#include <string.h>

enum { EXACT_MEDIAN_STEPS = 1000 }; // only a guard: a geometric median converges in dozens

Status means_reserve(Run *run, Means *means, int count) {
  if (count <= means->capacity) return STATUS_OK;
  size_t capacity = 2 * (size_t)count, p = means->data->columns, width = means_total_width(means);
  double *centers = arena_doubles(means->arena, capacity * p);
  double *totals = arena_doubles(means->arena, capacity * width);
  if (means->arena->failed) return run_out_of_memory(run);
  if (means->count) {
    memcpy(centers, means->centers, means->count * p * sizeof *centers);
    memcpy(totals, means->totals, means->count * width * sizeof *totals);
  }
  means->centers = centers;
  means->totals = totals;
  means->capacity = (int)capacity;
  return STATUS_OK;
}

Status means_open(Run *run, Means *means, size_t row) {
  Status status = means_reserve(run, means, means->count + 1);
  if (status) return status;
  dataset_read_row(means->data, row, means_center(means, means->count));
  memset(means_total(means, means->count), 0, means_total_width(means) * sizeof(double));
  means->count++;
  return STATUS_OK;
}

static void total_tile(void *context, Tile tile, size_t first, int count, double *sums) {
  const Means *means = context;
  size_t width = means_total_width(means);
  for (int i = 0; i < count; i++) {
    double *total = sums + means->labels[first + i] * width;
    if (means->weights) {
      total[TOTAL_MOVES]++;
      means_total_irregular(means, tile, i, first + i, total);
    } else {
      means_total_row(tile, i, 1, total);
    }
  }
}

static Status total_rows(Run *run, Means *means) {
  size_t width = means->count * means_total_width(means);
  return tile_sum(run, means->data, 0, total_tile, means, width, means->totals);
}

static Status drop_empty(Run *run, Means *means, const int32_t *merged_into) {
  int kept = 0;
  while (kept < means->count && means_total(means, kept)[TOTAL_SIZE] > 0) kept++;
  if (kept == means->count) return STATUS_OK;
  SCOPED Arena arena = {0};
  int32_t *renamed = arena_alloc(&arena, means->count, sizeof *renamed);
  if (arena.failed) return run_out_of_memory(run);
  kept = 0;
  for (int c = 0; c < means->count; c++) {
    if (means_total(means, c)[TOTAL_SIZE] == 0) continue;
    memmove(means_center(means, kept), means_center(means, c),
            means->data->columns * sizeof(double));
    memmove(means_total(means, kept), means_total(means, c),
            means_total_width(means) * sizeof(double));
    renamed[c] = kept++;
  }
  if (merged_into)
    for (int c = 0; c < means->count; c++) renamed[c] = renamed[merged_into[c]];
  for (size_t i = 0; i < means->data->rows; i++) means->labels[i] = renamed[means->labels[i]];
  means->count = kept;
  return STATUS_OK;
}

// The means of the changed clusters whose size is at most `largest`. A cell that none of its
// rows has stays as it is.
static void place_means(Means *means, double largest) {
  for (int c = 0; c < means->count; c++) {
    const double *total = means_total(means, c);
    if (total[TOTAL_MOVES] == 0 || total[TOTAL_SIZE] > largest) continue;
    for (int j = 0; j < means->data->columns; j++) {
      double weight = means_cell_weight(means, c, j);
      if (weight > 0) means_center(means, c)[j] = total[TOTAL_SUMS + j] / weight;
    }
  }
}

// docs/dirichlet-methods.md: DP-means.
Status means_recenter(Run *run, Means *means, const int32_t *merged_into) {
  Status status = drop_empty(run, means, merged_into);
  if (status) return status;
  if (means->metric == METRIC_SQUARED) {
    place_means(means, INFINITY);
  } else if (means->metric == METRIC_MANHATTAN || means->data->columns == 1) {
    status = means_place_medians(run, means);
  } else {
    place_means(means, 2); // any point between two rows is a median of them: take the middle
    status = means_place_geometric_medians(run, means);
  }
  for (int c = 0; c < means->count; c++) means_total(means, c)[TOTAL_MOVES] = 0;
  return status;
}

Status means_rebuild(Run *run, Means *means, int count) {
  Status status = means_reserve(run, means, count);
  if (status) return status;
  means->count = count;
  status = total_rows(run, means);
  if (status) return status;
  for (int c = 0; c < count; c++)
    memcpy(means_center(means, c), means->mean, means->data->columns * sizeof(double));
  place_means(means, INFINITY);
  return means_recenter(run, means, NULL);
}

Status means_start(Run *run, Means *means) {
  const Dataset *data = means->data;
  means->median_steps = EXACT_MEDIAN_STEPS;
  means->labels = arena_alloc(means->arena, data->rows + TILE_ROWS, sizeof *means->labels);
  means->distances = arena_doubles(means->arena, data->rows);
  means->mean = arena_doubles(means->arena, data->columns);
  Status status = means_reserve(run, means, 1);
  if (!status && means->has_gaps) status = means_weigh_rows(run, means);
  if (status) return status;
  means->count = 1;
  status = total_rows(run, means);
  place_means(means, INFINITY);
  memcpy(means->mean, means->centers, data->columns * sizeof(double));
  return status;
}

static void measure_tile(void *context, Tile tile, size_t first, int count, double *cost) {
  const Means *means = context;
  for (int i = 0; i < count; i++) {
    const double *center = means_center(means, means->labels[first + i]);
    double weight = means_weight(means, first + i);
    means->distances[first + i] = means_distance(means, center, tile.values + i, TILE_STRIDE);
    if (weight > 0) *cost += weight * means->distances[first + i];
  }
}

Status means_measure(Run *run, Means *means) {
  return tile_sum(run, means->data, 0, measure_tile, means, 1, &means->cost);
}

// Lets the rows from .. count - 1 of a tile move to the centres from `center` on, where nearer.
static void offer_centers(Means *means, Tile tile, size_t first, int from, int count, int center) {
  Nearest nearest;
  means_find_nearest(tile, means, center, &nearest);
  for (int i = from; i < count; i++) {
    if (!(nearest.distances[i] < means->distances[first + i])) continue;
    means->distances[first + i] = nearest.distances[i];
    means->labels[first + i] = nearest.labels[i];
  }
}

// The one step that must see the rows in order: each has its nearest old centre already, and here
// meets the centres that the rows before it have opened.
// docs/dirichlet-methods.md: DP-means.
static Status open_in_order(Run *run, Means *means, MeansRules rules, int old_count) {
  SCOPED Arena arena = {0};
  const Dataset *data = means->data;
  double *values = arena_doubles(&arena, tile_offset(data->columns));
  if (arena.failed) return run_out_of_memory(run);
  for (size_t first = 0; first < data->rows; first += TILE_ROWS) {
    int count = tile_count(data->rows - first);
    Tile tile = {.values = values, .rows = tile_padded(count), .columns = data->columns};
    kernels()->load_tile(data, first, count, values);
    offer_centers(means, tile, first, 0, count, old_count);
    for (int i = 0; i < count; i++) {
      if (means->distances[first + i] > rules.lambda) {
        // The first cluster is no row's own, and empties if every row opens one.
        if (means->count > rules.max_groups) return STATUS_INVALID;
        if (means_open(run, means, first + i)) return STATUS_NO_MEMORY;
        offer_centers(means, tile, first, i, count, means->count - 1);
      }
      means->cost += means->distances[first + i];
    }
    if (run_poll(run)) return STATUS_CANCELLED;
  }
  return STATUS_OK;
}

// How far the opening of clusters has come.
typedef struct {
  Status status;
  int count;
  double cost;
} Opening;

static size_t opened_size(const Means *means, int old_count) {
  return (size_t)(means->count - old_count) * means->data->columns * sizeof(double);
}

// Takes over an opening from another rank, with `receive` for its centres.
static Status adopt_opening(Run *run, Means *means, Opening opening, int old_count,
                            void (*receive)(Shard, void *, size_t)) {
  if (means_reserve(run, means, opening.count)) return STATUS_NO_MEMORY;
  means->count = opening.count;
  means->cost = opening.cost;
  receive(means->data->shard, means_center(means, old_count), opened_size(means, old_count));
  return opening.status;
}

// The ranks take turns, in the order of their rows.
static Status open_clusters(Run *run, Means *means, MeansRules rules) {
  Shard shard = means->data->shard;
  int old_count = means->count;
  Opening opening = {.count = old_count};
  shard_await(shard, &opening, sizeof opening);
  Status status = adopt_opening(run, means, opening, old_count, shard_await);
  if (!status)
    status = (means->weights ? means_open_irregular : open_in_order)(run, means, rules, old_count);
  if (status && status != STATUS_INVALID) return status;
  opening = (Opening){.status = status, .count = means->count, .cost = means->cost};
  shard_pass(shard, &opening, sizeof opening);
  shard_pass(shard, means_center(means, old_count), opened_size(means, old_count));
  shard_conclude(shard, &opening, sizeof opening);
  status = adopt_opening(run, means, opening, old_count, shard_conclude);
  for (int c = old_count; c < means->count; c++) means_fill_center(means, c, means->mean);
  if (status != STATUS_INVALID) return status ? status : total_rows(run, means);
  return run_fail(run, STATUS_INVALID,
                  "lambda = %g opens more than %d clusters; raise lambda or max_groups",
                  rules.lambda, rules.max_groups);
}

typedef enum { SWEEP_SETTLED, SWEEP_MOVED, SWEEP_OPENED } SweepOutcome;

static Status sweep(Run *run, Means *means, MeansRules rules, Assigner *assigner,
                    SweepOutcome *outcome) {
  Status status = means_assign(run, means, rules.lambda, assigner);
  if (status) return status;
  // The grand mean that starts the run is not yet the centre that every metric wants.
  bool unplaced = means->metric != METRIC_SQUARED && means->totals[TOTAL_MOVES] > 0;
  *outcome = assigner->moves > 0 || unplaced ? SWEEP_MOVED : SWEEP_SETTLED;
  if (assigner->has_far_rows) {
    *outcome = SWEEP_OPENED;
    status = open_clusters(run, means, rules);
  }
  return status ? status : means_recenter(run, means, NULL);
}

static Status sweep_until_settled(Run *run, Means *means, MeansRules rules) {
  SCOPED Arena arena = {0};
  Assigner assigner = means_assigner(&arena, means, rules.tolerance > 0);
  if (arena.failed) return run_out_of_memory(run);
  double objective = INFINITY;
  means->converged = false;
  means->iterations = 0;
  while (means->iterations < rules.max_iterations && !means->converged) {
    SweepOutcome outcome = SWEEP_SETTLED;
    Status status = sweep(run, means, rules, &assigner, &outcome);
    if (status) return status;
    means->iterations++;
    double previous = objective;
    objective = means->cost + (isinf(rules.lambda) ? 0 : rules.lambda * means->count);
    // Opening always gains, unless lambda is below the rounding error of a centre.
    bool stalled = outcome == SWEEP_OPENED && objective >= previous;
    bool gained_little = rules.tolerance > 0 && previous - objective < rules.tolerance;
    means->converged = outcome == SWEEP_SETTLED || stalled || gained_little;
    if (outcome == SWEEP_SETTLED) return isinf(means->cost) ? means_measure(run, means) : status;
  }
  return means_measure(run, means);
}

// Rows that lack the cells which tell groups apart can keep a needless cluster alive. So clusters
// that lack a column go once, and open again if they are needed.
// docs/dirichlet-methods.md: DP-means.
Status means_converge(Run *run, Means *means, MeansRules rules) {
  Status status = sweep_until_settled(run, means, rules);
  int done = means->iterations;
  bool may_go_on = means->has_gaps && isfinite(rules.lambda) && done < rules.max_iterations;
  if (status || !may_go_on || !means_empty_partial(means)) return status;
  rules.max_iterations -= done;
  status = drop_empty(run, means, NULL);
  if (!status) status = means_predict(run, means);
  if (!status) status = total_rows(run, means);
  if (!status) status = means_recenter(run, means, NULL);
  if (!status) status = sweep_until_settled(run, means, rules);
  means->iterations += done;
  return status;
}

static void offer_last_center(void *context, Tile tile, size_t first, int count, double *sums) {
  (void)sums;
  Means *means = context;
  offer_centers(means, tile, first, 0, count, means->count - 1);
}

// docs/dirichlet-methods.md: DP-means.
Status means_farthest_first(Run *run, Means *means, int rounds, double *distance) {
  // The sweep's own kernel measures, so that a lambda of this distance is not exceeded by rounding.
  Status status = means_predict(run, means);
  *distance = 0;
  double *reaches =
      means->weights ? arena_doubles(means->arena, means->data->rows) : means->distances;
  for (int round = 0; round < rounds && !status; round++) {
    if (!reaches || means_reserve(run, means, means->count + 1)) return run_out_of_memory(run);
    if (means->weights)
      for (size_t i = 0; i < means->data->rows; i++) reaches[i] = means_reach(means, i);
    double farthest = dataset_extreme(means->data, reaches, 1, means_center(means, means->count));
    if (farthest == 0) break;
    means_fill_center(means, means->count, means->mean);
    *distance = farthest;
    means->count++;
    status = tile_sum(run, means->data, 0, offer_last_center, means, 1, &(double){0});
  }
  return status;
}
