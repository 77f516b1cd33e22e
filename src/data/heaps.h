// Values that far too many of a column's cells hold: zeros, a detection limit, the end of a scale,
// or a code such as -999.
#pragma once

#include "data/dataset.h"

enum { MOST_HEAPS = 3 };

typedef struct {
  int count;
  double values[MOST_HEAPS]; // rising
} Heaps;

// Finds each column's in a sample of the rows that have weight. `weights` may be NULL.
Status heaps_find(Run *run, const Dataset *data, const double *weights, Heaps *heaps);
