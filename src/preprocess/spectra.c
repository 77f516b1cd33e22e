#include "preprocess/spectra.h"

#include "base/arena.h"
#include "numeric/linalg.h"
#include "parallel/threads.h"
#include <math.h>
#include <string.h>

enum { MOST_TERMS = MOST_POLYNOMIAL_ORDER + 1, CHUNK_ROWS = 256 };

// Positions run from -1 to 1, which keeps the normal equations well conditioned.
static double position(int j, int count) {
  return count > 1 ? 2.0 * j / (count - 1) - 1 : 0;
}

// Least squares on the cells that are present. False if they are too few.
static bool fit_polynomial(int count, const double *values, int order, double *coefficients) {
  int terms = order + 1;
  double gram[MOST_TERMS * MOST_TERMS] = {0};
  double powers[MOST_TERMS] = {1};
  int present = 0;
  memset(coefficients, 0, terms * sizeof *coefficients);
  for (int j = 0; j < count; j++) {
    if (isnan(values[j])) continue;
    present++;
    for (int a = 1; a < terms; a++) powers[a] = powers[a - 1] * position(j, count);
    for (int a = 0; a < terms; a++) {
      coefficients[a] += powers[a] * values[j];
      for (int b = 0; b <= a; b++) gram[a * terms + b] += powers[a] * powers[b];
    }
  }
  if (present < terms || !cholesky(terms, gram)) return false;
  cholesky_solve(terms, gram, coefficients);
  return true;
}

static double polynomial_at(const double *coefficients, int order, int derivative, double x) {
  double sum = 0;
  for (int a = order; a >= derivative; a--) {
    double term = coefficients[a];
    for (int k = 0; k < derivative; k++) term *= a - k;
    sum = sum * x + term;
  }
  return sum;
}

// Row i holds the weights of a window's cells for the result at its position i.
static void savgol_weights(const RowStep *step, double *unit, double *weights) {
  size_t window = step->window;
  double per_column = pow(2.0 / (step->window - 1), step->derivative);
  double coefficients[MOST_TERMS];
  for (int j = 0; j < step->window; j++) {
    unit[j] = 1;
    fit_polynomial(step->window, unit, step->order, coefficients);
    unit[j] = 0;
    for (int i = 0; i < step->window; i++)
      weights[i * window + j] =
          per_column *
          polynomial_at(coefficients, step->order, step->derivative, position(i, step->window));
  }
}

// Draws straight lines across the gaps, and level ones at the ends.
static void bridge_gaps(int p, const double *row, double *bridged) {
  int last = -1;
  for (int j = 0; j < p; j++) {
    bridged[j] = last < 0 ? NAN : row[last];
    if (isnan(row[j])) continue;
    for (int k = last + 1; k < j; k++)
      bridged[k] = last < 0 ? row[j] : row[last] + (row[j] - row[last]) * (k - last) / (j - last);
    bridged[j] = row[j];
    last = j;
  }
}

// Near an end, the window stays and the position in it moves.
static void savgol(int p, int window, const double *weights, double *row, double *bridged) {
  bridge_gaps(p, row, bridged);
  for (int j = 0; j < p; j++) {
    if (isnan(row[j])) continue;
    int first = j - window / 2;
    if (first < 0) first = 0;
    if (first > p - window) first = p - window;
    const double *own = weights + (size_t)(j - first) * window;
    double sum = 0;
    for (int k = 0; k < window; k++) sum += own[k] * bridged[first + k];
    row[j] = sum;
  }
}

static void detrend(int p, int order, double *row) {
  double coefficients[MOST_TERMS];
  bool is_fitted = fit_polynomial(p, row, order, coefficients);
  for (int j = 0; j < p; j++)
    row[j] -= is_fitted ? polynomial_at(coefficients, order, 0, position(j, p)) : NAN;
}

