// The centres of DP-means under the Manhattan and the Euclidean distance.
#include "dp/means/steps.h"

#include "dp/access.h"
#include "parallel/threads.h"
#include <gsl/gsl_statistics_double.h>
#include <math.h>

typedef struct {
  const Means *means;
  double *values; // for each worker, one for each row
  size_t *ends;   // for each worker, one for each cluster
} Medians;

static bool has_changed(const Means *means, int cluster) {
  return means_total(means, cluster)[TOTAL_MOVES] > 0;
}

// A median is no sum, so this reads whole columns.
static Status place_column_medians(Run *run, void *context, size_t column, int worker) {
  (void)run;
  const Medians *job = context;
  const Means *means = job->means;
  double *values = job->values + worker * means->data->rows;
  size_t *ends = job->ends + (size_t)worker * means->count, start = 0;
  for (int c = 0; c < means->count; c++) {
    ends[c] = start;
    start += (size_t)means_total(means, c)[TOTAL_SIZE];
  }
  for (size_t i = 0; i < means->data->rows; i++)
    values[ends[means->labels[i]]++] = dataset_cell(means->data, i, (int)column);
  for (int c = 0; c < means->count; c++) {
    size_t size = (size_t)means_total(means, c)[TOTAL_SIZE];
    if (has_changed(means, c))
      means_center(means, c)[column] = gsl_stats_median(values + ends[c] - size, 1, size);
  }
  return STATUS_OK;
}

Status means_place_medians(Run *run, Means *means) {
  if (dataset_is_distributed(means->data))
    return run_fail(
        run, STATUS_INVALID,
        "the medians of columns cannot be found on a distributed frame; use metric = \"squared\"");
  SCOPED Arena arena = {0};
  Medians job = {
      .means = means,
      .values = arena_doubles(&arena, run->threads * means->data->rows),
      .ends = arena_alloc(&arena, (size_t)run->threads * means->count, sizeof(size_t)),
  };
  if (arena.failed) return run_out_of_memory(run);
  return parallel_for(run, NULL, means->data->columns, place_column_medians, &job);
}

// What a cluster's rows add up to in one step toward its geometric median.
enum {
  PULL_COST,
  PULL_COINCIDENT, // the rows that lie on the centre
  PULL_WEIGHT,     // 1 / distance
  PULL_DIRECTION,  // the unit vectors from the centre to the others
};

static void pull_tile(void *context, Tile tile, size_t first, int count, double *sums) {
  const Means *means = context;
  for (int i = 0; i < count; i++) {
    int cluster = means->labels[first + i];
    if (!has_changed(means, cluster)) continue;
    const double *center = means_center(means, cluster);
    double *pull = sums + (size_t)cluster * (PULL_DIRECTION + tile.columns), squares = 0;
    for (int j = 0; j < tile.columns; j++) {
      double *gap = &tile_column(tile, j)[i]; // the tile is a copy
      *gap -= center[j];
      squares += *gap * *gap;
    }
    double distance = sqrt(squares), weight = distance > 0 ? 1 / distance : 0;
    pull[PULL_COST] += distance;
    pull[PULL_COINCIDENT] += distance == 0;
    pull[PULL_WEIGHT] += weight;
    for (int j = 0; j < tile.columns; j++)
      pull[PULL_DIRECTION + j] += weight * tile_column(tile, j)[i];
  }
}

// Of the cost: a step that gains less is lost to rounding.
static const double LEAST_GAIN = 1e-16;

// In Weiszfeld's steps. Near 2, an elongated cluster's centre would swing from side to side.
static const double LONGEST_STEP = 1.6;

// Weiszfeld's step as Vardi and Zhang (2000) modified it for a centre that lies on a row. Any
// multiple of it below 2 lowers the cost, and p / (p - 1) is Newton's step for a round cluster.
// False if nothing is left to gain.
// docs/dirichlet-methods.md: DP-means.
static bool step_toward_median(int p, const double *pull, double *center) {
  double squares = 0;
  for (int j = 0; j < p; j++) squares += pull[PULL_DIRECTION + j] * pull[PULL_DIRECTION + j];
  double force = sqrt(squares), excess = force - pull[PULL_COINCIDENT];
  if (!(excess > 0 && excess * excess > LEAST_GAIN * pull[PULL_COST] * pull[PULL_WEIGHT]))
    return false;
  double step = fmin(LONGEST_STEP, p / (p - 1.0)) * excess / (force * pull[PULL_WEIGHT]);
  bool moved = false;
  for (int j = 0; j < p; j++) {
    double before = center[j];
    center[j] += step * pull[PULL_DIRECTION + j];
    moved |= center[j] != before;
  }
  return moved;
}

Status means_place_geometric_medians(Run *run, Means *means) {
  SCOPED Arena arena = {0};
  int p = means->data->columns;
  size_t width = PULL_DIRECTION + (size_t)p;
  double *pulls = arena_doubles(&arena, means->count * width);
  if (arena.failed) return run_out_of_memory(run);
  bool moving = true;
  for (int step = 0; step < means->median_steps && moving; step++) {
    Status status = tile_sum(run, means->data, 0, pull_tile, means, means->count * width, pulls);
    if (status) return status;
    moving = false;
    for (int c = 0; c < means->count; c++) {
      if (step_toward_median(p, pulls + c * width, means_center(means, c)))
        moving = true;
      else
        means_total(means, c)[TOTAL_MOVES] = 0;
    }
  }
  return STATUS_OK;
}
