// The centres of DP-means under the Manhattan and the Euclidean distance.
#include "dp/means/steps.h"

#include "kernels/reading.h"
#include "parallel/threads.h"
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

typedef struct {
  const Means *means;
  double *values; // for each worker, one for each row; and as many again for weights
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

// Between two values if the weights divide evenly there.
static double weighted_median(double *values, double *weights, size_t count) {
  gsl_sort2(values, 1, weights, 1, count);
  double half = 0, below = 0;
  for (size_t i = 0; i < count; i++) half += weights[i] / 2;
  for (size_t i = 0; i + 1 < count; i++) {
    below += weights[i];
    if (below >= half) return below > half ? values[i] : (values[i] + values[i + 1]) / 2;
  }
  return values[count - 1];
}

static bool has_say(const Means *means, size_t row, size_t column) {
  return means->weights[row] > 0 && !isnan(means->data->values[column][row]);
}

static Status place_weighted_medians(Run *run, void *context, size_t column, int worker) {
  (void)run;
  const Medians *job = context;
  const Means *means = job->means;
  size_t rows = means->data->rows, *ends = job->ends + (size_t)worker * means->count, start = 0;
  double *values = job->values + 2 * rows * worker, *weights = values + rows;
  memset(ends, 0, means->count * sizeof *ends);
  for (size_t i = 0; i < rows; i++)
    if (means->labels[i] + 1 < means->count)
      ends[means->labels[i] + 1] += has_say(means, i, column);
  for (int c = 1; c < means->count; c++) ends[c] += ends[c - 1];
  for (size_t i = 0; i < rows; i++) {
    if (!has_say(means, i, column)) continue;
    size_t at = ends[means->labels[i]]++;
    values[at] = dataset_cell(means->data, i, (int)column);
    weights[at] = means->weights[i];
  }
  for (int c = 0; c < means->count; c++) {
    if (has_changed(means, c) && ends[c] > start)
      means_center(means, c)[column] =
          weighted_median(values + start, weights + start, ends[c] - start);
    start = ends[c];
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
      .values = arena_doubles(&arena, run->threads * means->data->rows * (means->weights ? 2 : 1)),
      .ends = arena_alloc(&arena, (size_t)run->threads * means->count, sizeof(size_t)),
  };
  if (arena.failed) return run_out_of_memory(run);
  return parallel_for(run, NULL, means->data->columns,
                      means->weights ? place_weighted_medians : place_column_medians, &job);
}

// What a cluster's rows add up to in one step toward its geometric median.
enum {
  PULL_COST,
  PULL_COINCIDENT, // the rows that lie on the centre
  PULL_WEIGHT,     // 1 / distance
  // The unit vectors from the centre to the others; with gaps, then each column's weight.
  PULL_DIRECTION,
};

static size_t pull_width(const Means *means) {
  return PULL_DIRECTION + (size_t)means->data->columns * (means->has_gaps ? 2 : 1);
}

static void pull_irregular_tile(void *context, Tile tile, size_t first, int count, double *sums) {
  const Means *means = context;
  for (int i = 0; i < count; i++) {
    int cluster = means->labels[first + i];
    double frequency = means->weights[first + i];
    if (!has_changed(means, cluster) || frequency == 0) continue;
    const double *center = means_center(means, cluster);
    double *pull = sums + cluster * pull_width(means);
    double distance = means_distance(means, center, tile.values + i, TILE_STRIDE);
    double weight = distance > 0 ? frequency / distance : 0;
    pull[PULL_COST] += frequency * distance;
    pull[PULL_COINCIDENT] += distance == 0 ? frequency : 0;
    pull[PULL_WEIGHT] += weight;
    for (int j = 0; j < tile.columns; j++) {
      double gap = tile_column(tile, j)[i] - center[j];
      if (isnan(gap)) continue;
      pull[PULL_DIRECTION + j] += weight * gap;
      if (means->has_gaps) pull[PULL_DIRECTION + tile.columns + j] += weight;
    }
  }
}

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

// The same with a weight for each column, as a row near the centre holds only the cells that it
// has.
static bool step_with_gaps(int p, const double *pull, double *center) {
  const double *forces = pull + PULL_DIRECTION, *weights = forces + p;
  double gain = 0, squares = 0;
  for (int j = 0; j < p; j++) {
    double step = weights[j] > 0 ? forces[j] / weights[j] : 0;
    gain += step * forces[j];
    squares += step * step;
  }
  double fraction = 1 - pull[PULL_COINCIDENT] * sqrt(squares) / gain;
  if (!(fraction > 0 && fraction * fraction * gain > LEAST_GAIN * pull[PULL_COST])) return false;
  for (int j = 0; j < p; j++)
    if (weights[j] > 0) center[j] += fraction * forces[j] / weights[j];
  return true;
}

Status means_place_geometric_medians(Run *run, Means *means) {
  SCOPED Arena arena = {0};
  int p = means->data->columns;
  size_t width = pull_width(means);
  TileStep pull = means->weights ? pull_irregular_tile : pull_tile;
  double *pulls = arena_doubles(&arena, means->count * width);
  if (arena.failed) return run_out_of_memory(run);
  bool moving = true;
  for (int step = 0; step < means->median_steps && moving; step++) {
    Status status = tile_sum(run, means->data, 0, pull, means, means->count * width, pulls);
    if (status) return status;
    moving = false;
    for (int c = 0; c < means->count; c++) {
      if ((means->has_gaps ? step_with_gaps : step_toward_median)(p, pulls + c * width,
                                                                  means_center(means, c)))
        moving = true;
      else
        means_total(means, c)[TOTAL_MOVES] = 0;
    }
  }
  return STATUS_OK;
}
