// The bootstrap likelihood-ratio test of a model against the same with one more group.
#pragma once

#include "mixture/evidence/replicate.h"
#include "mixture/search/search.h"

typedef struct {
  FitRequest requests[2]; // the fewer groups, and the more
  SearchOptions search;   // as for the data
  Mixture fit;            // of the fewer groups to the data
  double statistic;       // of the data
  size_t replicates;
  bool may_stop;     // as soon as the answer is clear
  const char *label; // for progress
} RatioTest;

typedef struct {
  size_t replicates; // that were run, the failed ones among them
  size_t failed;
  double p_value; // NaN if all have failed
} RatioVerdict;

// Each replicate is a task with its own stream, and they are counted in their order.
Status ratio_test_run(Run *run, const Origin *origin, const RatioTest *test, RatioVerdict *verdict);
