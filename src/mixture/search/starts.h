// Which starts a model races in each kind of round.
#pragma once

#include "mixture/search/race.h"

// The best model nested in the candidate's, if it has just improved and scores higher.
const Candidate *starts_find_nested(const Round *round, const Candidate *own);

// Whether the round has any start for the candidate.
bool starts_are_due(const Round *round, const Candidate *candidate);

// Runs one of the candidate's tasks. `best` arrives as the optimum to beat.
Status starts_race(Run *run, const Round *round, const Candidate *candidate, int task,
                   Optimum *best);
