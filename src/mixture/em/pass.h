// The one operation through which EM sees the data: a pass over the rows that returns additive
// statistics. Threads, ranks, row weights and known labels all meet here.
#pragma once

#include "mixture/density/point.h"
#include "parallel/blocks.h"

// Memberships that replace the E-step's. Both may be NULL.
typedef struct {
  const int32_t *labels;   // a row labelled -1 is left out
  const double *posterior; // by rows
} Memberships;

static inline bool memberships_are_held(Memberships memberships) {
  return memberships.labels || memberships.posterior;
}

typedef struct {
  BlockSum plan;
  Batch *batches;
} Pass;

// For points like this one, which has room for statistics. Test arena->failed afterwards.
Pass pass_new(const Run *run, Arena *arena, const Rows *rows, const Point *point);

// Fills the statistics of a prepared point. Allocates nothing.
Status pass_run(Run *run, const Pass *pass, Memberships held, Point *point);
