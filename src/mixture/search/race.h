// One task of a search: some starts for one model, each racing the best before it.
#pragma once

#include "mixture/search/matcher.h"
#include "mixture/search/optimum.h"
#include "mixture/search/pool.h"

// The effort at which the numbers of starts are given.
enum { DEFAULT_EFFORT = 10 };

// A model under search. It stands for all the models that are equivalent to it.
typedef struct {
  Model model;
  Start initial;
  bool is_hint;
  bool is_searched; // rather than run once from `initial`
  bool is_improved; // the last round found it a new optimum
  double parameter_count, bic;
  bool is_contender; // its BIC is among the best, so it gets more starts
  bool is_finalist;  // among the very best
  bool is_remote;    // its BIC is far from the best, so it gets fewer
  bool is_left;      // it is not to be carried further
  double forecast;   // of its optimum on all the rows, from a sample's
  const Pool *pool;
  Optimum best;
} Candidate;

// Those up to ROUND_CONTEST have many starts for a model, which several tasks may divide.
typedef enum {
  ROUND_SCOUT,      // on the sample, from one partition of the pool
  ROUND_POOL,       // on the sample, from the pool
  ROUND_NEIGHBOURS, // on the sample, from the new optima of similar models
  ROUND_RESCUE,     // the same, for the models that have no score
  ROUND_CONTEST,    // the same, for the contenders alone
  ROUND_FINAL,      // the same, for the best of those
  ROUND_CARRY,      // on more rows, from the optimum so far or the given start
  ROUND_SCORE,      // on all the rows, where a sample's optimum is only evaluated
  ROUND_NESTED,     // from a nested model's optimum, where that is higher
  ROUND_CLUMPS,     // on all the rows, with a group moved to where the optimum explains too little
} RoundKind;

// All that a round's tasks read.
typedef struct {
  RoundKind kind;
  const Problem *problem;
  const View *views;             // NULL unless the problem is the sample
  const struct Classes *classes; // if the models are fitted to those, and not to the rows
  const Candidate *candidates;
  size_t count;
  EmOptions options;
  int effort;     // about how many starts a model takes
  bool is_tiered; // the grid is so large that some of its models are remote
  int tasks;      // among which each model's starts are divided
  Stream stream;
} Round;

// The candidate's BIC on the round's rows, if it had this objective.
double round_bic(const Round *round, const Candidate *candidate, double objective);

// A number of starts at the default effort, scaled to the round's.
int round_starts(const Round *round, double starts);

// The candidate that is this model, or NULL.
const Candidate *round_find(const Round *round, const Model *model);

// The same for this model with another number of groups.
const Candidate *round_with_groups(const Round *round, Model model, int groups);

typedef struct {
  Run *run;
  const Round *round;
  const Candidate *candidate;
  Optimum *best; // arrives as the one to beat
  int task;      // which of the candidate's tasks this is
  // race_open sets the rest.
  Em *em;
  Matcher matcher;
  Status status;
  int turn;
  bool has_improved;
  Stream stream;
} Race;

// Test arena->failed afterwards.
void race_open(Race *race, Arena *arena);

// Runs a start if it is this task's turn: each of a candidate's tasks enters the same starts in the
// same order. Only one that owes nothing to an earlier optimum is counted.
void race_enter(Race *race, Start start, bool is_independent);

// In place of a race: takes the candidate's optimum as it is, as an unfinished fit of the round's
// rows.
Status race_score(Run *run, const Round *round, const Candidate *candidate, Optimum *best);

// Completes race->best. `work` holds a number for each component.
Status race_close(Race *race, int32_t *work);
