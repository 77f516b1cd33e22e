#include "data/dataset.h"

#include "numeric/stream.h"
#include "parallel/blocks.h"
#include "parallel/threads.h"
#include <float.h>
#include <math.h>

enum { WEIGHT, SUM, SQUARES, SUMS_PER_COLUMN };

// Enough independent sums to hide an addition's latency, and rows to hide that of memory.
enum { CHAINS = 8, PREFETCH_ROWS = 256 };

// What the rounding of a mean can leave of equal values, relatively.
static const double CONSTANT_FRACTION = 1e-10;

void dataset_read_row(const Dataset *data, size_t row, double *values) {
  for (int j = 0; j < data->columns; j++) values[j] = dataset_cell(data, row, j);
}

Dataset dataset_of_cells(Arena *arena, const double *cells, size_t rows, int columns) {
  const double **values = arena_alloc(arena, columns, sizeof *values);
  double *zeros = arena_doubles(arena, columns), *ones = arena_doubles(arena, columns);
  if (arena->failed) return (Dataset){0};
  for (int j = 0; j < columns; j++) {
    values[j] = cells + j * rows;
    ones[j] = 1;
  }
  return (Dataset){
      .rows = rows, .columns = columns, .values = values, .center = zeros, .scale = ones};
}

Dataset dataset_take(Arena *arena, const Dataset *data, const size_t *rows, size_t count) {
  double *cells = arena_doubles(arena, data->columns * count);
  Dataset taken = dataset_of_cells(arena, cells, count, data->columns);
  if (arena->failed) return taken;
  for (int j = 0; j < data->columns; j++)
    for (size_t i = 0; i < count; i++)
      if (dataset_holds(data, rows[i]))
        cells[j * count + i] = dataset_cell(data, rows[i] - data->shard.first, j);
  shard_merge(data->shard, cells, data->columns * count * sizeof *cells);
  return taken;
}

// A fixed step between rows could fall in step with a pattern in their order.
Dataset dataset_sample(Arena *arena, const Dataset *data, size_t most) {
  size_t total = dataset_total_rows(data), count = most < total ? most : total;
  size_t *rows = arena_alloc(arena, count, sizeof *rows);
  if (!rows) return (Dataset){0};
  Stream stream = stream_from_seed(0);
  for (size_t i = 0; i < count; i++) {
    size_t first = i * total / count, end = (i + 1) * total / count;
    rows[i] = first + stream_below(&stream, end - first);
  }
  return dataset_take(arena, data, rows, count);
}

double dataset_extreme(const Dataset *data, const double *values, double sign, double *row) {
  size_t best = 0, row_size = data->columns * sizeof *row;
  for (size_t i = 1; i < data->rows; i++)
    if (isnan(values[best]) || sign * values[i] > sign * values[best]) best = i;
  double extreme = NAN;
  shard_await(data->shard, &extreme, sizeof extreme);
  shard_await(data->shard, row, row_size);
  if (data->rows > 0 && !(sign * values[best] <= sign * extreme)) {
    extreme = values[best];
    dataset_read_row(data, best, row);
  }
  shard_pass(data->shard, &extreme, sizeof extreme);
  shard_pass(data->shard, row, row_size);
  shard_conclude(data->shard, &extreme, sizeof extreme);
  shard_conclude(data->shard, row, row_size);
  return extreme;
}

Dataset dataset_spaced_rows(Arena *arena, const Dataset *data, const double *weights, size_t most) {
  size_t total = dataset_total_rows(data), p = data->columns;
  size_t count = total < most ? total : most;
  double *cells = arena_doubles(arena, count * p);
  Dataset spaced = dataset_of_cells(arena, cells, count, data->columns);
  if (arena->failed) return spaced;
  for (size_t i = 0; i < count; i++) {
    size_t row = i * total / count, own = row - data->shard.first;
    if (!dataset_holds(data, row)) continue;
    for (size_t j = 0; j < p; j++)
      cells[j * count + i] = !weights || weights[own] > 0 ? data->values[j][own] : NAN;
  }
  shard_merge(data->shard, cells, count * p * sizeof *cells);
  return spaced;
}

// A scan does so little to a row that a task needs many blocks.
enum { SCAN_ROWS = 16 * BLOCK_ROWS };

typedef struct {
  const double *values;
  size_t count;
  _Atomic bool has_other;
} Scan;

static Status scan_stretch(Run *run, void *context, size_t stretch, int worker) {
  (void)run, (void)worker;
  Scan *scan = context;
  size_t first = stretch * SCAN_ROWS;
  size_t end = scan->count - first < SCAN_ROWS ? scan->count : first + SCAN_ROWS;
  double zero = 0; // or NaN
#pragma omp simd reduction(+ : zero) simdlen(CHAINS)
  for (size_t i = first; i < end; i++) zero += scan->values[i] * 0;
  if (isnan(zero)) scan->has_other = true;
  return STATUS_OK;
}

bool values_are_finite(Run *run, const double *values, size_t count) {
  Scan scan = {.values = values, .count = count};
  size_t stretches = divide_up(count, SCAN_ROWS);
  return !parallel_for(run, NULL, stretches, scan_stretch, &scan) && !scan.has_other;
}

typedef struct {
  const Dataset *data;
  const double *weights;
  const Moments *about;
} Deviations;

