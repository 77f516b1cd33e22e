// The posterior of a DP mixture by variational inference, for Gaussian clusters under a given
// prior.
#pragma once

#include "dp/model/estimate.h"
#include "numeric/stream.h"

typedef struct {
  double tolerance;   // passes stop once one gains less than this
  int max_iterations; // passes between two moves
} AscentRules;

typedef struct {
  Estimate estimate;
  int passes; // over all the rows, those of rejected moves included
  bool converged;
  int steps;              // the passes and moves that were kept
  double *traces[TRACES]; // after each; the log density is the bound
} Approximation;

// Mean-field variational inference, with moves that find the cluster count (after Hughes and
// Sudderth 2013). A pass costs O(rows x clusters x columns^2). The result lives in `arena`.
Status posterior_approximate(Run *run, Arena *arena, const Setting *setting, AscentRules ascent,
                             const Stream *stream, Approximation *result);
