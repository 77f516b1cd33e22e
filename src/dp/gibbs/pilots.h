// Short chains that show what a DP mixture finds under each of several priors.
#pragma once

#include "dp/gibbs/sampler.h"

typedef struct {
  double log_density; // its mean after the burn-in, in the data's own units
  int32_t labels[];   // the point estimate
} Pilot;

// Runs a chain for each of `sampling.chains` kappas, as tasks. The pilots live in `arena`.
Status pilots_run(Run *run, Arena *arena, const Setting *setting, Sampling sampling,
                  const double *kappas, const Stream *stream, Pilot **pilots);
