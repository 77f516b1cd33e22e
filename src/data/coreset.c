#include "data/coreset.h"

#include "base/buffer.h"
#include "kernels/reading.h"
#include "parallel/threads.h"
#include <math.h>
#include <string.h>

// So many random rows put one in each of several ordinary groups.
enum { LANDMARKS = 24 };

// Remote rows, and known rows, each add up to this fraction to the even draw.
static const double EXTRA_FRACTION = 0.25;

// A squared distance whose own square a double still holds.
static const double FARTHEST = 1e100;

typedef struct {
  const Rows *rows;
  double *totals;     // the weight of all rows, and then of each known class
  double *remoteness; // of each row: its distance from the nearest landmark, to the fourth power
  double *zeros, *landmarks;
  int landmark_count;
  const double *log_density; // of each row, which thins the draw where it is above the level
  double log_level;
} Census;

// A row's chance is its weight times the sum of these, each times what it is named for.
typedef struct {
  double even, remoteness, class_rarity;
  double scale; // of the weights that are drawn
} Odds;

static int32_t label_of(const Rows *rows, size_t row) {
  return rows->known ? rows->known[row] : -1;
}

static void add_weights(void *context, size_t first, size_t count, int worker, double *sums) {
  (void)worker;
  const Rows *rows = context;
  for (size_t row = first; row < first + count; row++) {
    sums[0] += rows_weight(rows, row);
    if (label_of(rows, row) >= 0) sums[1 + label_of(rows, row)] += rows_weight(rows, row);
  }
}

static void add_remoteness(void *context, Tile tile, size_t first, int count, double *sums) {
  const Census *census = context;
  double distances[TILE_ROWS];
  int32_t nearest[TILE_ROWS] = {0};
  if (rows_have_missing(census->rows)) kernels()->fill_with_means(tile, census->zeros, tile.values);
  for (int i = 0; i < tile.rows; i++) distances[i] = FARTHEST;
  kernels()->nearest_squared(tile, census->landmarks, 0, census->landmark_count, distances,
                             nearest);
  for (int i = 0; i < count; i++) {
    census->remoteness[first + i] = distances[i] * distances[i];
    sums[0] += rows_weight(census->rows, first + i) * census->remoteness[first + i];
  }
}

static double thinning_of(const Census *census, size_t row) {
  double log_density = census->log_density[row];
  return isnan(log_density) ? 0 : exp(fmin(census->log_level - log_density, 0));
}

static double chance_of(const Census *census, Odds odds, size_t row) {
  int32_t label = label_of(census->rows, row);
  double sum = odds.even;
  if (census->remoteness) sum += odds.remoteness * census->remoteness[row];
  if (census->totals && label >= 0) sum += odds.class_rarity / census->totals[1 + label];
  if (census->log_density) sum *= thinning_of(census, row);
  return sum * rows_weight(census->rows, row);
}

// False if the row has no cell.
static bool copy_row(const Rows *rows, size_t row, double weight, double *to) {
  const Dataset *data = &rows->data;
  bool has_cell = false;
  to[DRAWN_WEIGHT] = weight;
  to[DRAWN_LABEL] = label_of(rows, row);
  for (int j = 0; j < data->columns; j++) {
    to[DRAWN_CELLS + j] = dataset_cell(data, row, j);
    has_cell |= !isnan(to[DRAWN_CELLS + j]);
  }
  for (int j = 0; j < rows->covariates.count; j++)
    to[DRAWN_CELLS + data->columns + j] = rows->covariates.values[j][row];
  return has_cell;
}

// Lays the ranks' draws end to end.
static Status join_ranks(Run *run, Arena *arena, Shard shard, const Buffer *own, Drawn *drawn) {
  size_t before = 0;
  shard_await(shard, &before, sizeof before);
  size_t size = before + own->size;
  shard_pass(shard, &size, sizeof size);
  shard_conclude(shard, &size, sizeof size);
  drawn->count = size / sizeof(double) / drawn->width;
  drawn->values = arena_alloc(arena, size, 1);
  if (!drawn->values) return run_out_of_memory(run);
  if (own->size) memcpy((char *)drawn->values + before, own->data, own->size);
  shard_merge(shard, drawn->values, size);
  return STATUS_OK;
}

typedef struct {
  const Census *census;
  Odds odds;
  Stream stream;
  bool *is_drawn;
} Lottery;

