// The rows are put in the order of their groups, and each pair of tiles is measured once. Every row
// still takes in its distances in that order, so it needs only one running sum, and the threads
// cannot change its bits.
#include "metrics/silhouette.h"

#include "kernels/reading.h"
#include "parallel/threads.h"
#include <float.h>
#include <math.h>

static const char LABEL[] = "silhouette";

// Gaps from 1 / this up to this can be squared with digits to spare.
static const double SAFE_REACH = 1e100;

// The rows of a tile that are in one group.
typedef struct {
  int first, count;
  int32_t group;
  size_t closed_size; // the group's if these are its last rows, and otherwise 0
} Segment;

// What a row knows of its distances so far.
typedef struct {
  double sum; // from the group that it is taking in
  double own, nearest;
  int32_t group;
} Means;

typedef struct {
  const Dataset *data;
  size_t tile_count;
  size_t *order; // the rows, group by group
  double *tiles;
  Means *means; // in that order
  Segment *segments;
  size_t *first_segments; // of each tile, and of one more

  size_t pivot;       // the tile that is being measured against itself and all later ones
  double *pivot_sums; // for each segment: the sums of the pivot's rows over it
  double *distances;  // TILE_ROWS columns for each worker
  double ones[TILE_ROWS];
} SilhouetteJob;

static int rows_in(const SilhouetteJob *job, size_t tile) {
  return tile_count(job->data->rows - tile * TILE_ROWS);
}

static Tile tile_at(const SilhouetteJob *job, size_t tile) {
  return (Tile){.values = job->tiles + tile * tile_offset(job->data->columns),
                .rows = tile_padded(rows_in(job, tile)),
                .columns = job->data->columns};
}

// Each group's start in `ends` becomes its end.
static void sort_rows(const SilhouetteJob *job, Partition partition, size_t *ends) {
  for (size_t i = 0; i < job->data->rows; i++) ends[partition.labels[i] + 1]++;
  for (int32_t g = 1; g < partition.groups; g++) ends[g] += ends[g - 1];
  for (size_t i = 0; i < job->data->rows; i++) {
    size_t place = ends[partition.labels[i]]++;
    job->order[place] = i;
    job->means[place] = (Means){.nearest = INFINITY, .group = partition.labels[i]};
  }
}

static void find_segments(const SilhouetteJob *job, const size_t *ends) {
  size_t count = 0;
  for (size_t first = 0; first < job->data->rows; count++) {
    int32_t group = job->means[first].group;
    size_t tile = first / TILE_ROWS, tile_end = (tile + 1) * TILE_ROWS;
    size_t end = ends[group] < tile_end ? ends[group] : tile_end;
    size_t size = ends[group] - (group ? ends[group - 1] : 0);
    job->segments[count] = (Segment){.first = (int)(first % TILE_ROWS),
                                     .count = (int)(end - first),
                                     .group = group,
                                     .closed_size = end == ends[group] ? size : 0};
    job->first_segments[tile + 1] = count + 1;
    first = end;
  }
}

static Status gather_tile(Run *run, void *context, size_t tile, int worker) {
  (void)worker;
  const SilhouetteJob *job = context;
  tile_gather(job->data, job->order + tile * TILE_ROWS, rows_in(job, tile),
              tile_at(job, tile).values);
  return run_poll(run);
}

// Gives a tile's rows their sums over the next segment.
static void take_in(const SilhouetteJob *job, size_t tile, Segment segment, const double *sums) {
  double size = (double)segment.closed_size;
  Means *row = job->means + tile * TILE_ROWS;
  for (int i = 0; i < rows_in(job, tile); i++, row++) {
    row->sum += sums[i];
    if (size == 0) continue;
    if (row->group == segment.group)
      row->own = size > 1 ? row->sum / (size - 1) : NAN;
    else if (row->sum < row->nearest * size)
      row->nearest = row->sum / size;
    row->sum = 0;
  }
}

static void sum_over_pivot(const SilhouetteJob *job, size_t tile, Tile distances) {
  _Alignas(64) double sums[TILE_ROWS];
  for (size_t s = job->first_segments[job->pivot]; s < job->first_segments[job->pivot + 1]; s++) {
    Segment segment = job->segments[s];
    kernels()->fill(distances.rows, 0, sums);
    for (int k = segment.first; k < segment.first + segment.count; k++)
      kernels()->add_column(distances.rows, tile_column(distances, k), sums);
    take_in(job, tile, segment, sums);
  }
}

