// The rows that replicates are made from, prepared once. They are sorted and merged, so that
// neither their order nor their spread over ranks can matter, and every rank has them all.
#pragma once

#include "data/summary.h"
#include "mixture/model/held.h"

typedef struct {
  Rows rows;
  const double *variances;     // of the raw columns
  const int32_t *heap_columns; // for each plain number, the column of its heaps or -1
  bool is_standardized;        // the models' constraints apply to z-scores
} Given;

typedef struct {
  Given given;
  Problem problem; // its columns are in the order of problem.column_order
} Origin;

// O(rows log rows x columns), and a copy of the rows.
Status origin_prepare(Run *run, Arena *arena, const Given *given, Origin *origin);

// A copy of a mixture with its columns in the origin's order. Test arena->failed afterwards.
Mixture origin_sort_mixture(const Origin *origin, Arena *arena, const Mixture *mixture);

// Whether a fit of this model depends on the columns' deviations, so that a replicate needs its
// own.
bool origin_needs_scaling(const Origin *origin, const Model *model);
