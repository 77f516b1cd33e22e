#include "data/rows.h"

#include "kernels/reading.h"
#include "numeric/stream.h"
#include "parallel/blocks.h"
#include "parallel/threads.h"
#include <math.h>
#include <stdlib.h>

typedef struct {
  int missing;
  uint16_t offset;
  uint64_t hash; // of the missing columns
} PatternKey;

typedef struct {
  Rows *rows;
  int *most_missing; // for each block
} PatternJob;

static int compare_keys(const void *left, const void *right) {
  const PatternKey *a = left, *b = right;
  if (a->missing != b->missing) return a->missing - b->missing;
  if (a->hash != b->hash) return a->hash < b->hash ? -1 : 1;
  return a->offset - b->offset;
}

static bool same_pattern(const Dataset *data, size_t a, size_t b) {
  for (int j = 0; j < data->columns; j++)
    if (!isnan(data->values[j][a]) != !isnan(data->values[j][b])) return false;
  return true;
}

static Status order_block(Run *run, void *context, size_t block, int worker) {
  (void)run, (void)worker;
  const PatternJob *job = context;
  const Dataset numbers = rows_of_numbers(job->rows), *data = &numbers;
  Patterns *patterns = &job->rows->patterns;
  size_t first = block * BLOCK_ROWS;
  size_t count = block_length(data->rows - first);
  PatternKey keys[BLOCK_ROWS];
  for (size_t i = 0; i < count; i++) keys[i] = (PatternKey){.offset = (uint16_t)i};
  for (int j = 0; j < data->columns; j++)
    for (size_t i = 0; i < count; i++) {
      if (!isnan(data->values[j][first + i])) continue;
      keys[i].missing++;
      keys[i].hash = (keys[i].hash + j + 1) * GOLDEN_MULTIPLIER;
    }
  qsort(keys, count, sizeof *keys, compare_keys);
  for (size_t i = 0; i < count; i++) {
    bool is_new = i == 0 || !same_pattern(data, first + keys[i].offset, first + keys[i - 1].offset);
    patterns->order[first + i] = keys[i].offset | (is_new ? NEW_PATTERN : 0);
    if (keys[i].missing == 0) patterns->wholes[block]++;
    job->most_missing[block] = keys[i].missing;
  }
  return STATUS_OK;
}

static bool has_missing_cell(Run *run, const Dataset *data) {
  for (int j = 0; j < data->columns; j++)
    if (!values_are_finite(run, data->values[j], data->rows)) return true;
  return false;
}

Status rows_find_patterns(Run *run, Arena *arena, Rows *rows) {
  const Dataset numbers = rows_of_numbers(rows), *data = &numbers;
  rows->patterns = (Patterns){0};
  rows->tiles = NULL;
  if (!shard_any(data->shard, has_missing_cell(run, data))) return STATUS_OK;

  size_t blocks = divide_up(data->rows, BLOCK_ROWS);
  rows->patterns.order = arena_alloc(arena, data->rows, sizeof(uint16_t));
  rows->patterns.wholes = arena_alloc(arena, blocks, sizeof(uint16_t));
  PatternJob job = {.rows = rows, .most_missing = arena_alloc(arena, blocks, sizeof(int))};
  if (arena->failed) return run_out_of_memory(run);
  Status status = parallel_for(run, NULL, blocks, order_block, &job);
  for (size_t block = 0; block < blocks; block++)
    if (job.most_missing[block] > rows->patterns.most_missing)
      rows->patterns.most_missing = job.most_missing[block];
  return status;
}

void rows_in_order(const Rows *rows, size_t first, int count, size_t *index) {
  size_t block_start = first - first % BLOCK_ROWS;
  for (int i = 0; i < count; i++)
    index[i] = block_start + (rows->patterns.order[first + i] & ~NEW_PATTERN);
}

