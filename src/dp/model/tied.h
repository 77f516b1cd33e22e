// What a DP mixture does about the equal values that data/ties.h finds. A Gaussian cluster that
// sits on them has an unbounded likelihood, and a learned scale would follow it to 0. So a coarsely
// rounded column is jittered, and rows that were written repeatedly count once.
#pragma once

#include "data/ties.h"

// A sketch of each standardized column, from a sample of the rows. Test arena->failed afterwards.
const Sketch *tied_sketch_columns(Arena *arena, const Dataset *data);

// The width over which to jitter a column: its step if each value could hold a cluster, or else 0.
double tied_jitter_width(const Sketch *sketch, int columns);

// The data with uniform noise of widths[column] added, in standardized units and the same on every
// call. A column of width 0 is not copied. Test arena->failed afterwards. O(rows x columns).
Dataset tied_jitter(Arena *arena, const Dataset *data, const double *widths);

// Rows `are_repeats` if about half or more copy an earlier one, and rounding does not explain it.
// Then originals[i] is row i's number among the distinct rows, from 0. O(rows x columns).
Status tied_find_repeats(Run *run, const Dataset *data, int32_t *originals, bool *are_repeats);