static void sum_for_pivot(const SilhouetteJob *job, size_t tile, Tile distances) {
  for (size_t s = job->first_segments[tile]; s < job->first_segments[tile + 1]; s++) {
    Segment segment = job->segments[s];
    for (int k = 0; k < distances.columns; k++)
      job->pivot_sums[s * TILE_ROWS + k] =
          kernels()->dot(segment.count, tile_column(distances, k) + segment.first, job->ones);
  }
}

static Status measure_tile(Run *run, void *context, size_t index, int worker) {
  const SilhouetteJob *job = context;
  size_t tile = job->pivot + index;
  Tile distances = {.values = job->distances + worker * tile_offset(TILE_ROWS),
                    .rows = tile_at(job, tile).rows,
                    .columns = rows_in(job, job->pivot)};
  kernels()->pair_distances(tile_at(job, tile), tile_at(job, job->pivot), distances.values);
  sum_over_pivot(job, tile, distances);
  if (tile != job->pivot) sum_for_pivot(job, tile, distances);
  return run_poll(run);
}

static Status measure_pairs(Run *run, SilhouetteJob *job) {
  size_t tiles = job->tile_count;
  for (job->pivot = 0; job->pivot < tiles; job->pivot++) {
    double left = (double)(tiles - job->pivot) / (double)tiles;
    run_report(run, LABEL, 1 - left * left);
    Status status = parallel_for(run, NULL, tiles - job->pivot, measure_tile, job);
    if (status) return status;
    for (size_t s = job->first_segments[job->pivot + 1]; s < job->first_segments[tiles]; s++)
      take_in(job, job->pivot, job->segments[s], job->pivot_sums + s * TILE_ROWS);
  }
  return STATUS_OK;
}

static Status write_widths(Run *run, const SilhouetteJob *job, double *widths) {
  for (size_t i = 0; i < job->data->rows; i++) {
    Means row = job->means[i];
    if (isinf(row.own) || isinf(row.nearest))
      return run_fail(run, STATUS_INVALID, "the data is too large to square; rescale it");
    double width = (row.nearest - row.own) / fmax(row.nearest, row.own);
    widths[job->order[i]] = isnan(width) ? 0 : width;
  }
  return STATUS_OK;
}

static double column_reach(const double *values, size_t rows) {
  double reach = 0;
  for (size_t i = 1; i < rows; i++) {
    double gap = fabs(values[i] - values[0]);
    if (gap > reach) reach = gap;
  }
  return reach;
}

// Widths have no unit, so data whose squares a double would not hold is read in a unit that suits.
static Dataset in_safe_units(Arena *arena, const Dataset *data) {
  double reach = 0;
  for (int j = 0; j < data->columns; j++)
    reach = fmax(reach, column_reach(data->values[j], data->rows) / data->scale[j]);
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

static SilhouetteJob job_new(Arena *arena, const Dataset *data, int32_t groups, int workers) {
  size_t tiles = divide_up(data->rows, TILE_ROWS), most_segments = tiles + groups;
  SilhouetteJob job = {
      .data = data,
      .tile_count = tiles,
      .order = arena_alloc(arena, data->rows, sizeof(size_t)),
      .tiles = arena_doubles(arena, tiles * tile_offset(data->columns)),
      .means = arena_alloc(arena, data->rows, sizeof(Means)),
      .segments = arena_alloc(arena, most_segments, sizeof(Segment)),
      .first_segments = arena_alloc(arena, tiles + 1, sizeof(size_t)),
      .pivot_sums = arena_doubles(arena, most_segments * TILE_ROWS),
      .distances = arena_doubles(arena, workers * tile_offset(TILE_ROWS)),
  };
  kernels()->fill(TILE_ROWS, 1, job.ones);
  return job;
}

// docs/methods.md: Silhouette.
Status silhouette_widths(Run *run, const Dataset *data, Partition partition, double *widths) {
  SCOPED Arena arena = {0};
  Dataset rescaled = in_safe_units(&arena, data);
  SilhouetteJob job = job_new(&arena, &rescaled, partition.groups, run->threads);
  size_t *ends = arena_alloc(&arena, (size_t)partition.groups + 1, sizeof *ends);
  if (arena.failed) return run_out_of_memory(run);
  sort_rows(&job, partition, ends);
  find_segments(&job, ends);
  Status status = parallel_for(run, NULL, job.tile_count, gather_tile, &job);
  if (!status) status = measure_pairs(run, &job);
  run_report(run, LABEL, 1);
  return status ? status : write_widths(run, &job, widths);
}
