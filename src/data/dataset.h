// What one look at a dataset gives: moments, products, and some of its rows.
#pragma once

#include "base/arena.h"
#include "parallel/columns.h"

// A copy of the raw values of at most so many evenly spaced rows, which every rank gets. The cells
// of a row without weight are missing. Test arena->failed afterwards.
Dataset dataset_spaced_rows(Arena *arena, const Dataset *data, const double *weights, size_t most);

// A quick look, on all threads. It is also false if the run is cancelled.
bool values_are_finite(Run *run, const double *values, size_t count);

typedef struct {
  double count;    // the weight of the cells that are present
  double mean;     // NaN if none is
  double variance; // with divisor count - 1; exactly 0 if, and only if, all are equal
} Moments;

// The moments of each column's raw values. `weights` are frequencies, or NULL. O(rows x columns).
Status dataset_moments(Run *run, const Dataset *data, const double *weights, Moments *moments);

// For each column, the weighted sum of its products with `column`, both as the analysis sees them.
// It is NaN if either has a missing cell. O(rows x columns).
Status dataset_products(Run *run, const Dataset *data, const double *weights, int column,
                        double *products);
