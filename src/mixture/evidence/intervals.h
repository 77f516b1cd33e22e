// What the replicates say of each of their numbers.
#pragma once

#include "mixture/evidence/bootstrap.h"

typedef struct {
  double level;
  double *se, *lower, *upper; // room for each number
} Intervals;

// Of a number that fewer than two replicates have, all three are NaN. O(replicates x numbers).
Status intervals_find(Run *run, const Replicates *replicates, const Intervals *intervals);
