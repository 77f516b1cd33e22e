// DP-means (Kulis and Jordan 2012): the centres that lower the sum of distances plus lambda for
// each centre. With n rows, p columns and k centres, a sweep costs O(n p k).
#pragma once

#include "base/arena.h"
#include "data/dataset.h"
#include "numeric/stream.h"

typedef enum { METRIC_SQUARED, METRIC_EUCLIDEAN, METRIC_MANHATTAN } Metric;

typedef struct {
  double lambda;    // INFINITY opens no cluster
  double tolerance; // sweeps stop once one gains less than this
  int max_iterations, max_groups;
} MeansRules;

// What each cluster keeps in `totals`.
enum {
  TOTAL_MOVES, // the rows that came or went since its centre was placed
  TOTAL_SIZE,  // their weight
  TOTAL_SUMS,  // one for each column; with gaps, then the weight of each column's cells
};

typedef struct {
  const Dataset *data;
  const double *weights; // frequencies, or NULL
  bool has_gaps;         // some cells are missing
  Metric metric;
  Arena *arena;
  double *mean;     // of all the rows
  int median_steps; // the most steps that a geometric median takes in one sweep
  int count, capacity;
  double *centers, *totals; // one row for each cluster
  int32_t *labels;          // with room for a whole last tile
  double *distances, cost;  // from each row to its centre, and their weighted sum
  int iterations;
  bool converged;
} Means;

static inline double *means_center(const Means *means, int cluster) {
  return means->centers + (size_t)cluster * means->data->columns;
}

static inline size_t means_total_width(const Means *means) {
  return TOTAL_SUMS + (size_t)means->data->columns * (means->has_gaps ? 2 : 1);
}

static inline double *means_total(const Means *means, int cluster) {
  return means->totals + cluster * means_total_width(means);
}

// One cluster of all the rows. `means` arrives with its fields up to the arena, from which its
// memory comes. Every column must have a cell, and a row without any gets the weight 0. O(n p).
Status means_start(Run *run, Means *means);

// Sweeps over the rows in order until no label changes or a rule stops it. It fails if more than
// rules.max_groups clusters open. On distributed data it gives the same bits as on one rank.
Status means_converge(Run *run, Means *means, MeansRules rules);

// Goes on from a converged state by iterated local search, and keeps the best of `starts` searches.
// Each trial costs a few sweeps. The data must not be distributed.
Status means_search(Run *run, Means *means, MeansRules rules, int starts, const Stream *stream);

// Adds centres at random until there are `groups` or no distance is left, and then, if asked to,
// searches for the lowest cost with that many.
Status means_grow(Run *run, Means *means, int groups, bool then_improve, Stream *stream);

// Adds up to `rounds` centres, each at the row that is farthest from all before it, and gives the
// last of those distances that is above 0, or else 0. O(n p rounds).
Status means_farthest_first(Run *run, Means *means, int rounds, double *distance);

// Sets each row's label and distance to those of its nearest centre. It needs no totals. O(n p k).
Status means_predict(Run *run, Means *means);
