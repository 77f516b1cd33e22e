#include "dp/model/tied.h"

#include "data/dataset.h"
#include "numeric/stream.h"
#include "parallel/blocks.h"
#include <math.h>

enum {
  SKETCHED_ROWS = 2048,   // which place a quartile within about 1% of the rows
  FEWEST_ORIGINALS = 16,  // fewer distinct rows than this are the clusters
  MOST_ORIGINALS = 16384, // and no chain finds its way to a cluster for each of more
  SEED_COLUMN_BITS = 20,  // of a block's seed; the others hold its first row
};

// Of the rows. A bootstrap sample keeps 63%, and is not yet a danger.
static const double MOST_DISTINCT_FRACTION = 0.55;

const Sketch *tied_sketch_columns(Arena *arena, const Dataset *data) {
  Sketch *sketches = arena_alloc(arena, data->columns, sizeof *sketches);
  double *work = arena_doubles(arena, (size_t)2 * SKETCHED_ROWS);
  double *present = arena_doubles(arena, SKETCHED_ROWS);
  // Through the mean, a wild cell would round the others to one value.
  Dataset uncentered = *data;
  uncentered.center = arena_doubles(arena, data->columns);
  if (arena->failed) return NULL;
  Dataset sample = dataset_sample(arena, &uncentered, SKETCHED_ROWS);
  if (arena->failed) return NULL;
  for (int j = 0; j < data->columns; j++) {
    size_t count = 0;
    for (size_t i = 0; i < sample.rows; i++)
      if (!isnan(sample.values[j][i])) present[count++] = sample.values[j][i];
    if (count == 0) continue;
    sketches[j] = ties_sketch(present, count, work);
    sketches[j].median -= data->center[j] / data->scale[j];
  }
  return sketches;
}

double tied_jitter_width(const Sketch *sketch, int columns) {
  if (sketch->distinct < 2) return 0;
  double distinct = (double)sketch->distinct, rows_per_value = (double)sketch->count / distinct;
  // A cluster's rows outweigh the prior on its variance from 2 columns + 2 on.
  return rows_per_value >= fmin(distinct, 2.0 * columns + 2) ? sketch->step : 0;
}

// Each block has its own stream, so that the noise is the same on any number of ranks.
static const double *jitter_column(Arena *arena, const Dataset *data, int column, double width) {
  double *values = arena_doubles(arena, data->rows);
  if (!values) return NULL;
  Stream stream = {0};
  for (size_t i = 0; i < data->rows; i++) {
    if (i % BLOCK_ROWS == 0)
      stream = stream_from_seed(column + 1 + ((data->shard.first + i) << SEED_COLUMN_BITS));
    double noise = (stream_uniform(&stream) - 0.5) * width * data->scale[column];
    values[i] = data->values[column][i] + noise;
  }
  return values;
}

// docs/dirichlet-methods.md: Rounded cells.
Dataset tied_jitter(Arena *arena, const Dataset *data, const double *widths) {
  Dataset jittered = *data;
  const double **columns = arena_alloc(arena, data->columns, sizeof *columns);
  if (!columns) return jittered;
  for (int j = 0; j < data->columns; j++)
    columns[j] = widths[j] > 0 ? jitter_column(arena, data, j, widths[j]) : data->values[j];
  jittered.values = columns;
  return jittered;
}

Status tied_find_repeats(Run *run, const Dataset *data, int32_t *originals, bool *are_repeats) {
  SCOPED Arena arena = {0};
  size_t most = (size_t)fmin(MOST_ORIGINALS, MOST_DISTINCT_FRACTION * (double)data->rows);
  DistinctRows distinct = ties_distinct_rows(&arena, data, most, originals);
  if (arena.failed) return run_out_of_memory(run);
  *are_repeats = distinct.count >= FEWEST_ORIGINALS && distinct.count <= most;
  if (!*are_repeats) return STATUS_OK;
  const Sketch *sketches = tied_sketch_columns(&arena, data);
  if (arena.failed) return run_out_of_memory(run);
  *are_repeats = !ties_come_from_rounding(data, sketches, distinct);
  return STATUS_OK;
}
