// The normal-inverse-Wishart prior of Gaussian and t components. It adds rows to each group's sums,
// so that every covariance structure's M-step serves it unchanged.
#pragma once

#include "mixture/density/density.h"

// The model's prior, with its columns in the problem's order. NULL if it has none.
const ConjugatePrior *elliptical_new_prior(Arena *arena, const Term *term,
                                           const Estimator *estimator);

// Adds the prior's rows to a group's sums, before they are centred.
void elliptical_add_prior(const ConjugatePrior *prior, TermPoint *point, int group);

// A Density's hook. It is at most 0, and does not depend on units.
double elliptical_log_prior(const Estimator *estimator, const TermPoint *point);
