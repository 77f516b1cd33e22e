// Rounds of moves, each of which is kept only if it raises the bound on all the rows at hand.
#pragma once

#include "dp/variational/modal/moves.h"

typedef struct {
  Run *run;
  Scope scope;
  Climb climb; // how a trial climbs
  Stream stream;
  Scout scout;
  Arena scout_arena;
  bool is_coarse;
  Candidate best;
  Arena best_arena;
} Rounds;

void rounds_close(Rounds *rounds);

// Goes on to other rows, where it climbs from the best and draws a scout. If that climb is
// degenerate, the lightest clusters go.
Status rounds_enter(Rounds *rounds, const Scope *scope);

// Climbs on from the best, unless that has converged.
Status rounds_converge(Rounds *rounds);

// Makes a move for every cluster that has one, with no climb. The best keeps its bound.
Status rounds_apply_move(Rounds *rounds, Move move);

// Each of the rest sets `kept` if it has replaced the best, and otherwise leaves it as it is.

// Proposes the move for every cluster, and tries together those that should gain.
Status rounds_try_move(Rounds *rounds, Move move, bool *kept);

// Tries another model for all the clusters, if it gains on the scout.
Status rounds_try_model(Rounds *rounds, Model model, bool *kept);

// Leaves no cluster more factors than the median one has. A cluster may have spent some on rows
// that are another's, and keep those rows for that reason alone.
Status rounds_try_fewer_factors(Rounds *rounds, bool *kept);

// Opens clusters at rows that no cluster explains: a rare cluster is in no sample.
Status rounds_try_births(Rounds *rounds, bool may_drop_tails, bool *kept);
