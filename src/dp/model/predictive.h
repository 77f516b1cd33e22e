// The density of a new row: a mixture of Student's t, stored as plain numbers.
#pragma once

#include "dp/model/clusters.h"

typedef struct {
  int columns;
  bool is_dense;
  int count;
  double *values; // predictive_width numbers for each component
} Predictive;

size_t predictive_width(const Predictive *predictive);

// No components, with room for `capacity`. Test arena->failed afterwards.
Predictive predictive_new(Arena *arena, const Prior *prior, size_t capacity);

// Adds the clusters of a partition of `rows` rows, and if asked the one that a new row may open,
// with weights that then sum to `weight`.
void predictive_add(Predictive *predictive, const Clusters *clusters, double rows, double weight,
                    bool with_new_cluster);

// The caller gives room for what it wants, and NULL for the rest.
typedef struct {
  int32_t *labels;     // the most probable component
  double *posterior;   // rows x components
  double *log_density; // in the data's own units
} PredictiveOutputs;

// O(rows x components x columns^2) if dense.
Status predictive_apply(Run *run, const Predictive *predictive, const Dataset *data,
                        PredictiveOutputs wanted);

// What the log density of one row gains when it is put back in the data's own units.
double predictive_log_units(const Dataset *data);
