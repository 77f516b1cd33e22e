// How far alike rows differ: a guess at the variance within groups that needs no groups.
#pragma once

#include "data/problem.h"

typedef struct {
  double variance; // between a typical row and the tenth of the rows that is nearest to it; above 0
  double step;     // between the points of a rating scale, or 0 for any other column
} LocalVariance;

// One for each plain number of a summary's sample. O(rows x (columns + log rows)).
Status local_variances_find(Run *run, const Problem *sample, LocalVariance *local_variances);
