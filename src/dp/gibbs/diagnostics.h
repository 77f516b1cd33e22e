// How well Markov chains have mixed.
#pragma once

#include "base/run.h"
#include <stddef.h>

typedef struct {
  double ess;  // the number of independent draws that would be as informative; at most all of them
  double rhat; // near 1 if the chains, and the halves of each, agree; at most 1000
} Mixing;

// Split R-hat and the effective sample size with Geyer's initial monotone sequence (Gelman and
// others 2013, sections 11.4 and 11.5), for `chains` runs of `length` values, one after another.
// Values that never change, or are too few to judge, count in full and have R-hat 1.
// O(chains x length x log length).
Status diagnose_mixing(Run *run, const double *values, int chains, size_t length, Mixing *mixing);