// Independent sums let the additions overlap. A missing cell makes them NaN.
static bool add_complete(const double *values, size_t count, double origin, double *sums) {
  double sum[CHAINS] = {0}, squares[CHAINS] = {0};
  for (size_t i = 0; i < count; i += CHAINS) {
    __builtin_prefetch(values + i + PREFETCH_ROWS);
    for (int c = 0; c < CHAINS; c++) {
      double deviation = values[i + c] - origin;
      sum[c] += deviation;
      squares[c] += deviation * deviation;
    }
  }
  for (int c = 1; c < CHAINS; c++) {
    sum[0] += sum[c];
    squares[0] += squares[c];
  }
  sums[WEIGHT] = (double)count;
  sums[SUM] = sum[0];
  sums[SQUARES] = squares[0];
  return !isnan(sum[0]);
}

// A sum that keeps what rounding drops (Knuth's two-sum), so the order of its terms leaves no
// trace. A search amplifies the last bit of a z-score, and must not depend on the order of a
// table's rows.
typedef struct {
  double high, low;
} ExactSum;

static void add_exactly(ExactSum *sum, double term) {
  double high = sum->high + term;
  double taken = high - sum->high;
  sum->low += (sum->high - (high - taken)) + (term - taken);
  sum->high = high;
}

static double exact_value(ExactSum sum) {
  return isfinite(sum.high) ? sum.high + sum.low : sum.high;
}

static void add_present(const double *values, const double *weights, size_t count, double origin,
                        double *sums) {
  ExactSum total = {0}, sum = {0}, squares = {0};
  for (size_t i = 0; i < count; i++) {
    if (isnan(values[i])) continue;
    double weight = weights ? weights[i] : 1;
    double deviation = values[i] - origin;
    add_exactly(&total, weight);
    add_exactly(&sum, weight * deviation);
    add_exactly(&squares, weight * deviation * deviation);
  }
  sums[WEIGHT] = exact_value(total);
  sums[SUM] = exact_value(sum);
  sums[SQUARES] = exact_value(squares);
}

static void add_deviations(void *context, size_t first, size_t count, int worker, double *sums) {
  (void)worker;
  const Deviations *job = context;
  const double *weights = job->weights ? job->weights + first : NULL;
  bool is_plain_block = !weights && count == BLOCK_ROWS;
  for (int j = 0; j < job->data->columns; j++) {
    const double *values = job->data->values[j] + first;
    double *own = sums + (size_t)j * SUMS_PER_COLUMN;
    double origin = job->about[j].mean;
    if (is_plain_block && add_complete(values, count, origin, own)) continue;
    add_present(values, weights, count, origin, own);
  }
}

// Only values this small can differ by less than a square can hold.
static const double TINY = 1e-130;

static bool has_tiny_differences(const Dataset *data, const double *weights, int column,
                                 double mean) {
  if (!(fabs(mean) < TINY)) return false;
  bool differs = false;
  for (size_t i = 0; i < data->rows && !differs; i++)
    differs = (!weights || weights[i] > 0) &&
              fabs(data->values[column][i] - mean) > CONSTANT_FRACTION * fabs(mean);
  return shard_any(data->shard, differs);
}

static Moments moments_about(double origin, const double *sums) {
  double shift = sums[SUM] / sums[WEIGHT];
  double squares = sums[SQUARES] - shift * sums[SUM];
  bool is_constant = isfinite(sums[SQUARES]) && squares <= CONSTANT_FRACTION * sums[SQUARES];
  return (Moments){.count = sums[WEIGHT],
                   .mean = origin + shift,
                   .variance = is_constant ? 0 : squares / (sums[WEIGHT] - 1)};
}

// The corrected two-pass algorithm (Chan, Golub and LeVeque 1983).
Status dataset_moments(Run *run, const Dataset *data, const double *weights, Moments *moments) {
  SCOPED Arena arena = {0};
  size_t width = (size_t)data->columns * SUMS_PER_COLUMN;
  BlockSum plan = block_sum_plan(run, &arena, data, width);
  double *sums = arena_doubles(&arena, width);
  if (arena.failed) return run_out_of_memory(run);
  for (int j = 0; j < data->columns; j++) moments[j].mean = 0;
  Deviations job = {.data = data, .weights = weights, .about = moments};
  for (int pass = 0; pass < 2; pass++) {
    Status status = block_sum_run(run, &plan, add_deviations, &job, sums);
    if (status) return status;
    for (int j = 0; j < data->columns; j++)
      moments[j] = moments_about(moments[j].mean, sums + (size_t)j * SUMS_PER_COLUMN);
  }
  for (int j = 0; j < data->columns; j++)
    if (moments[j].variance == 0 && has_tiny_differences(data, weights, j, moments[j].mean))
      moments[j].variance = DBL_TRUE_MIN;
  return STATUS_OK;
}

typedef struct {
  const Dataset *data;
  const double *weights;
  int column;
} Products;

static void add_products(void *context, size_t first, size_t count, int worker, double *sums) {
  (void)worker;
  const Products *job = context;
  const Dataset *data = job->data;
  const double *own = data->values[job->column] + first;
  double weighted[BLOCK_ROWS];
  for (size_t i = 0; i < count; i++)
    weighted[i] = (job->weights ? job->weights[first + i] : 1) *
                  ((own[i] - data->center[job->column]) / data->scale[job->column]);
  for (int j = 0; j < data->columns; j++) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
      sum += weighted[i] * (data->values[j][first + i] - data->center[j]);
    sums[j] = sum / data->scale[j];
  }
}

Status dataset_products(Run *run, const Dataset *data, const double *weights, int column,
                        double *products) {
  SCOPED Arena arena = {0};
  BlockSum plan = block_sum_plan(run, &arena, data, data->columns);
  if (arena.failed) return run_out_of_memory(run);
  Products job = {.data = data, .weights = weights, .column = column};
  return block_sum_run(run, &plan, add_products, &job, products);
}
