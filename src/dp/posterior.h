// Gaussian Dirichlet-process and Pitman-Yor mixtures, from the data to what a user reads.
#pragma once

#include "dp/gibbs/chain.h"
#include "dp/gibbs/diagnostics.h"
#include "dp/partitions.h"
#include "dp/predictive.h"

typedef struct {
  const Dataset *data; // as given, with no missing cell
  Dataset spread;      // as modelled: coarsely rounded columns are spread over their steps
  double *widths;      // of those steps in standardized units, or 0
  Prior prior;
  // A column that others predict exactly, so that no scale can be learned; or -1.
  int dependent_column;
  // A column so stretched by its farthest cell that rounding would swamp the others; or -1.
  int wild_column;
  double wild_value;
} Setting;

Status setting_new(Run *run, Arena *arena, const Dataset *data, const PriorChoice *choice,
                   Setting *setting);

// The point estimate and the predictive density, which both methods give.
typedef struct {
  Clusters clusters; // by falling size
  int32_t *labels;
  double *sizes;     // the rows with each label
  Predictive groups; // one component for each cluster
  Predictive density;
} Estimate;

// Orders the clusters by the sizes of their labels, drops those without a row, and makes `groups`.
// If columns were spread, each row as given goes to its most probable cluster, so that equal rows
// have one label.
Status estimate_finish(Run *run, const Setting *setting, Estimate *estimate);

// A cluster's posterior mean and covariance, in the data's own units. Where the covariance has no
// mean, it is the inverse of the mean precision. Of a diagonal one it gives only the diagonal.
void estimate_component(const Estimate *estimate, const Dataset *data, int cluster, double *mean,
                        double *covariance);

typedef struct {
  int chains, sweeps, burn_in; // the sweeps include the burn-in, and are more
  Moves moves;
} Sampling;

enum { TRACE_GROUPS, TRACE_ALPHA, TRACE_LOG_DENSITY, TRACES };

typedef struct {
  Estimate estimate;
  double *traces[TRACES]; // the sweeps after the burn-in, chain after chain
  Mixing mixing[TRACES];
  Partitions draws; // evenly spaced, and as many as a few megabytes a chain hold
} Samples;

// Runs the chains as tasks. The result lives in `arena`.
Status posterior_sample(Run *run, Arena *arena, const Setting *setting, Sampling sampling,
                        const Stream *stream, Samples *samples);

typedef struct {
  double tolerance;   // passes stop once one gains less than this
  int max_iterations; // passes between two moves
} Ascent;

typedef struct {
  Estimate estimate;
  int passes; // over all the rows, those of rejected moves included
  bool converged;
  int steps;              // the passes and moves that were kept
  double *traces[TRACES]; // after each; the log density is the bound
} Approximation;

// Mean-field variational inference, with moves that find the cluster count. A pass costs
// O(rows x clusters x columns^2). The result lives in `arena`.
Status posterior_approximate(Run *run, Arena *arena, const Setting *setting, Ascent ascent,
                             const Stream *stream, Approximation *result);

// The failure of either method when its numbers stop being finite.
Status posterior_breakdown(Run *run);
