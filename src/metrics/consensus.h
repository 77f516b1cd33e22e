// What weighted partitions of the same rows agree on.
#pragma once

#include "metrics/agreement.h"
#include "metrics/expected_loss.h"

// The expected loss under these voters. Test arena->failed afterwards. O(rows x voters).
Loss consensus_loss(Arena *arena, const Partition *voters, const double *weights, size_t count);

// A partition whose clusters are joined, a pair at a time, until one is left. Step s joins the
// cluster from[s] to to[s], and leaves the loss at values[s + 1]; values[0] is that of the start.
typedef struct {
  Partition start;
  int32_t *from, *to; // start.groups - 1 of each
  double *values;     // start.groups
} MergePath;

// Fills each path, whose steps join the pair that adds least to the loss.
// O(voters x (rows + groups^3)) for each.
Status consensus_merge(Run *run, const Loss *votes, MergePath *paths, size_t count);

// For each row, the voters' mean of this share: of the rows that the voter puts with it, those
// that are in its own group of the estimate. O(rows x voters).
Status consensus_support(Run *run, const Loss *votes, Partition estimate, double *support);
