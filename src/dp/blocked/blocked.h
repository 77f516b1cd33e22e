// The blocked sampler, for clusters with t tails or factors, missing cells or categories.
//
// Given each row's scale and its missing cells, the clusters are conjugate, and a chain splits and
// merges them as it does Gaussians. A pass then draws their parameters, moves the rows by the
// finite mixtures' E-step, which integrates the scales and the gaps out, and draws those afresh.
#pragma once

#include "dp/gibbs/chain.h"
#include "mixture/density/point.h"

typedef struct Blocked {
  Rows rows;
  Model model;        // with any number of groups
  Dataset completed;  // the chain's data: the standardized plain numbers, with draws in the gaps
  double *cells;      // its values, column after column
  double *scales;     // of the rows
  double *scores;     // on the factors, row after row; or NULL
  double log_density; // at the start of the last pass

  // Of each row in its cluster, from the E-step until its scale is drawn.
  double *distances, *dimensions;
  double *deviations;       // as `cells`: at a scale of 1, a gap's draw less its conditional mean
  double *score_deviations; // the same for the scores
  double *normalizers;      // for each tail, by the number of cells present
} Blocked;

// A chain with every row in one cluster. The prior has been tabulated for the rows.
Status blocked_chain_new(Run *run, Arena *arena, const Rows *rows, Model model, const Prior *prior,
                         Moves moves, Stream stream, Chain *chain);

// Before a start from other labels: makes the clusters Gaussian again.
void blocked_forget(Chain *chain);

typedef enum {
  PASS_HOLDING, // the rows keep their labels
  PASS_MOVING,  // they move among the clusters
  // A complete row may also leave for a Gaussian cluster of its own, or come from one. Such a
  // cluster has no drawn parameters to judge tails by, so this pass keeps the tails.
  PASS_OPENING,
} PassKind;

// Leaves the clusters fresh. O(n k p^2 + k p^3).
Status blocked_pass(Run *run, Chain *chain, PassKind kind);

// For a burn-in: a moving pass in which this cluster's rows all leave.
Status blocked_dissolve(Run *run, Chain *chain, int cluster);
