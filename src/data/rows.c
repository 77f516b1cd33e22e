#include "data/rows.h"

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

Status rows_keep_tiles(Run *run, Arena *arena, Rows *rows) {
  size_t n = rows->data.rows;
  if (rows_have_missing(rows)) return STATUS_OK;
  rows->tiles = arena_doubles(arena, divide_up(n, TILE_ROWS) * tile_offset(rows->data.columns));
  if (!rows->tiles) return run_out_of_memory(run);
  for (size_t first = 0; first < n; first += TILE_ROWS)
    kernels()->load_tile(&rows->data, first, tile_count(n - first), rows_tile_at(rows, first));
  return STATUS_OK;
}
