// In many columns a factor is a cheaper stand-in for groups that differ only along it than a
// cluster for each would be. Such groups show in the factors' scores, where a cluster costs little.
#pragma once

#include "dp/variational/modal/moves.h"

// Divides a cluster as a search of its scores does. The parts share its noise and its tails, and
// their means and loadings lie in the span of its factors. The gain is only a mark that it has
// parts.
Status move_divide_scores(Run *run, const Survey *survey, int cluster, Proposal *proposal);
