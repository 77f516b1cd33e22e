#include "mixture/known/scatter.h"

#include "numeric/linalg.h"
#include "parallel/blocks.h"
#include <cblas.h>
#include <math.h>
#include <string.h>

// The power method follows this many spare axes, for so many steps. The axes are only a start.
enum { SPARE_AXES = 10, POWER_STEPS = 3 };

typedef struct {
  const Rows *rows;
  int class;
  const double *mean;
  double *residuals; // TILE_ROWS rows for each worker
} ClassJob;

static double weight_in_class(const ClassJob *job, size_t row) {
  return job->rows->known[row] == job->class ? rows_weight(job->rows, row) : 0;
}

// The sums of the columns, and then that of the weights.
static void add_cells(void *context, size_t first, size_t count, int worker, double *sums) {
  (void)worker;
  const ClassJob *job = context;
  const Dataset *data = &job->rows->data;
  for (size_t i = first; i < first + count; i++) {
    double weight = weight_in_class(job, i);
    if (weight == 0) continue;
    for (int j = 0; j < data->columns; j++) sums[j] += weight * dataset_cell(data, i, j);
    sums[data->columns] += weight;
  }
}

// Writes the weighted residuals of up to `most` rows of the class, from *row to before `end`.
static int take_residuals(const ClassJob *job, size_t *row, size_t end, int most, double *to) {
  const Dataset *data = &job->rows->data;
  int taken = 0;
  for (; *row < end && taken < most; ++*row) {
    double weight = weight_in_class(job, *row);
    if (weight == 0) continue;
    double factor = sqrt(weight);
    for (int j = 0; j < data->columns; j++)
      *to++ = factor * (dataset_cell(data, *row, j) - job->mean[j]);
    taken++;
  }
  return taken;
}

static void add_products(int rows, int p, double factor, const double *values, double *sums) {
  cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, p, rows, factor, values, p, 1, sums, p);
}

static void add_residuals(void *context, size_t first, size_t count, int worker, double *sums) {
  const ClassJob *job = context;
  int p = job->rows->data.columns;
  double *residuals = job->residuals + (size_t)worker * TILE_ROWS * p;
  for (size_t row = first; row < first + count;) {
    int taken = take_residuals(job, &row, first + count, TILE_ROWS, residuals);
    add_products(taken, p, 1, residuals, sums);
  }
}

static Status sum_blocks(Run *run, ClassJob *job, BlockStep step, size_t width, double *sums) {
  SCOPED Arena arena = {0};
  const Dataset *data = &job->rows->data;
  BlockSum plan = block_sum_plan(run, &arena, data, width);
  if (step == add_residuals)
    job->residuals = arena_doubles(&arena, (size_t)plan.workers * TILE_ROWS * data->columns);
  if (arena.failed) return run_out_of_memory(run);
  return block_sum_run(run, &plan, step, job, sums);
}

static Scatter scatter_new(Arena *arena, double count, int rank, int columns) {
  return (Scatter){.count = count,
                   .rank = rank,
                   .columns = columns,
                   .root = arena_doubles(arena, (size_t)rank * columns),
                   .transpose = arena_doubles(arena, (size_t)rank * columns),
                   .variances = arena_doubles(arena, columns)};
}

// Completes a scatter whose root is still that of the sums of products.
static void finish(Scatter *scatter) {
  size_t rank = scatter->rank, p = scatter->columns;
  double factor = 1 / sqrt(scatter->count);
  for (size_t i = 0; i < rank; i++)
    for (size_t j = 0; j < p; j++) {
      double value = factor * scatter->root[i * p + j];
      scatter->root[i * p + j] = value;
      scatter->transpose[j * rank + i] = value;
      scatter->variances[j] += value * value;
    }
}

Status scatter_of_class(Run *run, Arena *arena, const Rows *rows, int class, int few, double *mean,
                        Scatter *scatter) {
  SCOPED Arena scratch = {0};
  size_t p = rows->data.columns;
  ClassJob job = {.rows = rows, .class = class, .mean = mean};
  double *sums = arena_doubles(&scratch, few ? p + 1 : p * p + 1);
  if (!sums) return run_out_of_memory(run);
  Status status = sum_blocks(run, &job, add_cells, p + 1, sums);
  if (status) return status;
  for (size_t j = 0; j < p; j++) mean[j] = sums[j] / sums[p];
  *scatter = scatter_new(arena, sums[p], few ? few : (int)p, (int)p);
  if (arena->failed) return run_out_of_memory(run);
  if (few) {
    take_residuals(&job, &(size_t){0}, rows->data.rows, few, scatter->root);
  } else {
    status = sum_blocks(run, &job, add_residuals, p * p, sums);
    if (status) return status;
    scatter->rank = semidefinite_root(&scratch, (int)p, sums, scatter->root);
  }
  finish(scatter);
  return scratch.failed ? run_out_of_memory(run) : STATUS_OK;
}

