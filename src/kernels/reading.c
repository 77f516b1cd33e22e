#include "kernels/reading.h"

#include <string.h>

static void gather_column(const Dataset *data, int column, const size_t *rows, size_t count,
                          double *restrict values) {
  for (size_t i = 0; i < count; i++) values[i] = dataset_cell(data, rows[i], column);
}

Tile tile_gather(const Dataset *data, const size_t *rows, int count, double *values) {
  Tile tile = {.values = values, .rows = tile_padded(count), .columns = data->columns};
  for (int j = 0; j < data->columns; j++) {
    memset(tile_column(tile, j) + tile.rows - TILE_PADDING, 0, TILE_PADDING * sizeof *values);
    gather_column(data, j, rows, count, tile_column(tile, j));
  }
  return tile;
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
    int rows = tile_count(end - first);
    kernels()->load_tile(job->data, first, rows, values);
    Tile tile = {.values = values, .rows = tile_padded(rows), .columns = job->data->columns};
    job->step(job->context, tile, first, rows, sums);
  }
}

Status tile_sum(Run *run, const Dataset *data, int spare_columns, TileStep step, void *context,
                size_t width, double *total) {
  SCOPED Arena arena = {0};
  BlockSum plan = block_sum_plan(run, &arena, data, width);
  TileSum job = {
      .data = data,
      .step = step,
      .context = context,
      .tile_size = tile_offset(data->columns + spare_columns),
  };
  job.tiles = arena_doubles(&arena, plan.workers * job.tile_size);
  if (arena.failed) return run_out_of_memory(run);
  return block_sum_run(run, &plan, sum_tiles, &job, total);
}
