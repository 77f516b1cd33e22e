#include "preprocess/principal.h"

#include "base/arena.h"
#include "kernels/kernels.h"
#include "numeric/linalg.h"
#include "parallel/threads.h"
#include <cblas.h>
#include <math.h>
#include <string.h>

// An eigendecomposition of this order takes some tens of milliseconds.
enum { MOST_ORDER = 500, MOST_ROWS = 20000 };

// An eigenvalue below this fraction of the largest is rounding.
static const double NEGLIGIBLE_VARIANCE = 1e-12;

// Rows times the roots of their shares of the weight, so that their cross products are the
// covariance. They are stored column by column.
typedef struct {
  int rows, columns;
  double *values;
} Centred;

static double weight_of(const double *weights, size_t row) {
  return weights ? weights[row] : 1;
}

static int pick_rows(const Dataset *data, const double *weights, int most, size_t *picks) {
  size_t positive = 0;
  for (size_t i = 0; i < data->rows; i++) positive += weight_of(weights, i) > 0;
  size_t seen = 0;
  int count = 0;
  for (size_t i = 0; i < data->rows; i++) {
    if (!(weight_of(weights, i) > 0)) continue;
    if (seen * most >= count * positive) picks[count++] = i;
    seen++;
  }
  return count;
}

static Centred centre(Arena *arena, const Dataset *data, const double *weights, int axes) {
  int most = data->columns > MOST_ORDER && axes < MOST_ORDER ? MOST_ORDER : MOST_ROWS;
  size_t room = data->rows < (size_t)most ? data->rows : (size_t)most;
  size_t *picks = arena_alloc(arena, room, sizeof *picks);
  double *roots = arena_doubles(arena, room);
  Centred x = {.columns = data->columns, .values = arena_doubles(arena, room * data->columns)};
  if (arena->failed) return x;
  x.rows = pick_rows(data, weights, most, picks);
  double total = 0;
  for (int i = 0; i < x.rows; i++) total += weight_of(weights, picks[i]);
  for (int i = 0; i < x.rows; i++) roots[i] = sqrt(weight_of(weights, picks[i]) / total);
  for (int j = 0; j < x.columns; j++)
    for (int i = 0; i < x.rows; i++) {
      double cell = dataset_cell(data, picks[i], j);
      x.values[(size_t)j * x.rows + i] = isnan(cell) ? 0 : roots[i] * cell;
    }
  return x;
}

// From the eigenvectors of the rows' inner products.
static void axes_from_rows(const Centred *x, const double *vectors, PrincipalAxes *principal) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, principal->count, x->columns, x->rows, 1,
              vectors, x->rows, x->values, x->rows, 0, principal->axes, x->columns);
  for (int k = 0; k < principal->count; k++)
    cblas_dscal(x->columns, 1 / sqrt(principal->variances[k]),
                principal->axes + (size_t)k * x->columns, 1);
}

// An eigenvector's sign is arbitrary, so its largest entry is made positive.
static void fix_signs(int columns, PrincipalAxes *principal) {
  for (int k = 0; k < principal->count; k++) {
    double *axis = principal->axes + (size_t)k * columns;
    if (axis[cblas_idamax(columns, axis, 1)] < 0) cblas_dscal(columns, -1, axis, 1);
  }
}

// docs/methods.md: Preprocessing.
Status principal_find(Run *run, const Dataset *data, const double *weights,
                      PrincipalAxes *principal) {
  SCOPED Arena arena = {0};
  Centred x = centre(&arena, data, weights, principal->count);
  bool is_wide = x.rows < x.columns;
  int order = is_wide ? x.rows : x.columns;
  int wanted = principal->count < order ? principal->count : order;
  double *products = arena_doubles(&arena, (size_t)order * order);
  double *vectors = arena_doubles(&arena, (size_t)wanted * order);
  if (arena.failed) return run_out_of_memory(run);
  if (order == 0) return run_fail(run, STATUS_INVALID, "no row has a positive weight");
  cblas_dsyrk(CblasRowMajor, CblasLower, is_wide ? CblasTrans : CblasNoTrans, order,
              is_wide ? x.columns : x.rows, 1, x.values, x.rows, 0, products, order);
  principal->total = cblas_dasum(order, products, order + 1);
  if (!isfinite(principal->total))
    return run_fail(run, STATUS_INVALID, "the values are too large to square; rescale them");
  if (!leading_eigen(&arena, order, wanted, products, principal->variances, vectors))
    return arena.failed ? run_out_of_memory(run)
                        : run_fail(run, STATUS_INVALID, "the principal axes were not found");
  double least = NEGLIGIBLE_VARIANCE * principal->variances[0];
  principal->count = 0;
  while (principal->count < wanted && principal->variances[principal->count] > least)
    principal->count++;
  if (is_wide)
    axes_from_rows(&x, vectors, principal);
  else
    memcpy(principal->axes, vectors, (size_t)principal->count * order * sizeof *vectors);
  fix_signs(x.columns, principal);
  return run_poll(run);
}

typedef struct {
  const Dataset *data;
  const double *axes;
  int count;
  double *work; // for each thread, a tile of the rows and one of their scores
  double *const *out;
} Projection;

static Status project_tile(Run *run, void *context, size_t index, int worker) {
  (void)run;
  const Projection *job = context;
  int p = job->data->columns;
  size_t first = index * TILE_ROWS;
  int rows = tile_count(job->data->rows - first);
  double *tile = job->work + worker * tile_offset(p + job->count);
  double *scores = tile + tile_offset(p);
  kernels()->load_tile(job->data, first, rows, tile);
  // Whole tiles, so that a row's result does not depend on how many others came with it.
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, job->count, TILE_ROWS, p, 1, job->axes, p,
              tile, TILE_STRIDE, 0, scores, TILE_STRIDE);
  double rest[TILE_ROWS] = {0};
  for (int j = 0; j < p + job->count; j++) {
    const double *column = tile + tile_offset(j);
    double sign = j < p ? 1 : -1;
    for (int i = 0; i < rows; i++) rest[i] += sign * column[i] * column[i];
  }
  for (int k = 0; k < job->count; k++)
    memcpy(job->out[k] + first, scores + tile_offset(k), rows * sizeof *scores);
  for (int i = 0; i < rows; i++) job->out[job->count][first + i] = sqrt(fmax(rest[i], 0));
  return STATUS_OK;
}

Status principal_project(Run *run, const Dataset *data, const double *axes, int count,
                         double *const *out) {
  SCOPED Arena arena = {0};
  size_t tiles = divide_up(data->rows, TILE_ROWS);
  size_t workers = tiles < (size_t)run->threads ? tiles : (size_t)run->threads;
  Projection job = {.data = data, .axes = axes, .count = count, .out = out};
  job.work = arena_doubles(&arena, workers * tile_offset(data->columns + count));
  if (arena.failed) return run_out_of_memory(run);
  return parallel_for(run, NULL, tiles, project_tile, &job);
}
