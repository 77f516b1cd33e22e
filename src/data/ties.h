// How coarsely a column was recorded, and which rows repeat others. A density can grow without
// bound on tied values, and a component that finds them describes the instrument rather than the
// samples.
#pragma once

#include "base/arena.h"
#include "data/dataset.h"
#include <stdint.h>

typedef struct {
  double value, weight;
} Bar;

// Writes one bar for each distinct value, rising, and returns how many there are. Values within
// `same` of one another are one. `weights` may be NULL. O(count log count).
size_t ties_count_values(const double *values, const double *weights, size_t count, double same,
                         Bar *bars);

// A value far more frequent than its neighbours, such as a detection limit.
typedef struct {
  double value;
  double fraction; // of all the weight; 0 if there is no such value
} Spike;

enum { SPIKES = 3 };

typedef struct {
  double step;  // to which the values were rounded, or 0
  double grain; // the variance of that rounding
  double bulk;  // the column's variance, or less where wild cells or vast gaps inflate that
  Spike spikes[SPIKES];
} Ties;

// `work` holds 2 x count numbers. O(count log count).
Ties ties_find(const double *values, const double *weights, size_t count, double variance,
               double *work);

// What a few wild cells do not change about a column.
typedef struct {
  double median, interquartile_range;
  double step;     // to which it was recorded; INFINITY if all values are equal
  size_t count;    // of the values
  size_t distinct; // among them
} Sketch;

// Of one value or more, none missing. `work` holds 2 x count numbers. O(count log count).
Sketch ties_sketch(const double *values, size_t count, double *work);

typedef struct {
  size_t count;
  size_t *firsts; // where each distinct row first appears
} DistinctRows;

// Sets originals[i] to row i's number among the distinct rows, from 0. It gives up at a count
// of `most` + 1. Test arena->failed afterwards. O(rows x columns).
DistinctRows ties_distinct_rows(Arena *arena, const Dataset *data, size_t most, int32_t *originals);

// Whether rounding explains the equal rows, given a sketch of each standardized column.
// O(distinct rows x columns).
bool ties_come_from_rounding(const Dataset *data, const Sketch *sketches, DistinctRows distinct);
