// Gives each row to its nearest centre. On large data that waits for memory, so later sweeps read a
// copy in single precision, which shows beyond its rounding error that most rows stay. Only the
// others are measured in full, and so the result is the same to the last bit.
#include "dp/means/steps.h"

#include "kernels/reading.h"

#include <math.h>
#include <string.h>

enum { FEWEST_SCREENED_ROWS = 1024 }; // fewer stay in the cache, and the copy would not pay

// The sums of a pass over the rows. The changes to each cluster's totals follow them.
enum { PASS_COST, PASS_FAR_TILES, PASS_MOVES, PASS_TOTALS };

void means_find_nearest(Tile tile, const Means *means, int first, Nearest *nearest) {
  const double *centers = means->centers;
  Metric metric = means->metric;
  int end = means->count;
  for (int i = 0; i < tile.rows; i++) nearest->distances[i] = INFINITY;
  memset(nearest->labels, 0, sizeof nearest->labels);
  if (means->has_gaps)
    means_nearest_with_gaps(tile, means, first, nearest);
  else if (metric == METRIC_MANHATTAN)
    kernels()->nearest_manhattan(tile, centers, first, end, nearest->distances, nearest->labels);
  else
    kernels()->nearest_squared(tile, centers, first, end, nearest->distances, nearest->labels);
  if (metric == METRIC_EUCLIDEAN)
    for (int i = 0; i < tile.rows; i++) nearest->distances[i] = sqrt(nearest->distances[i]);
}

typedef struct {
  Means *means;
  double lambda;
  const Assigner *assigner;
  Screen screen;
  double *tiles; // one for each worker
} NearestJob;

static void measure_rows(const NearestJob *job, Tile tile, int count, Nearest *nearest,
                         double *sums) {
  means_find_nearest(tile, job->means, 0, nearest);
  double farthest = 0;
  sums[PASS_COST] += kernels()->sum_distances(count, nearest->distances, &farthest);
  sums[PASS_FAR_TILES] += farthest > job->lambda;
}

// Only the rows that move touch the totals, and after the first sweeps few do.
static void move_row(const Means *means, Tile tile, int i, size_t row, int32_t to, double *sums) {
  int32_t from = means->labels[row];
  if (from == to) return;
  size_t width = means_total_width(means);
  means_total_row(tile, i, -1, sums + PASS_TOTALS + from * width);
  means_total_row(tile, i, 1, sums + PASS_TOTALS + to * width);
  means->labels[row] = to;
  sums[PASS_MOVES]++;
}

static void copy_tile(Tile tile, float *copy) {
  for (int j = 0; j < tile.columns; j++, copy += TILE_ROWS)
    for (int i = 0; i < tile.rows; i++) copy[i] = (float)tile_column(tile, j)[i];
}

static void assign_tile(void *context, Tile tile, size_t first, int count, double *sums) {
  const NearestJob *job = context;
  const Means *means = job->means;
  // These arrive from memory while the distances are worked out.
  for (int i = 0; i < count; i += TILE_PADDING) {
    __builtin_prefetch(means->distances + first + i, 1);
    __builtin_prefetch(means->labels + first + i);
  }
  if (job->assigner->copy && !job->assigner->is_copied)
    copy_tile(tile, job->assigner->copy + first * tile.columns);
  Nearest nearest;
  measure_rows(job, tile, count, &nearest, sums);
  memcpy(means->distances + first, nearest.distances, count * sizeof(double));
  if (memcmp(means->labels + first, nearest.labels, count * sizeof(int32_t)) == 0) return;
  for (int i = 0; i < count; i++) move_row(means, tile, i, first + i, nearest.labels[i], sums);
}

// It makes the totals afresh, as weights that came and went would not leave an exact 0.
static void assign_irregular_tile(void *context, Tile tile, size_t first, int count, double *sums) {
  const NearestJob *job = context;
  const Means *means = job->means;
  size_t width = means_total_width(means);
  double *totals = sums + PASS_TOTALS;
  Nearest nearest;
  means_find_nearest(tile, means, 0, &nearest);
  for (int i = 0; i < count; i++) {
    size_t row = first + i;
    int32_t from = means->labels[row], to = nearest.labels[i];
    means->labels[row] = to;
    means->distances[row] = nearest.distances[i];
    if (means->weights[row] == 0) continue;
    sums[PASS_COST] += means->weights[row] * nearest.distances[i];
    sums[PASS_FAR_TILES] += means_reach(means, row) > job->lambda;
    means_total_irregular(means, tile, i, row, totals + to * width);
    if (from == to) continue;
    totals[from * width + TOTAL_MOVES]++;
    totals[to * width + TOTAL_MOVES]++;
    sums[PASS_MOVES]++;
  }
}

static void clear_totals_but_moves(Means *means) {
  for (int c = 0; c < means->count; c++)
    for (size_t i = TOTAL_SIZE; i < means_total_width(means); i++) means_total(means, c)[i] = 0;
}

