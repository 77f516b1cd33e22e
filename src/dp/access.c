#include "dp/access.h"

#include "numeric/stream.h"
#include <math.h>

void rows_read(const Dataset *data, size_t row, double *values) {
  for (int j = 0; j < data->columns; j++) values[j] = dataset_cell(data, row, j);
}

Dataset rows_take(Arena *arena, const Dataset *data, const size_t *rows, size_t count) {
  size_t p = data->columns;
  const double **columns = arena_alloc(arena, p, sizeof *columns);
  double *values = arena_doubles(arena, p * count), *zeros = arena_doubles(arena, p);
  double *ones = arena_doubles(arena, p);
  if (arena->failed) return (Dataset){0};
  for (size_t j = 0; j < p; j++) {
    for (size_t i = 0; i < count; i++)
      if (dataset_holds(data, rows[i]))
        values[j * count + i] = dataset_cell(data, rows[i] - data->shard.first, (int)j);
    columns[j] = values + j * count;
    ones[j] = 1;
  }
  shard_merge(data->shard, values, p * count * sizeof *values);
  return (Dataset){
      .rows = count, .columns = data->columns, .values = columns, .center = zeros, .scale = ones};
}

// A fixed step between rows could fall in step with a pattern in their order.
Dataset rows_sample(Arena *arena, const Dataset *data, size_t most) {
  size_t total = dataset_total_rows(data), count = most < total ? most : total;
  size_t *rows = arena_alloc(arena, count, sizeof *rows);
  if (!rows) return (Dataset){0};
  Stream stream = stream_from_seed(0);
  for (size_t i = 0; i < count; i++) {
    size_t first = i * total / count, end = (i + 1) * total / count;
    rows[i] = first + stream_below(&stream, end - first);
  }
  return rows_take(arena, data, rows, count);
}

double rows_extreme(const Dataset *data, const double *values, double sign, double *row) {
  size_t best = 0, row_size = data->columns * sizeof *row;
  for (size_t i = 1; i < data->rows; i++)
    if (isnan(values[best]) || sign * values[i] > sign * values[best]) best = i;
  double extreme = NAN;
  shard_await(data->shard, &extreme, sizeof extreme);
  shard_await(data->shard, row, row_size);
  if (data->rows > 0 && !(sign * values[best] <= sign * extreme)) {
    extreme = values[best];
    rows_read(data, best, row);
  }
  shard_pass(data->shard, &extreme, sizeof extreme);
  shard_pass(data->shard, row, row_size);
  shard_conclude(data->shard, &extreme, sizeof extreme);
  shard_conclude(data->shard, row, row_size);
  return extreme;
}
