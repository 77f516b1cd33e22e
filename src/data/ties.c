#include "data/ties.h"

#include "numeric/stream.h"
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  SPIKE_HEIGHT = 4, // times the weight of either neighbour
  PROBED_ROWS = 64, // enough to tell whether most rows have a neighbour
};

// In standard deviations: values that differ by less differ only by the rounding of arithmetic.
static const double SAME_VALUE = 1e-14;

// Gaps that differ by less than this, relatively, are one step in other units.
static const double SAME_STEP = 1e-4;

// In recording steps: between one, which is the next value, and two.
static const double NEIGHBOUR_STEPS = 1.5;

// The bulk is judged by the narrowest range that holds one in so many of the distinct values, and a
// few more. In ordinary data that stays well above the deviation over NARROWEST_RATIO.
enum { BULK_PARTS = 5, BULK_EXTRA_VALUES = 3 };
static const double NARROWEST_RATIO = 100;

// Of a column's variance: the least bulk, which sums of squares still resolve; and the most grain,
// as a column of very few values is coarse as a whole, and must not disqualify every component.
static const double LEAST_BULK = 1e-11;
enum { GRAIN_PARTS = 10 };

// A sketch's step is the gap above the lowest one in so many. A rounding that was converted to
// other units, or a few finer readings, leave some gaps far smaller.
enum { GAP_PARTS = 10 };

static int compare_bars(const void *left, const void *right) {
  const Bar *a = left, *b = right;
  return (a->value > b->value) - (a->value < b->value);
}

size_t ties_count_values(const double *values, const double *weights, size_t count, double same,
                         Bar *bars) {
  size_t present = 0, distinct = 0;
  for (size_t i = 0; i < count; i++)
    if (!isnan(values[i]))
      bars[present++] = (Bar){.value = values[i], .weight = weights ? weights[i] : 1};
  qsort(bars, present, sizeof *bars, compare_bars);
  for (size_t i = 0; i < present; i++)
    if (distinct && bars[i].value - bars[distinct - 1].value <= same)
      bars[distinct - 1].weight += bars[i].weight;
    else
      bars[distinct++] = bars[i];
  return distinct;
}

static void keep_if_higher(Spike *spikes, Spike spike) {
  Spike *lowest = spikes;
  for (int k = 1; k < SPIKES; k++)
    if (spikes[k].fraction < lowest->fraction) lowest = &spikes[k];
  if (spike.fraction > lowest->fraction) *lowest = spike;
}

static double bulk_variance(const Bar *bars, size_t distinct, double variance) {
  size_t span = distinct / BULK_PARTS + BULK_EXTRA_VALUES;
  double least = variance;
  for (size_t i = span; i < distinct; i++)
    least = fmin(least, pow(NARROWEST_RATIO * (bars[i].value - bars[i - span].value), 2));
  return fmax(least, LEAST_BULK * variance);
}

// The gap between neighbouring values that has `rank` smaller ones. It spoils the bars.
static double gap_at_rank(Bar *bars, size_t distinct, size_t rank) {
  if (distinct < 2) return INFINITY;
  for (size_t i = 0; i + 1 < distinct; i++) bars[i].value = bars[i + 1].value - bars[i].value;
  return gsl_stats_select(&bars->value, sizeof *bars / sizeof(double), distinct - 1, rank);
}

// Chance gives a few rows one value.
static const double LEAST_SPIKE_ROWS = 4;

static void find_spikes(const Bar *bars, size_t distinct, Spike *spikes) {
  double total = 0;
  for (size_t i = 0; i < distinct; i++) total += bars[i].weight;
  for (size_t i = 0; i < distinct; i++) {
    double beside = fmax(i ? bars[i - 1].weight : 0, i + 1 < distinct ? bars[i + 1].weight : 0);
    if (bars[i].weight >= fmax(SPIKE_HEIGHT * beside, LEAST_SPIKE_ROWS))
      keep_if_higher(spikes, (Spike){.value = bars[i].value, .fraction = bars[i].weight / total});
  }
}

// The smallest gap between values is their step if it recurs, or if most values are tied. Otherwise
// it is the chance of two unrounded values, and this returns 0.
static double find_step(const Bar *bars, size_t distinct, size_t count) {
  double step = INFINITY;
  size_t recurrences = 0;
  for (size_t i = 1; i < distinct; i++) step = fmin(step, bars[i].value - bars[i - 1].value);
  for (size_t i = 1; i < distinct; i++)
    recurrences += bars[i].value - bars[i - 1].value < (1 + SAME_STEP) * step;
  return distinct > 1 && (recurrences > 1 || 2 * distinct <= count) ? step : 0;
}

