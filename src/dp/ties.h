// Equal values. A Gaussian cluster that sits on them has an unbounded likelihood, and a learned
// scale would follow it to 0. They come from rounding, or from rows that were written repeatedly.
#pragma once

#include "base/arena.h"
#include "data/dataset.h"
#include <stdint.h>

// A column in standardized units, from a sample of the rows.
typedef struct {
  double median, interquartile_range;
  double step;    // the gap between neighbouring values; INFINITY if all are equal
  bool is_coarse; // it has so few values that each could hold a cluster
} Sketch;

// One for each column. Test arena->failed afterwards.
const Sketch *sketch_columns(Arena *arena, const Dataset *data);

// Rows `are_repeats` if about half or more copy an earlier one, and rounding does not explain it.
// Then originals[i] is row i's number among the distinct rows, from 0. O(rows x columns).
Status ties_find_repeats(Run *run, const Dataset *data, int32_t *originals, bool *are_repeats);
