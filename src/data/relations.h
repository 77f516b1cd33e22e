// Columns that follow from others: a copy in other units, a total, the last of some fractions. Each
// adds nothing to the rest, and leaves a covariance little or no room.
#pragma once

#include "data/dataset.h"

// Marks columns whose removal leaves no such relation. A relation is sought in a sample, and counts
// only if it holds in every row, exactly or within the cells' rounding. With more columns than the
// complete rows can tell apart, or than a full covariance takes, only copies are found.
//
// `moments` are those of the raw columns, none of them constant. Rows of weight 0 do not count.
// O(columns^3), and O(rows x columns) for each relation.
Status relations_find(Run *run, const Dataset *data, const double *weights, const Moments *moments,
                      bool *is_dependent);
