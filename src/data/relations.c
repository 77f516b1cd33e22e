#include "data/relations.h"

#include "numeric/linalg.h"
#include <cblas.h>
#include <math.h>

// Where rows have been left out, this many more than the columns must remain.
enum { SPARE_ROWS = 10 };

// A relation is exact if it leaves less than this share of its largest term's deviation.
static const double EXACT = 1e-6;

// A wild row would make any two columns that it is in look alike.
static bool is_usable(const Dataset *data, size_t row, const double *squares) {
  for (int j = 0; j < data->columns; j++) {
    double cell = data->values[j][row];
    if (isnan(cell) || (data->rows > 50 && cell * cell > 0.15 * squares[j])) return false;
  }
  return true;
}

static size_t list_usable(const Dataset *data, double *squares, size_t *rows) {
  size_t count = 0;
  for (int j = 0; j < data->columns; j++)
    for (const double *cell = data->values[j]; cell < data->values[j] + data->rows; cell++)
      squares[j] += isnan(*cell) ? 0 : *cell * *cell;
  for (size_t i = 0; i < data->rows; i++)
    if (is_usable(data, i, squares)) rows[count++] = i;
  return count;
}

// Centres the listed cells and scales them to length 1.
static void normalize(const double *values, const size_t *rows, size_t count, double *unit) {
  double mean = 0;
  for (size_t i = 0; i < count; i++) mean += unit[i] = values[rows[i]] - values[rows[0]];
  for (size_t i = 0; i < count; i++) unit[i] -= mean / (double)count;
  double length = cblas_dnrm2((int)count, unit, 1);
  if (length > 0) cblas_dscal((int)count, 1 / length, unit, 1);
}

// Turns correlations into their whitener, whose row j is column j's regression on those before it,
// over its residual deviation. Returns the first column that has no residual, or -1.
static int whiten_in_order(int p, double *matrix) {
  size_t size = p, sound = 0;
  cholesky(p, matrix);
  while (sound < size && matrix[sound * size + sound] > EXACT) sound++;
  for (size_t k = sound * size; k < size * size; k++) matrix[k] = k % (size + 1) == 0;
  triangle_invert(p, matrix);
  for (size_t k = 0; k < sound * size; k++)
    if (fabs(matrix[k]) > 1 / EXACT) return (int)(k / size);
  return sound < size ? (int)sound : -1;
}

Status relations_find(Run *run, const Sample *sample, int *dependent) {
  SCOPED Arena arena = {0};
  const Dataset *data = &sample->rows.data;
  size_t p = data->columns;
  *dependent = -1;
  if (data->rows <= p) return STATUS_OK;
  size_t *rows = arena_alloc(&arena, data->rows, sizeof *rows);
  double *squares = arena_doubles(&arena, p), *units = arena_doubles(&arena, p * data->rows);
  double *matrix = arena_doubles(&arena, p * p);
  if (arena.failed) return run_out_of_memory(run);
  size_t count = list_usable(data, squares, rows);
  if (count < data->rows && count < p + SPARE_ROWS) return STATUS_OK;

  for (size_t j = 0; j < p; j++)
    normalize(data->values[j], rows, count, units + sample->column_order[j] * count);
  cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, (int)p, (int)count, 1, units, (int)count, 0,
              matrix, (int)p);
  for (size_t j = 0; j < p; j++)
    matrix[j * p + j] = 1; // a column that is constant here stands alone
  *dependent = whiten_in_order((int)p, matrix);
  return STATUS_OK;
}
