#include "data/local_variance.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

// The median of this many rows' answers is within about a tenth of that of all.
enum { PROBES = 48 };

// A neighbourhood of this fraction of the rows lies within one group, in most data.
static const double NEIGHBOURHOOD = 0.1;

// Where most neighbours are tied, the answer is this fraction of the column's bulk variance.
static const double LEAST_VARIANCE = 1e-4;

// The longest rating scale runs from 0 to 10.
static const double MOST_STEPS = 10.5;

typedef struct {
  double distance;
  size_t row;
} Neighbour;

static int compare_neighbours(const void *left, const void *right) {
  const Neighbour *a = left, *b = right;
  if (a->distance != b->distance) return a->distance < b->distance ? -1 : 1;
  return (a->row > b->row) - (a->row < b->row);
}

// The mean square of the differences in z-scores, over the cells that both rows have.
static double distance_between(const Problem *sample, size_t a, size_t b) {
  double sum = 0, cells = 0;
  for (int j = 0; j < rows_numbers(&sample->rows); j++) {
    double gap = sample->rows.data.values[j][a] - sample->rows.data.values[j][b];
    if (isnan(gap)) continue;
    sum += gap * gap / sample->variance[j];
    cells++;
  }
  return cells > 0 ? sum / cells : INFINITY;
}

// Sorts the rows by their distance from the probe, and returns how many are its neighbours. It is
// one of them, as it may stand for several equal rows.
static size_t find_neighbours(const Problem *sample, size_t probe, Neighbour *nearest) {
  size_t rows = sample->rows.data.rows, count = 0;
  double wanted = NEIGHBOURHOOD * sample->count + 1;
  for (size_t i = 0; i < rows; i++)
    nearest[i] = (Neighbour){.distance = distance_between(sample, probe, i), .row = i};
  qsort(nearest, rows, sizeof *nearest, compare_neighbours);
  for (double weight = 0; count < rows && weight < wanted; count++)
    weight += sample->rows.weights[nearest[count].row];
  return count;
}

// Half the mean square of the differences from the probe's cell. NaN if there is none.
static double variance_about(const Rows *rows, int column, size_t probe, const Neighbour *nearest,
                             size_t count) {
  double sum = 0, weight = 0;
  for (const Neighbour *other = nearest; other < nearest + count; other++) {
    double gap = rows->data.values[column][other->row] - rows->data.values[column][probe];
    if (isnan(gap)) continue;
    sum += rows->weights[other->row] * gap * gap;
    weight += rows->weights[other->row];
  }
  return weight > 1 ? sum / (2 * (weight - 1)) : NAN;
}

// The row at which the weights add up to this fraction.
static size_t row_at(const Problem *sample, double fraction) {
  double left = fraction * sample->count;
  for (size_t i = 0; i < sample->rows.data.rows; i++) {
    left -= sample->rows.weights[i];
    if (left < 0) return i;
  }
  return sample->rows.data.rows - 1;
}

// Of the answers that are not NaN, which it reorders.
static double median_or(double *answers, double fallback) {
  size_t count = 0;
  for (int k = 0; k < PROBES; k++)
    if (!isnan(answers[k])) answers[count++] = answers[k];
  return count ? gsl_stats_median(answers, 1, count) : fallback;
}

static double rating_step(const Problem *sample, int column) {
  double low = INFINITY, high = -INFINITY, step = sample->ties[column].step;
  for (size_t i = 0; i < sample->rows.data.rows; i++) {
    low = fmin(low, sample->rows.data.values[column][i]);
    high = fmax(high, sample->rows.data.values[column][i]);
  }
  return high - low < MOST_STEPS * step ? step : 0;
}

// docs/methods.md: The prior.
Status local_variances_find(Run *run, const Problem *sample, LocalVariance *local_variances) {
  SCOPED Arena arena = {0};
  int p = rows_numbers(&sample->rows);
  Neighbour *nearest = arena_alloc(&arena, sample->rows.data.rows, sizeof *nearest);
  double *answers = arena_doubles(&arena, (size_t)p * PROBES);
  if (arena.failed) return run_out_of_memory(run);
  for (int k = 0; k < PROBES; k++) {
    size_t probe = row_at(sample, (k + 0.5) / PROBES);
    size_t count = find_neighbours(sample, probe, nearest);
    for (int j = 0; j < p; j++)
      answers[(size_t)j * PROBES + k] = variance_about(&sample->rows, j, probe, nearest, count);
  }
  for (int j = 0; j < p; j++) {
    double typical = median_or(answers + (size_t)j * PROBES, sample->variance[j]);
    double least = fmax(sample->ties[j].grain, LEAST_VARIANCE * sample->ties[j].bulk);
    local_variances[j] =
        (LocalVariance){.variance = fmax(typical, least), .step = rating_step(sample, j)};
  }
  return run_poll(run);
}
