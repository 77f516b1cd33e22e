// Numbers to analyse: a view of a frame's columns, which are standardized as they are read.
#pragma once

#include "base/run.h"
#include <stddef.h>

typedef struct {
  size_t rows;
  int columns;
  const double *const *values; // values[column][row]; NaN is missing
  const double *center;        // the analysis sees (value - center) / scale
  const double *scale;
} Dataset;

typedef struct {
  double count;    // the weight of the cells that are present
  double mean;     // NaN if none is
  double variance; // with divisor count - 1; exactly 0 if all are equal
} Moments;

// The moments of each column's raw values. `weights` are frequencies, or NULL. O(rows x columns).
Status dataset_moments(Run *run, const Dataset *data, const double *weights, Moments *moments);

// For each column, the weighted sum of its products with `column`, both as the analysis sees them.
// No cell may be missing. O(rows x columns).
Status dataset_products(Run *run, const Dataset *data, const double *weights, int column,
                        double *products);
