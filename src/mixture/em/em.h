// The EM driver: the one loop that fits every model.
#pragma once

#include "mixture/em/status.h"

// Where a run begins: at a donor's parameters, with its memberships held for the first steps, or
// both. A donor may be of any model with as many groups.
typedef struct {
  const Mixture *donor;
  Memberships memberships;
  Stream stream; // for loadings that no donor gives
} Start;

typedef struct {
  double tolerance; // on the gain in log-likelihood still to come; 0 runs every iteration
  int max_iterations;
  bool accelerate; // false is textbook EM or AECM
  // A run that shows no sign of reaching this log-likelihood is given up.
  double bar;
  bool is_raced; // one of many starts, so that little is spent before the climb
  // May be NULL. Returning true ends the run.
  bool (*on_iteration)(void *observer, int iteration, double loglik);
  void *observer;
} EmOptions;

typedef struct {
  Verdict verdict;
  double loglik;
  int iterations;
  bool is_df_held; // above the bound under which the likelihood is unbounded
} Outcome;

typedef struct Em Em;

// A workspace for any number of runs of one model. Test arena->failed afterwards.
Em *em_new(const Run *run, Arena *arena, const Problem *problem, const Model *model,
           int max_iterations);

// Climbs from a start. The likelihood never falls, and the run ends on an E-step, so that it is
// that of em_mixture. Allocates nothing; an iteration takes one pass, or two after an overshoot.
Status em_fit(Run *run, Em *em, const Start *start, const EmOptions *options, Outcome *outcome);

const Mixture *em_mixture(const Em *em);

// The log-likelihood after each iteration.
const double *em_trace(const Em *em);
