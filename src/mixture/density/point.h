// A mixture made ready to meet rows: the E-step, for any terms.
#pragma once

#include "mixture/density/density.h"

typedef struct {
  Mixture mixture;
  double *log_constants; // of each component: the part of log p(row, component) that all rows have
  TermPoint terms[MOST_TERMS];

  // The log-likelihood, a Tally for each component, and then each term's part.
  double *statistics;
  size_t statistics_size;
} Point;

// A point at the mixture's own values, which may change before each point_prepare. Test
// arena->failed after this or either of the next two.
Point point_at(Arena *arena, const Mixture *mixture, const Rows *rows);

// Makes room for the statistics of a pass.
void point_add_statistics(Point *point, Arena *arena, const Rows *rows);

// One batch for each worker.
Batch *batches_new(Arena *arena, int workers, const Rows *rows, const Form *form);

// False if the parameters describe no density.
bool point_prepare(Point *point);

// The E-step: fills the batch's logs, posterior and log_density. A row with a label, in `labels` or
// -1, belongs to that component alone. A posterior below exp(cutoff) becomes 0.
void point_expect(const Point *point, Batch *batch, const int32_t *labels, double cutoff);

static inline double point_loglik(const Point *point) {
  return point->statistics[0];
}

static inline Tally *tallies_in(double *statistics) {
  return (Tally *)(statistics + 1);
}
