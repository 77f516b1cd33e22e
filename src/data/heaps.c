#include "data/heaps.h"

#include "base/arena.h"
#include "data/ties.h"
#include <gsl/gsl_sort_double.h>
#include <math.h>

// Enough to see a code that one cell in two thousand holds.
enum { SAMPLED_ROWS = 20000 };

// The density beside a value is taken over at least this many rows.
enum { NEARBY_ROWS = 8 };

// A peak of a smooth density may hold this many times the rows of the next recording step. A heap
// holds more, by so many standard deviations of chance and so many rows.
static const double PEAK = 3, CHANCE_DEVIATIONS = 3, CHANCE_ROWS = 3;

// The rows for each recording step on one side of a value.
static double rows_beside(const Bar *bars, ptrdiff_t distinct, ptrdiff_t own, int side,
                          double step) {
  double rows = 0, reach = step;
  for (ptrdiff_t i = own + side; i >= 0 && i < distinct && rows < NEARBY_ROWS; i += side) {
    rows += bars[i].weight;
    reach = fabs(bars[i].value - bars[own].value);
  }
  return rows * step / reach;
}

// The most rows that a smooth density gives a value, on average.
static double most_expected(const Bar *bars, ptrdiff_t distinct, ptrdiff_t own, double step) {
  return PEAK * fmax(rows_beside(bars, distinct, own, -1, step),
                     rows_beside(bars, distinct, own, 1, step));
}

static bool is_beyond_chance(double rows, double expected) {
  return rows > expected + CHANCE_DEVIATIONS * sqrt(expected) + CHANCE_ROWS;
}

typedef struct {
  Bar bar;
  bool is_beyond_chance;
} Peak;

// Keeps the list in the order of falling weight.
static void keep_if_higher(Peak highest[MOST_HEAPS + 1], Peak peak) {
  for (int k = 0; k <= MOST_HEAPS; k++) {
    if (peak.bar.weight <= highest[k].bar.weight) continue;
    Peak lower = highest[k];
    highest[k] = peak;
    peak = lower;
  }
}

// A table whose rows were all written several times holds no more evidence than once.
static void undo_repeats(Bar *bars, size_t distinct) {
  size_t divisor = 0;
  for (size_t i = 0; i < distinct; i++)
    for (size_t other = (size_t)bars[i].weight; other > 0;) {
      size_t rest = divisor % other;
      divisor = other;
      other = rest;
    }
  for (size_t i = 0; i < distinct; i++) bars[i].weight /= (double)divisor;
}

// Where many values stand out, some cells were rounded more coarsely or rows were repeated. A heap
// must then stand out from those too. docs/methods.md: Heaps.
static Heaps find_in_column(Bar *bars, size_t distinct) {
  Peak highest[MOST_HEAPS + 1] = {0};
  Heaps heaps = {0};
  double step = INFINITY;
  undo_repeats(bars, distinct);
  for (size_t i = 1; i < distinct; i++) step = fmin(step, bars[i].value - bars[i - 1].value);
  for (size_t i = 0; i < distinct; i++) {
    if (bars[i].weight < 2) continue;
    double expected = most_expected(bars, (ptrdiff_t)distinct, (ptrdiff_t)i, step);
    if (bars[i].weight > expected + 1)
      keep_if_higher(
          highest,
          (Peak){.bar = bars[i], .is_beyond_chance = is_beyond_chance(bars[i].weight, expected)});
  }
  for (int k = 0; k < MOST_HEAPS; k++)
    if (highest[k].is_beyond_chance &&
        highest[k].bar.weight > PEAK * highest[MOST_HEAPS].bar.weight)
      heaps.values[heaps.count++] = highest[k].bar.value;
  gsl_sort(heaps.values, 1, heaps.count);
  return heaps;
}

Status heaps_find(Run *run, const Dataset *data, const double *weights, Heaps *heaps) {
  SCOPED Arena arena = {0};
  Dataset sample = dataset_spaced_rows(&arena, data, weights, SAMPLED_ROWS);
  Bar *bars = arena_alloc(&arena, sample.rows, sizeof *bars);
  if (arena.failed) return run_out_of_memory(run);
  for (int j = 0; j < data->columns; j++)
    heaps[j] =
        find_in_column(bars, ties_count_values(sample.values[j], NULL, sample.rows, 0, bars));
  return STATUS_OK;
}