// A flat row has no size to divide by, and stays flat.
static void shift_and_divide(int p, double shift, double divisor, double *row) {
  double factor = fabs(divisor) > 0 ? 1 / divisor : 1;
  for (int j = 0; j < p; j++) row[j] = (row[j] - shift) * factor;
}

// Of a row and a reference, over the cells that the row has.
typedef struct {
  double count, mean, reference_mean;
  double products, reference_squares; // about the means
} Regression;

static Regression regress(int p, const double *row, const double *reference) {
  Regression r = {0};
  for (int j = 0; j < p; j++) {
    if (isnan(row[j])) continue;
    r.count++;
    r.mean += row[j];
    r.reference_mean += reference[j];
  }
  r.mean /= r.count;
  r.reference_mean /= r.count;
  for (int j = 0; j < p; j++) {
    if (isnan(row[j])) continue;
    double deviation = reference[j] - r.reference_mean;
    r.products += deviation * (row[j] - r.mean);
    r.reference_squares += deviation * deviation;
  }
  return r;
}

static void snv(int p, double *row) {
  Regression r = regress(p, row, row);
  shift_and_divide(p, r.mean, sqrt(r.products / (r.count - 1)), row);
}

static void msc(int p, const double *reference, double *row) {
  Regression r = regress(p, row, reference);
  double slope = r.reference_squares > 0 ? r.products / r.reference_squares : 1;
  shift_and_divide(p, r.mean - slope * r.reference_mean, slope, row);
}

static void normalize(int p, RowStepKind kind, double *row) {
  double size = 0;
  for (int j = 0; j < p; j++) {
    if (isnan(row[j])) continue;
    if (kind == ROW_AREA) size += fabs(row[j]);
    if (kind == ROW_LENGTH) size = hypot(size, row[j]);
    if (kind == ROW_PEAK) size = fmax(size, fabs(row[j]));
  }
  shift_and_divide(p, 0, size, row);
}

typedef struct {
  const Dataset *data;
  const RowStep *step;
  const double *weights; // of a Savitzky-Golay filter
  double *work;          // two rows for each thread
  double *const *out;
} SpectraJob;

static void change_row(const SpectraJob *job, double *row) {
  const RowStep *step = job->step;
  int p = job->data->columns;
  switch (step->kind) {
  case ROW_SNV:
    snv(p, row);
    break;
  case ROW_MSC:
    msc(p, step->reference, row);
    break;
  case ROW_SAVGOL:
    savgol(p, step->window, job->weights, row, row + p);
    break;
  case ROW_DETREND:
    detrend(p, step->order, row);
    break;
  default:
    normalize(p, step->kind, row);
  }
}

static Status change_chunk(Run *run, void *context, size_t chunk, int worker) {
  (void)run;
  const SpectraJob *job = context;
  const Dataset *data = job->data;
  double *row = job->work + (size_t)2 * worker * data->columns;
  for (size_t i = chunk * CHUNK_ROWS; i < (chunk + 1) * CHUNK_ROWS && i < data->rows; i++) {
    for (int j = 0; j < data->columns; j++) row[j] = data->values[j][i];
    change_row(job, row);
    for (int j = 0; j < data->columns; j++) job->out[j][i] = row[j];
  }
  return STATUS_OK;
}

// docs/methods.md: Preprocessing.
Status spectra_apply(Run *run, const Dataset *data, const RowStep *step, double *const *out) {
  SCOPED Arena arena = {0};
  size_t window = step->kind == ROW_SAVGOL ? step->window : 1;
  double *weights = arena_doubles(&arena, window * window);
  SpectraJob job = {.data = data, .step = step, .weights = weights, .out = out};
  job.work = arena_doubles(&arena, (size_t)2 * run->threads * data->columns);
  if (arena.failed) return run_out_of_memory(run);
  if (step->kind == ROW_SAVGOL) savgol_weights(step, job.work, weights);
  return parallel_for(run, NULL, divide_up(data->rows, CHUNK_ROWS), change_chunk, &job);
}
