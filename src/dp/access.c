#include "dp/access.h"

#include "base/stream.h"
#include <math.h>
#include <string.h>

void rows_read(const Dataset *data, size_t row, double *values) {
  for (int j = 0; j < data->columns; j++) values[j] = rows_cell(data, row, j);
}

static void gather_column(const Dataset *data, int column, const size_t *rows, size_t count,
                          double *restrict values) {
  for (size_t i = 0; i < count; i++) values[i] = rows_cell(data, rows[i], column);
}

Tile rows_gather(const Dataset *data, const size_t *rows, int count, double *values) {
  Tile tile = {values, tile_padded(count), data->columns};
  for (int j = 0; j < data->columns; j++) {
    memset(tile_column(tile, j) + tile.rows - TILE_PADDING, 0, TILE_PADDING * sizeof *values);
    gather_column(data, j, rows, count, tile_column(tile, j));
  }
  return tile;
}

Dataset rows_take(Arena *arena, const Dataset *data, const size_t *rows, size_t count) {
  size_t p = data->columns;
  const double **columns = arena_alloc(arena, p, sizeof *columns);
  double *values = arena_doubles(arena, p * count), *constants = arena_doubles(arena, 2 * p);
  if (!rows || arena->failed) return (Dataset){0};
  for (size_t j = 0; j < p; j++) {
    for (size_t i = 0; i < count; i++)
      if (dataset_holds(data, rows[i]))
        values[j * count + i] = rows_cell(data, rows[i] - data->share.first, (int)j);
    columns[j] = values + j * count;
    constants[p + j] = 1;
  }
  share_merge(data->share, values, p * count * sizeof *values);
  return (Dataset){.rows = count,
                   .columns = data->columns,
                   .values = columns,
                   .center = constants,
                   .scale = constants + p};
}

// A fixed step between rows could fall in step with a pattern in their order.
Dataset rows_sample(Arena *arena, const Dataset *data, size_t most) {
  size_t total = dataset_total_rows(data), count = most < total ? most : total;
  size_t *rows = arena_alloc(arena, count, sizeof *rows);
  Stream stream = stream_from_seed(0);
  for (size_t i = 0; rows && i < count; i++) {
    size_t first = i * total / count, end = (i + 1) * total / count;
    rows[i] = first + stream_below(&stream, end - first);
  }
  return rows_take(arena, data, rows, count);
}

Dataset rows_spread(Arena *arena, const Dataset *data, const double *widths) {
  Dataset spread = *data;
  const double **columns = arena_alloc(arena, data->columns, sizeof *columns);
  spread.values = columns;
  for (int j = 0; columns && j < data->columns; j++) {
    double *values = widths[j] > 0 ? arena_doubles(arena, data->rows) : NULL;
    Stream stream = {0};
    for (size_t i = 0; values && i < data->rows; i++) {
      if (i % BLOCK_ROWS == 0) stream = stream_from_seed(j + 1 + ((data->share.first + i) << 20));
      values[i] = data->values[j][i] + (stream_uniform(&stream) - 0.5) * widths[j] * data->scale[j];
    }
    columns[j] = values ? values : data->values[j];
  }
  return spread;
}

double rows_extreme(const Dataset *data, const double *values, double sign, double *row) {
  size_t best = 0, row_size = data->columns * sizeof *row;
  for (size_t i = 1; i < data->rows; i++)
    if (sign * values[i] > sign * values[best]) best = i;
  double extreme = NAN;
  share_await(data->share, &extreme, sizeof extreme);
  share_await(data->share, row, row_size);
  if (data->rows > 0 && !(sign * values[best] <= sign * extreme)) {
    extreme = values[best];
    rows_read(data, best, row);
  }
  share_pass(data->share, &extreme, sizeof extreme);
  share_pass(data->share, row, row_size);
  share_conclude(data->share, &extreme, sizeof extreme);
  share_conclude(data->share, row, row_size);
  return extreme;
}

typedef struct {
  const Dataset *data;
  TileStep step;
  void *context;
  double *tiles;
  size_t tile_size;
} TileSum;

static void sum_tiles(void *context, size_t first, size_t count, int worker, double *sums) {
  const TileSum *job = context;
  double *values = job->tiles + worker * job->tile_size;
  for (size_t end = first + count; first < end; first += TILE_ROWS) {
    int rows = end - first < TILE_ROWS ? (int)(end - first) : TILE_ROWS;
    kernels()->load_tile(job->data, first, rows, values);
    job->step(job->context, (Tile){values, tile_padded(rows), job->data->columns}, first, rows,
              sums);
  }
}

Status rows_sum(Run *run, const Dataset *data, int spare_columns, TileStep step, void *context,
                size_t width, double *total) {
  SCOPED Arena arena = {0};
  BlockSum plan = block_sum_plan(run, &arena, data, width);
  TileSum job = {data, step, context, .tile_size = tile_offset(data->columns + spare_columns)};
  job.tiles = arena_doubles(&arena, plan.workers * job.tile_size);
  if (arena.failed) return run_out_of_memory(run);
  return block_sum_run(run, &plan, sum_tiles, &job, total);
}