static void stack_roots(const Scatter *const *parts, int count, double *to) {
  for (int k = 0; k < count; k++) {
    double factor = sqrt(parts[k]->count);
    for (size_t i = 0; i < (size_t)parts[k]->rank * parts[k]->columns; i++)
      *to++ = factor * parts[k]->root[i];
  }
}

static void merge_roots(Arena *arena, const Scatter *const *parts, int count, Scatter *pooled) {
  int p = pooled->columns;
  double *sums = arena_doubles(arena, (size_t)p * p);
  if (!sums) return;
  for (int k = 0; k < count; k++)
    add_products(parts[k]->rank, p, parts[k]->count, parts[k]->root, sums);
  pooled->rank = semidefinite_root(arena, p, sums, pooled->root);
}

Scatter scatter_pool(Arena *arena, const Scatter *const *parts, int count) {
  int p = parts[0]->columns, rank = 0;
  double total = 0;
  for (int k = 0; k < count; k++) {
    rank += parts[k]->rank;
    total += parts[k]->count;
  }
  Scatter pooled = scatter_new(arena, total, rank < p ? rank : p, p);
  if (arena->failed) return pooled;
  if (rank <= p)
    stack_roots(parts, count, pooled.root);
  else
    merge_roots(arena, parts, count, &pooled);
  finish(&pooled);
  return pooled;
}

// By Gram and Schmidt, twice over. A row that the others explain exactly becomes zero.
static void orthonormalize(int count, int length, double *rows) {
  for (double *row = rows; row < rows + (size_t)count * length; row += length) {
    for (int pass = 0; pass < 2; pass++)
      for (const double *other = rows; other < row; other += length) {
        double along = kernels()->dot(length, row, other);
        for (int i = 0; i < length; i++) row[i] -= along * other[i];
      }
    double norm = sqrt(kernels()->dot(length, row, row));
    for (int i = 0; i < length; i++) row[i] = norm > 0 ? row[i] / norm : 0;
  }
}

static void divide_columns(int rows, size_t p, const double *from, const double *by, double *to) {
  for (size_t k = 0; k < rows * p; k += p)
    for (size_t j = 0; j < p; j++) to[k + j] = from[k + j] / by[j];
}

// docs/methods.md: Factor models of known classes.
Axes scatter_find_axes(Arena *arena, const Scatter *scatter, const double *variance, int count,
                       Stream stream) {
  SCOPED Arena scratch = {0};
  int p = scatter->columns, rank = scatter->rank;
  int width = count + SPARE_AXES < rank ? count + SPARE_AXES : rank;
  size_t size = (size_t)width * p;
  Axes axes = {.vectors = arena_doubles(arena, size), .variances = arena_doubles(arena, width)};
  double *span = arena_doubles(&scratch, size), *scaled = arena_doubles(&scratch, size);
  double *mix = arena_doubles(&scratch, (size_t)width * rank);
  double *turns = arena_doubles(&scratch, (size_t)width * width);
  arena->failed |= scratch.failed;
  if (arena->failed || width == 0) return axes;

  const Kernels *kernel = kernels();
  for (size_t i = 0; i < size; i++) scaled[i] = stream_normal(&stream) / sqrt(variance[i % p]);
  for (int step = 0; step < POWER_STEPS; step++) {
    kernel->multiply(width, p, rank, by_rows(scaled, p), scatter->transpose, mix);
    orthonormalize(width, rank, mix);
    kernel->multiply(width, rank, p, by_rows(mix, rank), scatter->root, span);
    divide_columns(width, p, span, variance, scaled);
  }
  kernel->row_products(width, p, span, scaled, mix);
  if (leading_eigen(&scratch, width, width, mix, axes.variances, turns)) axes.count = width;
  arena->failed |= scratch.failed;
  kernel->multiply(width, width, p, by_rows(turns, width), span, axes.vectors);
  return axes;
}
