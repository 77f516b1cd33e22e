// What one look at a dataset gives: moments, products, and some of its rows.
#pragma once

#include "base/arena.h"
#include "parallel/columns.h"

// Copies a standardized row.
void dataset_read_row(const Dataset *data, size_t row, double *values);

// A view of cells that lie column after column, and are read as they are. Test arena->failed
// afterwards.
Dataset dataset_of_cells(Arena *arena, const double *cells, size_t rows, int columns);

// A standardized copy of the given rows, of any rank. Test arena->failed afterwards.
Dataset dataset_take(Arena *arena, const Dataset *data, const size_t *rows, size_t count);

// As dataset_take, of one row from each of `most` equal stretches of the data, or of all the rows
// if they are fewer. They are the same on every call.
Dataset dataset_sample(Arena *arena, const Dataset *data, size_t most);

// The largest of the rows' values, or with a `sign` of -1 the smallest. Copies the first
// standardized row, of any rank, that has it.
double dataset_extreme(const Dataset *data, const double *values, double sign, double *row);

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
