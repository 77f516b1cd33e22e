// The search among factor models of known classes. There is one partition, so starts differ only
// in their covariances.
#pragma once

#include "data/summary.h"
#include "mixture/search/rounds.h"

// Fits the candidates, all of which suit the classes.
Status known_search(Rounds *rounds, const DataSummary *summary);

// As starts_are_due and starts_race, for a round that has classes.
bool known_starts_are_due(const Round *round, const Candidate *candidate);
Status known_starts_race(Run *run, const Round *round, const Candidate *candidate, int task,
                         Optimum *best);
