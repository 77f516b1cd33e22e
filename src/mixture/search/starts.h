// Which starts a model races in each kind of round.
#pragma once

#include "mixture/search/race.h"

// Whether the round has any start for the candidate.
bool starts_are_due(const Round *round, const Candidate *candidate);

// Runs one of the candidate's tasks. `best` arrives as the optimum to beat.
Status starts_race(Run *run, const Round *round, const Candidate *candidate, int task,
                   Optimum *best);
