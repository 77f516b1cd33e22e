// The probability that two rows are in one cluster.
#pragma once

#include "dp/gibbs/partitions.h"

// For each pair of the chosen rows, the fraction of the draws in which they are together.
// O(chosen^2 x draws).
Status coclustering_of_draws(Run *run, const Partitions *draws, const size_t *chosen, size_t count,
                             double *probabilities);

// The same for rows that choose their clusters independently, each by its row of `posterior`.
// O(chosen^2 x groups).
void coclustering_of_memberships(const double *posterior, int groups, const size_t *chosen,
                                 size_t count, double *probabilities);
