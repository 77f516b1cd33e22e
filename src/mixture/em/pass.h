// The one operation through which EM sees the data: a pass over the rows that returns additive
// statistics. Threads, row weights, known labels and missing cells all meet here.
#pragma once

#include "mixture/density/batch.h"
#include "parallel/blocks.h"

// One component's statistics, weighted by row weight x posterior x t weight. The residuals r are
// taken about the component's current mean, which is the accurate way.
typedef struct {
  double *tallies; // TALLIES of them
  double *sums;    // of r
  double *moments; // laid out as a spread: r r' (lower triangle), or r^2 and then projector r r'
  double *by_dimension; // t with missing cells: TALLY_COUNT by the number of cells present
} GroupStatistics;

typedef struct {
  Form form;
  size_t group_size;
  bool is_by_dimension;
  double *values; // the log-likelihood, and then each group's part
} Statistics;

// Memberships that replace the E-step's. Both may be NULL.
typedef struct {
  const int32_t *labels;   // a row labelled -1 is left out
  const double *posterior; // by rows
} Memberships;

typedef struct {
  const Rows *rows;
  BlockSum plan;
  Batch *batches;
  struct Sparse *sparse;
} Pass;

// Test arena->failed after either.
Statistics statistics_new(Arena *arena, const Rows *rows, Form form);
Pass pass_new(const Run *run, Arena *arena, const Rows *rows, Form form);

// O(n p^2) for each dense component, and O(n p (1 + rank)) for others. Allocates nothing.
Status pass_run(Run *run, const Pass *pass, const Components *components, Memberships fixed,
                Statistics *statistics);

GroupStatistics statistics_of(const Statistics *statistics, int group);

static inline double statistics_loglik(const Statistics *statistics) {
  return statistics->values[0];
}

static inline double statistics_count(const Statistics *statistics, int group) {
  return statistics->values[1 + group * statistics->group_size + TALLY_COUNT];
}
