// The means of further columns in each group, allowing for wrong assignments.
#pragma once

#include "mixture/evidence/bootstrap.h"

// The further columns travel with the rows as their last covariates, which the mixture does not
// read.
typedef struct {
  int count;
  const int32_t *levels; // of each: how many categories it has, or 0 for numbers
} Further;

// For each column in turn, and each of its levels, the mean in each group. The replicates must be
// of the origin's own rows.
Measure relate_measure(const Form *form, const Further *further);

typedef struct {
  double statistic, df, p_value; // all NaN if the groups cannot be compared
} WaldTest;

// For each column, tests that its means are the same in all groups.
Status relate_test(Run *run, const Replicates *replicates, int groups, const Further *further,
                   WaldTest *tests);
