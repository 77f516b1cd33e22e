// Which rows of a crowded scatter plot to draw.
#pragma once

#include "base/run.h"
#include <stddef.h>
#include <stdint.h>

typedef struct {
  const double *values;
  double low, high; // the ends of the axis
  size_t bins;      // along it; about a marker's radius each
} ThinningAxis;

typedef struct {
  ThinningAxis x, y;
  const int32_t *groups; // from -1 to group_count - 1
  size_t rows, group_count;
  size_t fewest; // about so many rows of each group are drawn even where others would hide them
} Thinning;

// Marks one row in each occupied bin, so that no outlier is lost. The choice is pseudo-random: a
// bin shows each group as often as it holds it. Rows off the axes, or with a NaN, are not marked.
// O(rows + bins).
Status thinning_mark(Run *run, const Thinning *thinning, bool *is_drawn);
