#include "mixture/density/batch.h"

#include "kernels/reading.h"
#include <string.h>

// A batch ends early where a component's matrices for its gaps would take more numbers than this,
// and push the tile out of the cache.
enum { MOST_SLOTS = 1 << 14 };

static size_t band_slots(const Batch *batch, int depth) {
  return triangle_size((int)gaps_order(&batch->covariance, depth)) * BAND_ROWS;
}

static void init_gaps(Batch *batch, Arena *arena, const Form *form) {
  int most_missing = batch->rows->patterns.most_missing;
  batch->covariance = *form_find(form, "mean");
  size_t deepest = band_slots(batch, most_missing);
  batch->slots = deepest * (TILE_ROWS / BAND_ROWS);
  if (batch->slots > MOST_SLOTS) batch->slots = deepest > MOST_SLOTS ? deepest : MOST_SLOTS;
  batch->gaps.columns = arena_alloc(arena, tile_offset(most_missing), sizeof(int32_t));
  batch->band_columns = arena_alloc(
      arena, (size_t)rows_numbers(batch->rows) * (TILE_ROWS / BAND_ROWS), sizeof(int32_t));
  batch->gap_starts = arena_alloc(arena, most_missing, sizeof(int));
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

static int32_t *band_columns_at(const Batch *batch, int row) {
  return batch->band_columns + (size_t)(row / BAND_ROWS) * rows_numbers(batch->rows);
}

// Adds the marked columns, from `first` on, to a list whose entries are `step` apart. Returns its
// new length.
static inline int list_marked(uint64_t mark, int first, int32_t *list, size_t step, int length) {
  for (; mark; mark &= mark - 1) list[step * length++] = first + __builtin_ctzll(mark);
  return length;
}

// Lists the columns of each row's gaps, and those of every BAND_ROWS rows, which `widths` counts.
static void list_gaps(Batch *batch, int *widths) {
  Gaps *gaps = &batch->gaps;
  int numbers = rows_numbers(batch->rows);
  uint64_t marks[TILE_ROWS];
  for (int first = 0; first < numbers; first += WORD_BITS) {
    Tile some = {.values = tile_column(batch->tile, first),
                 .rows = tile_padded(batch->count),
                 .columns = numbers - first < WORD_BITS ? numbers - first : WORD_BITS};
    kernels()->mark_gaps(some, marks);
    for (int i = 0; i < batch->count; i++)
      gaps->counts[i] =
          list_marked(marks[i], first, gaps->columns + i, TILE_STRIDE, gaps->counts[i]);
    for (int i = 0, band = 0; i < batch->count; i += BAND_ROWS, band++) {
      uint64_t any = 0;
      for (int k = 0; k < BAND_ROWS; k++) any |= marks[i + k];
      widths[band] = list_marked(any, first, band_columns_at(batch, i), 1, widths[band]);
    }
  }
  gaps->depth = gaps->counts[batch->count - 1];
}

static bool is_one_pattern(const Batch *batch, int first, int end) {
  const uint16_t *order = batch->rows->patterns.order + batch->position;
  for (int i = first + 1; i < end; i++)
    if (order[i] & NEW_PATTERN) return false;
  return true;
}

// Returns how many of the rows the components have room for.
static int form_bands(Batch *batch, const int *widths) {
  Gaps *gaps = &batch->gaps;
  size_t slot = 0;
  for (int first = 0; first < batch->count; first += BAND_ROWS) {
    int end = first + BAND_ROWS < batch->count ? first + BAND_ROWS : batch->count;
    Band band = {.first = first,
                 .end = first + BAND_ROWS,
                 .depth = gaps->counts[end - 1],
                 .slot = slot,
                 .columns = band_columns_at(batch, first),
                 .width = widths[first / BAND_ROWS]};
    if (band.depth == 0) continue;
    if (gaps->band_count > 0 && is_one_pattern(batch, first - BAND_ROWS, end)) {
      gaps->bands[gaps->band_count - 1].end = band.end;
      continue;
    }
    slot += band_slots(batch, band.depth);
    if (slot > MOST_SLOTS && gaps->band_count > 0) return first;
    gaps->bands[gaps->band_count++] = band;
  }
  return batch->count;
}

static void find_gaps(Batch *batch) {
  Gaps *gaps = &batch->gaps;
  int widths[TILE_ROWS / BAND_ROWS] = {0};
  list_gaps(batch, widths);
  batch->count = form_bands(batch, widths);
  for (int depth = 0, i = 0; depth < gaps->depth; depth++) {
    while (gaps->counts[i] <= depth) i++;
    batch->gap_starts[depth] = i;
  }
}

static void clear_gaps(Gaps *gaps) {
  memset(gaps->columns, 0, tile_offset(gaps->depth) * sizeof *gaps->columns);
  memset(gaps->counts, 0, sizeof gaps->counts);
  gaps->depth = 0;
  gaps->band_count = 0;
}

static void load_by_pattern(Batch *batch) {
  const Rows *rows = batch->rows;
  if (batch_has_gaps(batch)) clear_gaps(&batch->gaps);
  rows_in_order(rows, batch->position, batch->count, batch->index);
  if (rows->tiles)
    batch->tile.values = rows_tile_at(rows, batch->position);
  else
    tile_gather(&rows->data, batch->index, batch->count, batch->tile.values);
  size_t wholes_end = batch->block_start + rows->patterns.wholes[batch->block_start / BLOCK_ROWS];
  if (batch->position + batch->count > wholes_end) find_gaps(batch);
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
  if (!batch_has_gaps(batch)) return;
  for (int i = 0; i < batch->count; i++) {
    batch->dimensions[i] -= batch->gaps.counts[i];
    if (batch->gaps.counts[i] == batch->tile.columns) batch->row_weights[i] = 0;
  }
}

bool batch_next(Batch *batch) {
  size_t rest = batch->block_end - batch->position;
  if (rest == 0) return false;
  size_t tile_rest = TILE_ROWS - batch->position % TILE_ROWS;
  batch->count = (int)(rest < tile_rest ? rest : tile_rest);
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
