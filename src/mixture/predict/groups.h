// Groups of several components each, and the wild rows that are in none.
#pragma once

#include "data/dataset.h"
#include <stdint.h>

// A row is wild if one of its first `columns` raw cells lies outside these.
typedef struct {
  int columns;
  const double *low, *high;
} Limits;

bool limits_exclude(const Limits *limits, const Dataset *data, size_t row);

typedef struct {
  int components, groups;
  const int32_t *group_of; // each component's; `groups` stands for the outliers, and is their label
  int width;               // of the posterior: `groups`, or one more if the outliers have a column
  Limits limits;
} Grouping;

typedef struct {
  int32_t *labels;
  double *posterior; // rows x width
  double *sizes;     // groups + 1
} GroupAssignment;

// Sums the components' posterior by group, and labels each row by the largest sum. `weights` may be
// NULL. O(rows x (components + columns)).
Status groups_assign(Run *run, const Dataset *data, const double *weights, const double *posterior,
                     const Grouping *grouping, const GroupAssignment *assignment);
