// The range of each column, less its wild cells: a slipped decimal point, or a code such as 1e10.
#pragma once

#include "data/dataset.h"

typedef struct {
  double low, high;
  bool has_wild; // some cells lie outside
  Moments tame;  // if so, the moments of the others
} Bounds;

// Of the raw values in rows that have weight. A range grows from the middle of a column for as long
// as there are cells within ten of its widths. O(rows x columns) each time.
Status bounds_find(Run *run, const Dataset *data, const double *weights, Bounds *bounds);

// Points the first `columns` of `data` at values in which the wild cells are missing.
Status bounds_blank_wild(Run *run, Arena *arena, const double *weights, int columns, Dataset *data);