Ties ties_find(const double *values, const double *weights, size_t count, double variance,
               double *work) {
  Bar *bars = (Bar *)work;
  size_t distinct = ties_count_values(values, weights, count, SAME_VALUE * sqrt(variance), bars);
  Ties ties = {.bulk = bulk_variance(bars, distinct, variance),
               .step = find_step(bars, distinct, count)};
  find_spikes(bars, distinct, ties.spikes);
  ties.grain = fmin(ties.step * ties.step / 12, variance / GRAIN_PARTS);
  return ties;
}

// The value that has `rank` others before it, among bars of whole weights.
static double value_at_rank(const Bar *bars, size_t rank) {
  for (; (size_t)bars->weight <= rank; bars++) rank -= (size_t)bars->weight;
  return bars->value;
}

Sketch ties_sketch(const double *values, size_t count, double *work) {
  Bar *bars = (Bar *)work;
  size_t distinct = ties_count_values(values, NULL, count, 0, bars), last = count - 1;
  Sketch sketch = {
      .median = (value_at_rank(bars, last / 2) + value_at_rank(bars, last - last / 2)) / 2,
      .interquartile_range = value_at_rank(bars, last - last / 4) - value_at_rank(bars, last / 4),
      .count = count,
      .distinct = distinct,
  };
  sketch.step = gap_at_rank(bars, distinct, (distinct - 1) / GAP_PARTS);
  return sketch;
}

static uint64_t hash_row(const Dataset *data, size_t row) {
  uint64_t hash = 0, bits = 0;
  for (int j = 0; j < data->columns; j++) {
    double value = data->values[j][row] + 0.0; // as -0 equals 0
    memcpy(&bits, &value, sizeof bits);
    hash = (hash ^ hash >> 29 ^ bits ^ bits >> 32) * GOLDEN_MULTIPLIER;
  }
  return hash;
}

static bool are_equal(const Dataset *data, size_t a, size_t b) {
  for (int j = 0; j < data->columns; j++)
    if (data->values[j][a] != data->values[j][b]) return false;
  return true;
}

DistinctRows ties_distinct_rows(Arena *arena, const Dataset *data, size_t most,
                                int32_t *originals) {
  size_t slot_count = 2 * most + 2; // a hash table of 1 + a distinct row's number, half empty
  size_t *slots = arena_alloc(arena, slot_count, sizeof *slots);
  DistinctRows found = {.firsts = arena_alloc(arena, most + 1, sizeof(size_t))};
  if (arena->failed) return found;
  for (size_t i = 0; i < data->rows && found.count <= most; i++) {
    size_t slot = (size_t)((unsigned __int128)hash_row(data, i) * slot_count >> 64);
    while (slots[slot] && !are_equal(data, found.firsts[slots[slot] - 1], i))
      slot = (slot + 1) % slot_count;
    if (!slots[slot]) {
      found.firsts[found.count++] = i;
      slots[slot] = found.count;
    }
    originals[i] = (int32_t)(slots[slot] - 1);
  }
  return found;
}

static bool are_neighbours(const Dataset *data, const Sketch *sketches, size_t a, size_t b) {
  for (int j = 0; j < data->columns; j++) {
    double gap = fabs(data->values[j][a] - data->values[j][b]);
    if (gap > NEIGHBOUR_STEPS * sketches[j].step * data->scale[j]) return false;
  }
  return true;
}

static bool has_neighbour(const Dataset *data, const Sketch *sketches, DistinctRows distinct,
                          size_t row) {
  for (size_t i = 0; i < distinct.count; i++)
    if (distinct.firsts[i] != row && are_neighbours(data, sketches, row, distinct.firsts[i]))
      return true;
  return false;
}

// Rounding makes rows equal only where they are crowded, and then the next values are taken too.
bool ties_come_from_rounding(const Dataset *data, const Sketch *sketches, DistinctRows distinct) {
  int crowded = 0;
  for (size_t probe = 0; probe < PROBED_ROWS; probe++) {
    size_t row = distinct.firsts[probe * distinct.count / PROBED_ROWS];
    crowded += has_neighbour(data, sketches, distinct, row);
  }
  return 2 * crowded >= PROBED_ROWS;
}
