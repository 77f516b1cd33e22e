// Data that might have been: the origin's rows with other weights, or new rows from a mixture.
#pragma once

#include "mixture/evidence/origin.h"

typedef enum {
  REPLICATE_RESAMPLED,  // as many rows, drawn with replacement
  REPLICATE_REWEIGHTED, // every row, with weights from a Dirichlet distribution
  REPLICATE_SIMULATED,  // new cells wherever the origin has one
  REPLICATE_RECORDED,   // the same, rounded as the origin's columns were
} ReplicateKind;

typedef struct {
  ReplicateKind kind;
  const Origin *origin;
  const Mixture *mixture; // to draw from, with its columns in the origin's order
  bool needs_scaling;     // the plain numbers are to have the origin's deviations
} Recipe;

// The rows are in the origin's columns and units, but for their scales. They have no patterns or
// tiles unless they share the origin's. O(rows x columns).
Status replicate_make(Run *run, Arena *arena, const Recipe *recipe, Stream *stream, Rows *rows);
