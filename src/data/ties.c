#include "data/ties.h"

#include <math.h>
#include <stdlib.h>

enum { SPIKE_HEIGHT = 4 };

typedef struct {
  double value, weight;
} Bar;

static int compare_bars(const void *left, const void *right) {
  const Bar *a = left, *b = right;
  return (a->value > b->value) - (a->value < b->value);
}

// One bar for each distinct value, rising. Returns how many there are.
static size_t count_values(const double *values, const double *weights, size_t count, double same,
                           Bar *bars) {
  size_t present = 0, distinct = 0;
  for (size_t i = 0; i < count; i++)
    if (!isnan(values[i])) bars[present++] = (Bar){values[i], weights[i]};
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
    if (spikes[k].share < lowest->share) lowest = &spikes[k];
  if (spike.share > lowest->share) *lowest = spike;
}

// From the narrowest range that holds a fifth of the values, which ordinary data keeps well above
// a hundredth of its deviation.
static double bulk_variance(const Bar *bars, size_t distinct, double variance) {
  size_t span = distinct / 5 + 3;
  double least = variance;
  for (size_t i = span; i < distinct; i++)
    least = fmin(least, pow(100 * (bars[i].value - bars[i - span].value), 2));
  return fmax(least, 1e-11 * variance);
}

Ties ties_find(const double *values, const double *weights, size_t count, double variance,
               double *work) {
  Bar *bars = (Bar *)work;
  size_t distinct = count_values(values, weights, count, 1e-14 * sqrt(variance), bars);
  double step = INFINITY, total = 0;
  Ties ties = {.bulk = bulk_variance(bars, distinct, variance)};
  for (size_t i = 0; i < distinct; i++) total += bars[i].weight;
  for (size_t i = 0; i < distinct; i++) {
    double beside = fmax(i ? bars[i - 1].weight : 0, i + 1 < distinct ? bars[i + 1].weight : 0);
    if (bars[i].weight >= SPIKE_HEIGHT * beside)
      keep_if_higher(ties.spikes, (Spike){bars[i].value, bars[i].weight / total});
    if (i) step = fmin(step, bars[i].value - bars[i - 1].value);
  }
  // A column of very few values is coarse as a whole, and must not disqualify every component.
  if (distinct > 1) ties.grain = fmin(step * step / 12, variance / 10);
  return ties;
}
