#include "data/copies.h"

#include "base/arena.h"
#include <math.h>

// Columns that differ do so within a few rows, so a fingerprint of those leaves few pairs to check.
enum { FINGERPRINTED_ROWS = 64 };

// In standard deviations: values this close differ by the rounding of arithmetic alone. A
// fingerprint adds up those differences, each with a factor of up to a hundred or so.
static const double SAME_VALUE = 1e-9, SAME_FINGERPRINT = 1e-5;

static double z_score(const Dataset *data, const Moments *moments, int column, size_t row) {
  return (data->values[column][row] - moments[column].mean) / sqrt(moments[column].variance);
}

static bool are_equal(const Dataset *data, const Moments *moments, int a, int b, double sign) {
  bool differs = false;
  for (size_t i = 0; i < data->rows && !differs; i++) {
    double x = z_score(data, moments, a, i), y = z_score(data, moments, b, i);
    differs = !(fabs(x - sign * y) < SAME_VALUE) && !(isnan(x) && isnan(y));
  }
  return !shard_any(data->shard, differs);
}

static double fingerprint(const Dataset *data, const Moments *moments, int column) {
  double sum = 0, factor = 2;
  for (size_t i = 0; i < data->rows; i += data->rows / FINGERPRINTED_ROWS + 1) {
    if (!isnan(data->values[column][i])) sum += sqrt(factor) * z_score(data, moments, column, i);
    factor++;
  }
  return sum;
}

Status copies_find(Run *run, const Dataset *data, const Moments *moments, bool *is_copy) {
  SCOPED Arena arena = {0};
  double *prints = arena_doubles(&arena, data->columns);
  if (!prints) return run_out_of_memory(run);
  for (int j = 0; j < data->columns; j++) prints[j] = fingerprint(data, moments, j);
  shard_add(data->shard, prints, data->columns);
  for (int b = 0; b < data->columns; b++)
    for (int a = 0; a < b && !is_copy[b]; a++) {
      if (is_copy[a] || fabs(fabs(prints[a]) - fabs(prints[b])) > SAME_FINGERPRINT) continue;
      is_copy[b] = are_equal(data, moments, a, b, 1) || are_equal(data, moments, a, b, -1);
    }
  return STATUS_OK;
}