static void screen_block(void *context, size_t first, size_t count, int worker, double *sums) {
  const NearestJob *job = context;
  const Means *means = job->means;
  int p = means->data->columns;
  size_t doubtful[BLOCK_ROWS], found = 0, end = first + count;
  for (; first < end; first += TILE_ROWS)
    found += kernels()->screen_rows(&job->screen, job->assigner->copy + first * p,
                                    means->labels + first, first, doubtful + found);
  while (found > 0 && doubtful[found - 1] >= end) found--;
  for (const size_t *rows = doubtful; rows < doubtful + found; rows += TILE_ROWS) {
    int some = tile_count(doubtful + found - rows);
    Tile tile = tile_gather(means->data, rows, some, job->tiles + worker * tile_offset(p));
    Nearest nearest;
    measure_rows(job, tile, some, &nearest, sums);
    for (int i = 0; i < some; i++) move_row(means, tile, i, rows[i], nearest.labels[i], sums);
  }
}

// With u = 6e-8, rounding moves a distance d from a centre of length r by under u (2r + (p + 4) d).
// The factor and the slack cover that for two distances, or for their squares, twice over.
static const double SCREEN_FACTOR = 1.0005, SCREEN_FACTOR_PER_COLUMN = 5e-7;
static const float MANHATTAN_SLACK = 1e-6F, SQUARED_SLACK = 1e-9F, UNDERFLOW_SLACK = 1e-30F;

static Screen make_screen(const Means *means, double lambda, float *centers) {
  int p = means->data->columns;
  bool is_manhattan = means->metric == METRIC_MANHATTAN;
  double longest = 0;
  for (int c = 0; c < means->count; c++) {
    const double *center = means_center(means, c);
    double length = 0;
    for (int j = 0; j < p; j++) {
      centers[(size_t)c * p + j] = (float)center[j];
      length += is_manhattan ? fabs(center[j]) : center[j] * center[j];
    }
    longest = fmax(longest, length);
  }
  return (Screen){
      .columns = p,
      .count = means->count,
      .is_manhattan = is_manhattan,
      .centers = centers,
      .factor = (float)(SCREEN_FACTOR + SCREEN_FACTOR_PER_COLUMN * p),
      .slack = (float)longest * (is_manhattan ? MANHATTAN_SLACK : SQUARED_SLACK) + UNDERFLOW_SLACK,
      .limit = (float)(means->metric == METRIC_EUCLIDEAN ? lambda * lambda : lambda),
  };
}

static Status screen_rows(Run *run, NearestJob *job, size_t width, double *sums) {
  SCOPED Arena arena = {0};
  const Means *means = job->means;
  const Dataset *data = means->data;
  BlockSum plan = block_sum_plan(run, &arena, data, width);
  float *centers = arena_alloc(&arena, (size_t)means->count * data->columns, sizeof *centers);
  job->tiles = arena_doubles(&arena, plan.workers * tile_offset(data->columns));
  if (arena.failed) return run_out_of_memory(run);
  job->screen = make_screen(means, job->lambda, centers);
  Status status = block_sum_run(run, &plan, screen_block, job, sums);
  sums[PASS_COST] = INFINITY;
  if (status || sums[PASS_FAR_TILES] == 0) return status;
  return means_predict(run, job->means);
}

Assigner means_assigner(Arena *arena, const Means *means, bool needs_cost) {
  const Dataset *data = means->data;
  if (needs_cost || means->weights || dataset_total_rows(data) < FEWEST_SCREENED_ROWS)
    return (Assigner){0};
  return (Assigner){.copy =
                        arena_alloc(arena, data->rows + TILE_ROWS, data->columns * sizeof(float))};
}

// docs/dirichlet-methods.md: DP-means.
Status means_assign(Run *run, Means *means, double lambda, Assigner *assigner) {
  SCOPED Arena arena = {0};
  size_t width = PASS_TOTALS + means->count * means_total_width(means);
  double *sums = arena_doubles(&arena, width);
  if (arena.failed) return run_out_of_memory(run);
  NearestJob job = {.means = means, .lambda = lambda, .assigner = assigner};
  TileStep step = means->weights ? assign_irregular_tile : assign_tile;
  if (means->weights) clear_totals_but_moves(means);
  // Clusters that have just opened draw many rows, and are often followed by more.
  Status status = assigner->is_copied && !assigner->has_far_rows
                      ? screen_rows(run, &job, width, sums)
                      : tile_sum(run, means->data, 0, step, &job, width, sums);
  assigner->is_copied = assigner->copy != NULL;
  assigner->has_far_rows = sums[PASS_FAR_TILES] > 0;
  assigner->moves = sums[PASS_MOVES];
  means->cost = sums[PASS_COST];
  for (size_t i = PASS_TOTALS; i < width; i++) means->totals[i - PASS_TOTALS] += sums[i];
  return status;
}

static void predict_tile(void *context, Tile tile, size_t first, int count, double *sums) {
  (void)sums;
  const Means *means = context;
  Nearest nearest;
  means_find_nearest(tile, means, 0, &nearest);
  memcpy(means->distances + first, nearest.distances, count * sizeof *nearest.distances);
  memcpy(means->labels + first, nearest.labels, count * sizeof *nearest.labels);
}

Status means_predict(Run *run, Means *means) {
  return tile_sum(run, means->data, 0, predict_tile, means, 1, &(double){0});
}
