// What both methods of a DP mixture end with: a point estimate, a predictive density and traces.
#pragma once

#include "dp/model/predictive.h"
#include "dp/model/setting.h"
#include "mixture/model/mixture.h"

enum { TRACE_GROUPS, TRACE_ALPHA, TRACE_LOG_DENSITY, TRACES };

typedef struct {
  Clusters clusters; // by falling size
  int32_t *labels;
  const double *weights; // of the rows, or NULL
  double *sizes;         // the rows with each label
  Predictive groups;     // one component for each cluster
  Predictive density;
  Mixture mixture; // of the blocked sampler, in place of those two
} Estimate;

// Orders the clusters by the sizes of their labels, and drops those without a row.
Status estimate_sort(Run *run, const Dataset *data, Estimate *estimate);

// Does that, and makes `groups`. If columns were jittered, each row as given goes to its most
// probable cluster, so that equal rows have one label, and the clusters take those rows' moments.
// O(rows x clusters x columns^2).
Status estimate_finish(Run *run, const Setting *setting, Estimate *estimate);

// A cluster's posterior mean and covariance, in the data's own units. Of a diagonal one it gives
// only the diagonal.
void estimate_component(const Estimate *estimate, const Dataset *data, int cluster, double *mean,
                        double *covariance);
