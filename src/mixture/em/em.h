// The EM driver: the one loop that fits every model.
#pragma once

#include "mixture/em/pass.h"

// Where a run begins: at a warm start's parameters, with memberships held for the first steps, or
// both. A warm start may be of any model with as many groups.
typedef struct {
  const Mixture *warm_start;
  Memberships memberships;
  Stream stream; // for parameters that no warm start gives
} Start;

typedef struct {
  double tolerance; // on the gain in the objective still to come; 0 runs every iteration
  int max_iterations;
  bool accelerate; // false is textbook EM or AECM
  double bar;      // a run that shows no sign of reaching this objective is given up
  bool is_raced;   // one of many starts, so that little is spent before the climb
  bool is_watched; // it is given up once it has looked degenerate for a while
  bool is_given;   // by the user, so that its groups may start out equal, and never part
  // May be NULL. Returning true ends the run.
  bool (*on_iteration)(void *observer, int iteration, double objective);
  void *observer;
} EmOptions;

typedef struct {
  FitStatus status;
  double objective; // what is climbed and raced: the log-likelihood plus the log prior
  double loglik;    // what is reported
  double headroom;  // what an unfinished fit may yet gain
  int iterations;
  bool is_restrained; // a parameter was held away from where the likelihood is unbounded
} Outcome;

typedef struct Em Em;

// A workspace for any number of runs of one model. Test arena->failed afterwards.
Em *em_new(const Run *run, Arena *arena, const Problem *problem, const Model *model,
           int max_iterations);

// Climbs from a start. The objective never falls, and the run ends on an E-step, so that it is that
// of em_mixture. Allocates nothing; an iteration takes one pass, or two after an overshoot.
Status em_fit(Run *run, Em *em, const Start *start, const EmOptions *options, Outcome *outcome);

const Mixture *em_mixture(const Em *em);

// That of em_mixture, which an observer may ask for too.
double em_loglik(const Em *em);

// The objective after each iteration.
const double *em_trace(const Em *em);
