// The posterior of a DP mixture by Markov chain Monte Carlo.
#pragma once

#include "dp/gibbs/chain.h"
#include "dp/gibbs/diagnostics.h"
#include "dp/gibbs/partitions.h"
#include "dp/model/estimate.h"

typedef struct {
  int chains, sweeps, burn_in; // the sweeps include the burn-in, and are more
  Moves moves;
  const int32_t *start; // labels for every chain of the blocked sampler, or NULL
} Sampling;

typedef struct {
  Estimate estimate;
  double *traces[TRACES]; // the sweeps after the burn-in, chain after chain
  Mixing mixing[TRACES];
  Partitions draws; // evenly spaced, and as many as a few megabytes a chain hold
  // Of the blocked sampler: draws of the whole mixture.
  Mixture *mixtures;
  size_t mixture_count;
} Samples;

// A chain of the setting's kind, with every row in one cluster, under a tabulated prior.
Status sampler_new_chain(Run *run, Arena *arena, const Setting *setting, const Prior *prior,
                         Moves moves, Stream stream, Chain *chain);

// Runs the chains as tasks, each on its own stream, and pools their draws. The result lives in
// `arena`. It costs chains x sweeps calls of chain_sweep.
Status posterior_sample(Run *run, Arena *arena, const Setting *setting, Sampling sampling,
                        const Stream *stream, Samples *samples);
