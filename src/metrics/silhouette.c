#include "metrics/silhouette.h"

#include "kernels/kernels.h"
#include "parallel/threads.h"
#include <float.h>
#include <math.h>

enum { POINTS_PER_POLL = 4096 }; // against a tile, about a millisecond

// Gaps from 1 / this up to this can be squared with digits to spare.
static const double SAFE_REACH = 1e100;

typedef struct {
  const Dataset *data;
  Partition partition;
  size_t *ends;   // of each group among the points
  double *points; // the standardized rows, group by group
  double *tiles;  // one for each worker
  double *widths;
} SilhouetteJob;

static void gather_points(const SilhouetteJob *job) {
  const Dataset *data = job->data;
  const int32_t *labels = job->partition.labels;
  for (size_t i = 0; i < data->rows; i++) job->ends[labels[i] + 1]++;
  for (int32_t g = 1; g < job->partition.groups; g++) job->ends[g] += job->ends[g - 1];
  // Through a tile, so that a row is exactly 0 away from itself. Each group's start becomes its
  // end.
  for (size_t i = 0; i < data->rows; i++) {
    size_t left = data->rows - i;
    if (i % TILE_ROWS == 0) kernels()->load_tile(data, i, tile_count(left), job->tiles);
    double *point = job->points + job->ends[labels[i]] * data->columns;
    job->ends[labels[i]]++;
    for (int j = 0; j < data->columns; j++) point[j] = job->tiles[tile_offset(j) + i % TILE_ROWS];
  }
}

static Status sum_distances(Run *run, const SilhouetteJob *job, Tile tile, size_t first, size_t end,
                            double *sums) {
  for (; first < end; first += POINTS_PER_POLL) {
    if (run_poll(run)) return STATUS_CANCELLED;
    int count = end - first < POINTS_PER_POLL ? (int)(end - first) : POINTS_PER_POLL;
    kernels()->add_distances(tile, job->points + first * tile.columns, count, sums);
  }
  return run_poll(run);
}

static Status measure_tile(Run *run, void *context, size_t index, int worker) {
  const SilhouetteJob *job = context;
  size_t first = index * TILE_ROWS, left = job->data->rows - first;
  int rows = tile_count(left), columns = job->data->columns;
  Tile tile = {.values = job->tiles + worker * tile_offset(columns),
               .rows = tile_padded(rows),
               .columns = columns};
  kernels()->load_tile(job->data, first, rows, tile.values);
  double own[TILE_ROWS] = {0}, nearest[TILE_ROWS];
  for (int i = 0; i < TILE_ROWS; i++) nearest[i] = INFINITY;
  for (int32_t g = 0; g < job->partition.groups; g++) {
    size_t start = g ? job->ends[g - 1] : 0;
    double sums[TILE_ROWS] = {0}, size = (double)(job->ends[g] - start);
    if (sum_distances(run, job, tile, start, job->ends[g], sums)) return STATUS_CANCELLED;
    for (int i = 0; i < rows; i++)
      if (job->partition.labels[first + i] == g)
        own[i] = size > 1 ? sums[i] / (size - 1) : NAN;
      else if (sums[i] < nearest[i] * size)
        nearest[i] = sums[i] / size;
  }
  for (int i = 0; i < rows; i++) {
    if (isinf(own[i]) || isinf(nearest[i]))
      return run_fail(run, STATUS_INVALID, "the data is too large to square; rescale it");
    double width = (nearest[i] - own[i]) / fmax(nearest[i], own[i]);
    job->widths[first + i] = isnan(width) ? 0 : width;
  }
  return STATUS_OK;
}

// Widths have no unit, so data whose squares a double would not hold is read in a unit that suits.
static Dataset in_safe_units(Arena *arena, const Dataset *data) {
  double reach = 0;
  for (int j = 0; j < data->columns; j++)
    for (size_t i = 1; i < data->rows; i++)
      reach = fmax(reach, fabs(data->values[j][i] - data->values[j][0]) / data->scale[j]);
  if (reach == 0 || (reach > 1 / SAFE_REACH && reach < SAFE_REACH)) return *data;
  double *center = arena_doubles(arena, data->columns),
         *scale = arena_doubles(arena, data->columns);
  if (arena->failed) return *data;
  for (int j = 0; j < data->columns; j++) {
    center[j] = data->values[j][0];
    scale[j] = data->scale[j] * fmin(fmax(reach, DBL_MIN), DBL_MAX);
  }
  Dataset rescaled = *data;
  rescaled.center = center;
  rescaled.scale = scale;
  return rescaled;
}

// docs/methods.md: Silhouette.
Status silhouette_widths(Run *run, const Dataset *data, Partition partition, double *widths) {
  SCOPED Arena arena = {0};
  Dataset rescaled = in_safe_units(&arena, data);
  SilhouetteJob job = {
      .data = &rescaled,
      .partition = partition,
      .ends = arena_alloc(&arena, (size_t)partition.groups + 1, sizeof(size_t)),
      .points = arena_doubles(&arena, data->rows * data->columns),
      .tiles = arena_doubles(&arena, run->threads * tile_offset(data->columns)),
      .widths = widths,
  };
  if (arena.failed) return run_out_of_memory(run);
  gather_points(&job);
  return parallel_for(run, "silhouette", divide_up(data->rows, TILE_ROWS), measure_tile, &job);
}
