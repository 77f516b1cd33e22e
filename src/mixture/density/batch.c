#include "mixture/density/batch.h"

#include "kernels/reading.h"
#include <math.h>
#include <string.h>

// Up to this order every row of a tile may have a matrix of its own. Larger matrices would push the
// tile out of the cache, so a batch ends after a few of them.
enum { SMALL_ORDER = 16, LARGE_SLOTS = 4 };

static void init_gaps(Batch *batch, Arena *arena, const Form *form) {
  int most_missing = batch->rows->patterns.most_missing;
  batch->covariance = *form_find(form, "mean");
  size_t order = gaps_order(&batch->covariance, most_missing);
  batch->slots = order * order * (order > SMALL_ORDER ? LARGE_SLOTS : TILE_ROWS);
  batch->missing_columns = arena_alloc(arena, (size_t)most_missing * TILE_ROWS, sizeof(int));
}

void batch_init(Batch *batch, Arena *arena, const Rows *rows, const Form *form) {
  batch->rows = rows;
  batch->tile = (Tile){.columns = rows->data.columns};
  if (!rows->tiles) batch->tile.values = arena_doubles(arena, tile_offset(rows->data.columns));
  batch->row_weights = arena_doubles(arena, TILE_STRIDE);
  batch->dimensions = arena_doubles(arena, TILE_STRIDE);
  batch->log_density = arena_doubles(arena, TILE_STRIDE);
  batch->logs = arena_doubles(arena, tile_offset(form->components));
  batch->posterior = arena_doubles(arena, tile_offset(form->components));
  if (rows_have_missing(rows)) init_gaps(batch, arena, form);
}

void batch_open(Batch *batch, size_t first, size_t count) {
  batch->block_start = first;
  batch->position = first;
  batch->block_end = first + count;
}

// Takes as many of the loaded rows as the components have room for.
static void find_gaps(Batch *batch) {
  const uint16_t *order = batch->rows->patterns.order + batch->position;
  Gaps gaps = {.columns = batch->missing_columns};
  for (int *columns = batch->missing_columns; gaps.first < batch->count; columns += gaps.missing) {
    gaps.columns = columns;
    gaps.count = 1;
    while (gaps.first + gaps.count < batch->count &&
           !(order[gaps.first + gaps.count] & NEW_PATTERN))
      gaps.count++;
    gaps.missing = 0;
    for (int j = 0; j < rows_numbers(batch->rows); j++)
      if (isnan(tile_column(batch->tile, j)[gaps.first])) columns[gaps.missing++] = j;
    size_t size = gaps_order(&batch->covariance, gaps.missing);
    if (gaps.slot + size * size > batch->slots) break;
    batch->gaps[batch->gaps_count++] = gaps;
    gaps.slot += size * size;
    gaps.first += gaps.count;
  }
  batch->count = gaps.first;
}

static void load_by_pattern(Batch *batch) {
  const Patterns *patterns = &batch->rows->patterns;
  size_t wholes_end = batch->block_start + patterns->wholes[batch->block_start / BLOCK_ROWS];
  bool is_whole = batch->position < wholes_end;
  if (is_whole && wholes_end - batch->position < (size_t)batch->count)
    batch->count = (int)(wholes_end - batch->position);
  for (int i = 0; i < batch->count; i++)
    batch->index[i] = batch->block_start + (patterns->order[batch->position + i] & ~NEW_PATTERN);
  tile_gather(&batch->rows->data, batch->index, batch->count, batch->tile.values);
  if (is_whole) return;
  int loaded = batch->count;
  find_gaps(batch);
  if (batch->count < loaded)
    tile_gather(&batch->rows->data, batch->index, batch->count, batch->tile.values);
}

static void load_in_order(Batch *batch) {
  const Rows *rows = batch->rows;
  size_t first = batch->position;
  int count = batch->count;
  for (int i = 0; i < count; i++) batch->index[i] = first + i;
  if (rows->tiles)
    batch->tile.values = rows_tile_at(rows, first);
  else
    rows_load_tile(rows, first, count, batch->tile.values);
}

static void load_row_weights(Batch *batch) {
  const double *weights = batch->rows->weights;
  if (!weights)
    kernels()->fill(batch->tile.rows, 1, batch->row_weights);
  else if (!rows_have_missing(batch->rows))
    memcpy(batch->row_weights, weights + batch->index[0], batch->count * sizeof *weights);
  else
    for (int i = 0; i < batch->count; i++) batch->row_weights[i] = weights[batch->index[i]];
  for (int i = batch->count; i < batch->tile.rows; i++) batch->row_weights[i] = 0;
}

static void count_dimensions(Batch *batch) {
  kernels()->fill(batch->tile.rows, batch->numbers.columns, batch->dimensions);
  for (const Gaps *gaps = batch->gaps; gaps < batch->gaps + batch->gaps_count; gaps++)
    for (int i = gaps->first; i < gaps->first + gaps->count; i++) {
      batch->dimensions[i] -= gaps->missing;
      if (gaps->missing == batch->tile.columns) batch->row_weights[i] = 0;
    }
}

bool batch_next(Batch *batch) {
  size_t rest = batch->block_end - batch->position;
  if (rest == 0) return false;
  batch->count = tile_count(rest);
  batch->gaps_count = 0;
  if (rows_have_missing(batch->rows))
    load_by_pattern(batch);
  else
    load_in_order(batch);
  batch->position += batch->count;
  batch->tile.rows = tile_padded(batch->count);
  batch->numbers = batch->tile;
  batch->numbers.columns = rows_numbers(batch->rows);
  load_row_weights(batch);
  count_dimensions(batch);
  return true;
}
