// How many starts each model deserves, by its place in the order of BIC.
#pragma once

#include "mixture/search/rounds.h"

// Whether the grid is so large that some of its models can be remote.
bool standings_are_needed(const Rounds *rounds);

// Marks the finalists, the contenders and the remote models, for the next round. O(models log
// models).
Status standings_mark(Rounds *rounds);
