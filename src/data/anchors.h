// What the data settles of each column's power transformation, which is all but the power.
#pragma once

#include "data/rows.h"
#include "numeric/box_cox.h"

typedef struct Anchor {
  Curve curve;   // its power is 0 or 1, whichever makes the whole column more like a Gaussian
  double spread; // the deviation of the logarithms of the distances from the origin
} Anchor;

// The z-score of a cell's logarithm.
double anchor_score(const Anchor *anchor, double cell);

// One for each plain number column, in standardized units. The origin of a column of one sign is
// the data's 0, and any other's lies just past the end of its shorter tail. The pivot is at the
// geometric mean of the distances from there. O(rows x columns).
Status anchors_find(Run *run, const Rows *rows, const double *variances, Anchor *anchors);
