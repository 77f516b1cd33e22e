// One Markov chain over the partitions of a DP mixture. Costs are for n rows, p columns, k clusters
// and dense covariances.
#pragma once

#include "dp/model/clusters.h"
#include <stdatomic.h>

enum { CHAIN_MOST_CLUSTERS = UINT16_MAX };

// A log of odds is cut off here, so that sums and products of the odds stay finite.
static const double HIGHEST_LOG_ODDS = -LOWEST_LOG / 2.0;

typedef struct {
  bool has_gibbs_pass;
  int proposals;     // of a split or a merge in each sweep; with tails, half are for strays
  size_t first_gate; // the rows after which a split that does not yet pay may be given up
} Moves;

static const Moves DEFAULT_MOVES = {.has_gibbs_pass = true, .proposals = 10, .first_gate = 256};

// The progress of all the chains of a run, which may sweep on any thread.
typedef struct {
  const Run *run;
  atomic_size_t done;
  size_t total;
} SweepMeter;

typedef struct {
  const Dataset *data;
  Moves moves;
  Stream stream;
  Clusters clusters;
  int32_t *labels;         // with room for a tile's padding
  int sweeps;              // so far
  SweepMeter *meter;       // may be NULL
  struct Blocked *blocked; // NULL for Gaussian clusters of complete numbers
  struct Rounded *rounded; // NULL unless columns are coarsely rounded

  // Work space.
  double *row, *tile, *logs;
  int log_columns;
  Cluster halves[2], whole;
  size_t *members;
  bool *sides;
} Chain;

// A chain with every row in one cluster. The prior has been tabulated for the data. O(n p^2).
Status chain_new(Run *run, Arena *arena, const Dataset *data, const Prior *prior, Moves moves,
                 Stream stream, Chain *chain);

// A collapsed Gibbs pass (Neal 2000, algorithm 3), the proposals, and a draw of what the prior
// learns. A blocked chain ends with a blocked pass. O(n k p^2 + k p^3).
Status chain_sweep(Run *run, Chain *chain);

// The log density of the rows and the chain's state after a sweep. A blocked chain estimates it.
double chain_log_density(const Chain *chain);

// Makes this many sweeps. The first are divided between short runs from one, a few and many
// clusters, and the rest go on from the run that reached the highest density.
Status chain_burn_in(Run *run, Chain *chain, int sweeps);

// The same number of sweeps of a blocked chain, from these labels unless they are NULL. Some may be
// unused.
Status chain_burn_in_from(Run *run, Chain *chain, const int32_t *labels, int sweeps);

void chain_record_labels(const Chain *chain, uint16_t *labels);

// Proposes to split a random cluster, or to merge two (Dahl 2003). O(n p^2).
Status chain_split_or_merge(Run *run, Chain *chain);

// For a blocked chain with dense covariances: proposes to give a few rows in a cluster's tail their
// own Gaussian cluster, or to take such a cluster into another. O(n p^2).
Status chain_shed_or_absorb(Run *run, Chain *chain);

// Makes `count` clusters afresh from the labels. O(n p^2 + k p^3).
Status chain_rebuild(Run *run, Chain *chain, int count);

// Puts the chain in a state that it has been in. O(n + k p^2 + p^3).
Status chain_restore(Run *run, Chain *chain, const Clusters *clusters, const int32_t *labels);

// These keep the labels in step with the clusters. The one that is removed has no rows left.
Status chain_append(Run *run, Chain *chain, const Cluster *cluster);
Status chain_open(Run *run, Chain *chain); // appends an empty Gaussian cluster
void chain_remove(Chain *chain, int cluster);
void chain_remove_empty(Chain *chain);
void chain_relabel(Chain *chain, int from, int to);
