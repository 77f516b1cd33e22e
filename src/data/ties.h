// How coarsely a column was recorded. A density can grow without bound on tied values, and a
// component that finds them describes the instrument rather than the samples.
#pragma once

#include <stddef.h>

// A value far more frequent than its neighbours, such as a detection limit.
typedef struct {
  double value;
  double share; // of all the weight; 0 if there is no such value
} Spike;

enum { SPIKES = 3 };

typedef struct {
  double grain; // the variance of rounding to the smallest step between values
  double bulk;  // the column's variance, or less where wild cells or vast gaps inflate that
  Spike spikes[SPIKES];
} Ties;

// `work` holds 2 x count numbers. O(count log count).
Ties ties_find(const double *values, const double *weights, size_t count, double variance,
               double *work);