// Each block has its own stream, so the draw is the same however threads and ranks divide the rows.
static Status draw_block(Run *run, void *context, size_t block, int worker) {
  (void)run, (void)worker;
  const Lottery *lottery = context;
  const Dataset *data = &lottery->census->rows->data;
  size_t first = block * BLOCK_ROWS;
  Stream stream = stream_split(&lottery->stream, data->shard.first + first);
  for (size_t row = first; row < first + BLOCK_ROWS && row < data->rows; row++)
    if (stream_uniform(&stream) < chance_of(lottery->census, lottery->odds, row))
      lottery->is_drawn[row] = true;
  return STATUS_OK;
}

static Status draw(Run *run, Arena *arena, const Census *census, Odds odds, Stream stream,
                   Drawn *drawn) {
  SCOPED Arena scratch = {0};
  SCOPED_BUFFER Buffer own = {0};
  const Rows *rows = census->rows;
  size_t n = rows->data.rows;
  *drawn = (Drawn){.width = DRAWN_CELLS + rows->data.columns + rows->covariates.count};
  bool *is_drawn = arena_alloc(&scratch, n, sizeof(bool));
  if (!is_drawn) return run_out_of_memory(run);
  Status status = parallel_for(
      run, NULL, divide_up(n, BLOCK_ROWS), draw_block,
      &(Lottery){.census = census, .odds = odds, .stream = stream, .is_drawn = is_drawn});
  if (status) return status;
  for (size_t row = 0; row < n; row++) {
    if (!is_drawn[row]) continue;
    size_t row_size = drawn->width * sizeof(double);
    double *to = buffer_reserve(&own, row_size);
    double chance = fmin(chance_of(census, odds, row), 1);
    if (!to) return run_out_of_memory(run);
    if (copy_row(rows, row, odds.scale * rows_weight(rows, row) / chance, to)) own.size += row_size;
  }
  return join_ranks(run, arena, rows->data.shard, &own, drawn);
}

static Status place_landmarks(Run *run, Arena *arena, Census *census, Stream stream) {
  Drawn drawn;
  Odds odds = {.even = LANDMARKS / census->totals[0]};
  Status status = draw(run, arena, census, odds, stream, &drawn);
  if (status) return status;
  census->landmark_count = (int)drawn.count;
  census->landmarks = drawn.values;
  double *to = drawn.values;
  for (size_t i = 0; i < drawn.count; i++)
    for (int j = 0; j < rows_numbers(census->rows); j++) {
      double cell = drawn.values[i * drawn.width + DRAWN_CELLS + j];
      *to++ = isnan(cell) ? 0 : cell;
    }
  return STATUS_OK;
}

// docs/methods.md: The search.
Status coreset_draw(Run *run, Arena *arena, const Rows *rows, size_t size, Stream stream,
                    Drawn *drawn) {
  const Dataset *data = &rows->data;
  Census census = {.rows = rows};
  if (dataset_total_rows(data) <= size)
    return draw(run, arena, &census, (Odds){.even = INFINITY, .scale = 1}, stream, drawn);

  SCOPED Arena scratch = {0};
  BlockSum weighing = block_sum_plan(run, &scratch, data, 1 + rows->known_classes);
  census.totals = arena_doubles(&scratch, 1 + rows->known_classes);
  census.remoteness = arena_doubles(&scratch, data->rows);
  census.zeros = arena_doubles(&scratch, data->columns);
  if (scratch.failed) return run_out_of_memory(run);
  double remoteness = 0, extra = EXTRA_FRACTION * (double)size;
  Status status = block_sum_run(run, &weighing, add_weights, (void *)rows, census.totals);
  if (!status) status = place_landmarks(run, &scratch, &census, stream_split(&stream, 0));
  Dataset numbers = rows_of_numbers(rows);
  if (!status && numbers.columns)
    status = tile_sum(run, &numbers, 0, add_remoteness, &census, 1, &remoteness);
  if (status) return status;
  double even = (double)size / census.totals[0];
  Odds odds = {.even = even,
               .remoteness = remoteness > 0 ? extra / remoteness : 0,
               .class_rarity = extra / fmax(rows->known_classes, 1),
               .scale = even};
  return draw(run, arena, &census, odds, stream_split(&stream, 1), drawn);
}

Status coreset_draw_evenly(Run *run, Arena *arena, const Rows *rows, const double *log_density,
                           double log_level, Stream stream, Drawn *drawn) {
  Census census = {.rows = rows, .log_density = log_density, .log_level = log_level};
  return draw(run, arena, &census, (Odds){.even = 1, .scale = 1}, stream, drawn);
}
