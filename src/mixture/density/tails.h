// The degrees of freedom of t densities.
#pragma once

#include "mixture/covariance/structure.h"

enum { LEAST_DF = 2, FIRST_DF = 50, MOST_DF = 200 };

// Sets each group's log degrees of freedom. A bold step is Newton's on the likelihood itself, as in
// ECME (Liu and Rubin 1995); the others solve EM's equation (Peel and McLachlan 2000).
void tails_update(const Model *model, const Point *from, Step step, double *log_df);

// A component of `count` rows whose own subspace has `rank` dimensions has an unbounded likelihood
// below these degrees of freedom: it can pass through rank + 1 rows and leave the rest in its tail.
double tails_unbounded_below(int columns, int rank, double count);

// Whether the group's typical row is several times farther out than its density allows.
bool tails_are_overfull(const Point *point, int group);
