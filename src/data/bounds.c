#include "data/bounds.h"

#include "parallel/threads.h"
#include <gsl/gsl_sort_double.h>
#include <math.h>

// The middle of a column is the distinct values of this many rows, less a tenth at each end.
enum { SAMPLED_ROWS = 1000, END_PARTS = 10 };

// A gap of this many times the range of all that is nearer the middle is no tail's doing.
static const double WILD_GAP = 10;

// Wild cells are exceptions. With more than this many for each tame one, they are the data.
static const double MOST_WILD = 1.0 / 3;

typedef struct {
  const Dataset *data;
  const double *weights;
  const Bounds *from;
  Bounds *to;
} Growth;

static const Bounds EVERYTHING = {.low = -INFINITY, .high = INFINITY};

// It spoils the values.
static Bounds middle_of(double *values, size_t count) {
  size_t present = 0, distinct = 0;
  for (size_t i = 0; i < count; i++)
    if (!isnan(values[i])) values[present++] = values[i];
  gsl_sort(values, 1, present);
  for (size_t i = 0; i < present; i++)
    if (distinct == 0 || values[i] > values[distinct - 1]) values[distinct++] = values[i];
  size_t end = divide_up(distinct, END_PARTS);
  if (distinct < 2 * end + 2) return EVERYTHING;
  return (Bounds){.low = values[end], .high = values[distinct - 1 - end]};
}

static Status grow_column(Run *run, void *context, size_t column, int worker) {
  (void)run, (void)worker;
  const Growth *job = context;
  const double *values = job->data->values[column];
  Bounds from = job->from[column], to = {.low = INFINITY, .high = -INFINITY};
  double reach = WILD_GAP * (from.high - from.low);
  for (size_t i = 0; i < job->data->rows; i++) {
    if (job->weights && job->weights[i] == 0) continue;
    bool is_wild = values[i] < from.low - reach || values[i] > from.high + reach;
    to.has_wild |= is_wild;
    if (!is_wild && values[i] < to.low) to.low = values[i];
    if (!is_wild && values[i] > to.high) to.high = values[i];
  }
  job->to[column] = to;
  return STATUS_OK;
}

static void join_bounds(void *earlier, const void *later, size_t size) {
  Bounds *own = earlier;
  const Bounds *other = later;
  for (size_t j = 0; j < size / sizeof *own; j++) {
    own[j].low = fmin(own[j].low, other[j].low);
    own[j].high = fmax(own[j].high, other[j].high);
    own[j].has_wild |= other[j].has_wild;
  }
}

static Status grow(Run *run, const Dataset *data, const double *weights, Bounds *bounds) {
  SCOPED Arena arena = {0};
  Bounds *grown = arena_alloc(&arena, data->columns, sizeof *grown);
  if (!grown) return run_out_of_memory(run);
  Growth job = {.data = data, .weights = weights, .from = bounds, .to = grown};
  for (bool is_growing = true; is_growing;) {
    Status status = parallel_for(run, NULL, data->columns, grow_column, &job);
    if (status) return status;
    shard_reduce(data->shard, grown, data->columns * sizeof *grown, join_bounds);
    is_growing = false;
    for (int j = 0; j < data->columns; j++) {
      bool is_wider = grown[j].low < bounds[j].low || grown[j].high > bounds[j].high;
      is_growing |= grown[j].has_wild && is_wider;
      bounds[j] = grown[j];
    }
  }
  return STATUS_OK;
}

// A copy in which the cells out of bounds are missing. Test arena->failed afterwards.
static const double *blanked(Arena *arena, const double *values, size_t count,
                             const Bounds *bounds) {
  double *cells = arena_doubles(arena, count);
  if (!cells) return NULL;
  for (size_t i = 0; i < count; i++)
    cells[i] = values[i] < bounds->low || values[i] > bounds->high ? NAN : values[i];
  return cells;
}

// Of one column that has wild cells.
static Status find_tame_moments(Run *run, Dataset column, const double *weights, Bounds *bounds) {
  SCOPED Arena arena = {0};
  const double *cells = blanked(&arena, column.values[0], column.rows, bounds);
  if (arena.failed) return run_out_of_memory(run);
  Dataset tame = column;
  tame.values = &cells;
  Moments all;
  Status status = dataset_moments(run, &column, weights, &all);
  if (!status) status = dataset_moments(run, &tame, weights, &bounds->tame);
  if (status) return status;
  double count = bounds->tame.count;
  if (count > 1 && bounds->tame.variance > 0 && all.count - count <= MOST_WILD * count)
    return STATUS_OK;
  *bounds = EVERYTHING;
  return grow(run, &column, weights, bounds);
}

// docs/methods.md: Uniform noise.
Status bounds_find(Run *run, const Dataset *data, const double *weights, Bounds *bounds) {
  SCOPED Arena arena = {0};
  Dataset sample = dataset_spaced_rows(&arena, data, weights, SAMPLED_ROWS);
  if (arena.failed) return run_out_of_memory(run);
  for (int j = 0; j < data->columns; j++)
    bounds[j] = middle_of((double *)sample.values[j], sample.rows);
  Status status = grow(run, data, weights, bounds);
  for (int j = 0; j < data->columns && !status; j++) {
    Dataset column = {
        .rows = data->rows, .columns = 1, .values = data->values + j, .shard = data->shard};
    if (bounds[j].has_wild) status = find_tame_moments(run, column, weights, &bounds[j]);
  }
  return status;
}

Status bounds_blank_wild(Run *run, Arena *arena, const double *weights, int columns,
                         Dataset *data) {
  Bounds *bounds = arena_alloc(arena, columns, sizeof *bounds);
  const double **values = arena_alloc(arena, data->columns, sizeof *values);
  if (arena->failed) return run_out_of_memory(run);
  Dataset first = *data;
  first.columns = columns;
  Status status = bounds_find(run, &first, weights, bounds);
  for (int j = 0; j < data->columns; j++) {
    bool has_wild = j < columns && bounds[j].has_wild;
    values[j] =
        has_wild ? blanked(arena, data->values[j], data->rows, &bounds[j]) : data->values[j];
  }
  data->values = values;
  return arena->failed ? run_out_of_memory(run) : status;
}
