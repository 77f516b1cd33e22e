#include "mixture/density/batch.h"

#include "kernels/reading.h"
#include "mixture/density/missing.h"
#include <math.h>
#include <string.h>

static void allocate_for_missing(Batch *batch, Arena *arena, Form form) {
  size_t most = batch->rows->patterns.most_missing, order = missing_order(form, (int)most);
  batch->slots = order * order * (order > 16 ? 4 : TILE_ROWS);
  batch->missing_columns = arena_alloc(arena, most * TILE_ROWS, sizeof(int));
  batch->conditionals = arena_doubles(arena, form.groups * batch->slots);
  batch->completed = arena_doubles(arena, form.groups * tile_offset(form.columns));
  batch->offsets = arena_doubles(arena, TILE_STRIDE);
  batch->work = arena_doubles(arena, order * (order + TILE_PADDING) + most);
}

Batch *batches_new(Arena *arena, int count, const Rows *rows, Form form) {
  Batch *batches = arena_alloc(arena, count, sizeof *batches);
  for (Batch *batch = batches; batches && batch < batches + count; batch++) {
    batch->rows = rows;
    batch->tile = (Tile){.columns = form.columns};
    if (!rows->tiles) batch->tile.values = arena_doubles(arena, tile_offset(form.columns));
    double **single[] = {&batch->row_weights, &batch->dimensions, &batch->log_density};
    for (int i = 0; i < 3; i++) *single[i] = arena_doubles(arena, TILE_STRIDE);
    double **each[] = {&batch->distances, &batch->logs, &batch->posterior, &batch->log_terms};
    for (int i = 0; i < 3 + form.is_t; i++)
      *each[i] = arena_doubles(arena, tile_offset(form.groups));
    batch->scores = arena_doubles(arena, tile_offset(form.groups * form.rank));
    if (rows_have_missing(rows)) allocate_for_missing(batch, arena, form);
  }
  return batches;
}

void batch_open(Batch *batch, size_t first, size_t count) {
  batch->block_start = batch->position = first;
  batch->block_end = first + count;
}

// Takes as many of the loaded rows as the components have room for.
static void find_stretches(Batch *batch, Form form) {
  const uint16_t *order = batch->rows->patterns.order + batch->position;
  int *columns = batch->missing_columns;
  size_t slot = 0;
  for (int first = 0, end = 1; first < batch->count; first = end++) {
    while (end < batch->count && !(order[end] & NEW_PATTERN)) end++;
    Stretch stretch = {first, end - first, 0, columns, slot};
    for (int j = 0; j < form.columns; j++)
      if (isnan(tile_column(batch->tile, j)[first])) columns[stretch.missing++] = j;
    size_t size = missing_order(form, stretch.missing);
    columns += stretch.missing;
    slot += size * size;
    if (slot > batch->slots)
      batch->count = first;
    else
      batch->stretches[batch->stretch_count++] = stretch;
  }
}

static void load_by_pattern(Batch *batch, Form form) {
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
  find_stretches(batch, form);
  if (batch->count < loaded)
    tile_gather(&batch->rows->data, batch->index, batch->count, batch->tile.values);
}

static void load_in_order(Batch *batch) {
  const Rows *rows = batch->rows;
  size_t first = batch->position;
  for (int i = 0; i < batch->count; i++) batch->index[i] = first + i;
  if (rows->tiles)
    batch->tile.values = rows_tile_at(rows, first);
  else
    kernels()->load_tile(&rows->data, first, batch->count, batch->tile.values);
}

static void load_row_facts(Batch *batch, Form form) {
  const double *weights = batch->rows->weights;
  for (int i = 0; i < batch->tile.rows; i++) batch->dimensions[i] = form.columns;
  if (weights && !rows_have_missing(batch->rows))
    memcpy(batch->row_weights, weights + batch->index[0], batch->count * sizeof *weights);
  else
    for (int i = 0; i < batch->count; i++)
      batch->row_weights[i] = weights ? weights[batch->index[i]] : 1;
  for (int i = batch->count; i < batch->tile.rows; i++) batch->row_weights[i] = 0;
  for (const Stretch *s = batch->stretches; s < batch->stretches + batch->stretch_count; s++)
    for (int i = s->first; i < s->first + s->count; i++) {
      batch->dimensions[i] -= s->missing;
      if (s->missing == form.columns) batch->row_weights[i] = 0;
    }
}

bool batch_next(Batch *batch, Form form) {
  size_t rest = batch->block_end - batch->position;
  if (rest == 0) return false;
  batch->count = tile_count(rest);
  batch->stretch_count = 0;
  if (rows_have_missing(batch->rows)) {
    load_by_pattern(batch, form);
  } else {
    load_in_order(batch);
  }
  batch->position += batch->count;
  batch->tile.rows = tile_padded(batch->count);
  load_row_facts(batch, form);
  return true;
}

Tile batch_tile(const Batch *batch, int group) {
  Tile tile = batch->tile;
  if (batch->stretch_count) tile.values = batch->completed + group * tile_offset(tile.columns);
  return tile;
}

static void expect_component(Batch *batch, const Components *components, int group) {
  const Kernels *kernel = kernels();
  const Component *c = &components->each[group];
  Form form = components->form;
  Tile tile = batch_tile(batch, group);
  size_t own = tile_offset(group);
  double *distances = batch->distances + own, *logs = batch->logs + own;

  if (batch->stretch_count) missing_complete(batch, components, group);
  if (form.is_dense)
    kernel->dense_distances(tile, c->whitener, c->shift, distances);
  else
    kernel->low_rank_distances(tile, c->mean, c->inverse_noise, form.rank, c->projector, distances,
                               batch_scores(batch, form, group));
  if (form.is_t)
    kernel->t_logs(tile.rows, c->log_constant, c->df, batch->dimensions, distances,
                   batch->log_terms + own, logs);
  else
    kernel->gaussian_logs(tile.rows, c->log_constant, distances, logs);
  for (int i = 0; batch->stretch_count && i < batch->count; i++) logs[i] += batch->offsets[i];
}

void batch_expect(Batch *batch, const Components *components, const int32_t *labels,
                  double cutoff) {
  int groups = components->form.groups;
  for (int g = 0; g < groups; g++) expect_component(batch, components, g);
  for (int i = 0; labels && i < batch->count; i++) {
    int32_t label = labels[batch->index[i]];
    if (label < 0) continue;
    double own = batch->logs[tile_offset(label) + i];
    for (int g = 0; g < groups; g++) batch->logs[tile_offset(g) + i] = -INFINITY;
    batch->logs[tile_offset(label) + i] = own;
  }
  kernels()->normalize(batch->tile.rows, groups, cutoff, batch->logs, batch->posterior,
                       batch->log_density);
}