static void keep_tile(const Rows *rows, size_t first, int count) {
  if (!rows_have_missing(rows)) {
    kernels()->load_tile(&rows->data, first, count, rows_tile_at(rows, first));
    return;
  }
  size_t index[TILE_ROWS];
  rows_in_order(rows, first, count, index);
  tile_gather(&rows->data, index, count, rows_tile_at(rows, first));
}

Status rows_keep_tiles(Run *run, Arena *arena, Rows *rows) {
  size_t n = rows->data.rows;
  rows->tiles = arena_doubles(arena, divide_up(n, TILE_ROWS) * tile_offset(rows->data.columns));
  if (!rows->tiles) return run_out_of_memory(run);
  for (size_t first = 0; first < n; first += TILE_ROWS)
    keep_tile(rows, first, tile_count(n - first));
  return STATUS_OK;
}

static uint8_t *codes_at(const Rows *rows, size_t row) {
  return rows->codes + row / TILE_ROWS * TILE_ROWS * rows->coded_columns + row % TILE_ROWS;
}

static Status code_block(Run *run, void *context, size_t block, int worker) {
  (void)run, (void)worker;
  const Rows *rows = context;
  size_t start = block * BLOCK_ROWS, end = start + block_length(rows->data.rows - start);
  for (int j = 0; j < rows->coded_columns; j++)
    for (size_t first = start; first < end; first += TILE_ROWS) {
      const double *cells = rows->data.values[rows_numbers(rows) + j] + first;
      uint8_t *codes = codes_at(rows, first) + (size_t)j * TILE_ROWS;
      for (int i = 0; i < tile_count(end - first); i++)
        codes[i] = isnan(cells[i]) ? MISSING_CODE : (uint8_t)cells[i];
    }
  return STATUS_OK;
}

Status rows_keep_codes(Run *run, Arena *arena, Rows *rows) {
  size_t n = rows->data.rows;
  if (rows_have_missing(rows)) return STATUS_OK;
  for (int j = rows_numbers(rows); j < rows->data.columns; j++) {
    if (rows->levels[j] == 0 || rows->levels[j] > MISSING_CODE) break;
    rows->coded_columns++;
  }
  if (rows->coded_columns == 0) return STATUS_OK;
  rows->codes = arena_alloc(arena, divide_up(n, TILE_ROWS) * TILE_ROWS, rows->coded_columns);
  if (!rows->codes) return run_out_of_memory(run);
  return parallel_for(run, NULL, divide_up(n, BLOCK_ROWS), code_block, rows);
}

static void load_columns(const Dataset *data, int from, int to, size_t first, int count,
                         double *values) {
  Dataset some = *data;
  some.columns = to - from;
  some.values += from;
  some.center += from;
  some.scale += from;
  kernels()->load_tile(&some, first, count, values + tile_offset(from));
}

static void load_from_matrix(const Rows *rows, size_t first, int count, double *values) {
  const Dataset *data = &rows->data;
  const double *cells = rows->matrix + first * data->columns;
  for (int j = 0; j < data->columns; j++) {
    double *column = values + tile_offset(j);
    double center = data->center[j], factor = 1 / data->scale[j];
    for (int i = 0; i < count; i++)
      column[i] = (cells[(size_t)i * data->columns + j] - center) * factor;
    for (int i = count; i < tile_padded(count); i++) column[i] = 0;
  }
}

void rows_load_tile(const Rows *rows, size_t first, int count, double *values) {
  if (rows->matrix) {
    load_from_matrix(rows, first, count, values);
    return;
  }
  if (!rows->codes) {
    kernels()->load_tile(&rows->data, first, count, values);
    return;
  }
  int numbers = rows_numbers(rows), rest = numbers + rows->coded_columns;
  Tile coded = {.values = values + tile_offset(numbers),
                .rows = tile_padded(count),
                .columns = rows->coded_columns};
  load_columns(&rows->data, 0, numbers, first, count, values);
  kernels()->load_codes(coded, codes_at(rows, first));
  load_columns(&rows->data, rest, rows->data.columns, first, count, values);
}
