// The degrees of freedom of a t density, which are its term's first parameter.
#pragma once

#include "mixture/density/density.h"
#include <math.h>

enum { LEAST_DF = 2, FIRST_DF = 50, MOST_DF = 200 };

// The log of a t density's constant over so many cells, at the identity covariance.
static inline double tails_log_normalizer(double df, int dimension) {
  int sign = 0;
  return lgamma_r((df + dimension) / 2, &sign) - lgamma_r(df / 2, &sign) -
         0.5 * dimension * log(M_PI * df);
}

// The statistics that a t density has beyond a Gaussian's, which they follow.
size_t tails_count_statistics(const Term *term, const Rows *rows);

// A group's, among a term's statistics.
static inline TailSums *tail_sums(const Term *term, double *statistics, int group) {
  return (TailSums *)(statistics + term->size) + group;
}

// A group's count by the number of cells present. NULL unless cells are missing.
double *tails_by_dimension(const TermPoint *point, double *statistics, int group);

// Sets each group's log degrees of freedom. A bold step is Newton's on the likelihood itself, as in
// ECME (Liu and Rubin 1995); the others solve EM's equation (Peel and McLachlan 2000).
void tails_update(const Model *model, const TermPoint *from, StepKind kind, double *log_df);

// Heavy tails let a group pass through a few rows and leave the others far out. These two serve as
// a Density's hooks: one sees such a collapse coming, and one holds the tails lighter.
FitStatus tails_check_path(const Estimator *estimator, const TermPoint *point);
bool tails_restrain(const Estimator *estimator, const TermPoint *point, FitStatus flaw);

// Whether a run has ended in such a collapse, which rounding stopped short of the variance floor.
bool tails_have_collapsed(const Estimator *estimator, const TermPoint *point, int group);

// Copies of one row pull a shared covariance toward 0, and heavy tails let the other rows bear it.
bool tails_are_on_copies(const TermPoint *point, int group);
