// Sorting rows and summarizing groups of them.
#pragma once

#include "base/run.h"
#include "table/cell.h"
#include <stdint.h>

// Reorders the row indices in `order` by keys[row], keeping the order of ties, with NaN last.
// A radix sort: O(count).
Status rows_sort(Run *run, const double *keys, bool descending, size_t *order, size_t count);

// Sets ranks[i] to the place of texts[i] in byte order. The texts are distinct.
Status texts_rank(Run *run, const Text *texts, size_t count, double *ranks);

typedef enum {
  STATISTIC_MEAN,
  STATISTIC_SD,
  STATISTIC_MEDIAN,
  STATISTIC_MIN,
  STATISTIC_MAX,
  STATISTIC_SUM,
} Statistic;

// A statistic of values, none of them NaN, which it may reorder. NaN if there are too few.
// O(count).
double statistic_of(Statistic statistic, double *values, size_t count);

// Likewise the value at a fraction of the way from the least to the greatest, by rank and
// interpolated between two ranks.
double quantile_of(double fraction, double *values, size_t count);
