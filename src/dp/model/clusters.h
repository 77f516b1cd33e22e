// The clusters of a partition, and what their prior learns from them. Costs are for p columns and
// dense covariances.
#pragma once

#include "dp/model/cluster.h"

// What rows have beside their plain numbers. Without scales they have nothing.
typedef struct {
  const double *scales;       // a row's covariance is its cluster's divided by this
  const double *const *codes; // the columns of categories
  const double *weights;      // the rows that each counts for, or NULL
  const double *scores;       // on the factors, row after row
} Marks;

// A partition's clusters, followed by an empty one that stands for the next to open.
typedef struct {
  Prior prior;
  Marks marks;
  Arena *arena;
  int count, capacity;
  Cluster *each;
} Clusters;

// No clusters, under a copy of the prior. Test arena->failed afterwards.
Clusters clusters_new(Arena *arena, const Prior *prior);

// Makes room for `count` clusters and the empty one. False if there is no memory.
bool clusters_reserve(Clusters *clusters, int count);
bool clusters_copy(Clusters *to, const Clusters *from);

// Appends a copy of `cluster`, which may be the empty one. False if there is no memory.
bool clusters_append(Clusters *clusters, const Cluster *cluster);

// The last cluster takes the place of the one that goes.
void clusters_remove(Clusters *clusters, int index);

// Adds one of the data's rows, with its marks, to any cluster's moments. O(p^2).
void clusters_add_row(const Clusters *clusters, const Dataset *data, size_t row, Cluster *cluster);

// Makes `count` fresh clusters from labelled rows. False if there is no memory. O(rows p^2).
bool clusters_from_labels(Clusters *clusters, const Dataset *data, const int32_t *labels,
                          int count);

void clusters_refresh(Clusters *clusters);

// Counts each row `factor` times, though a cluster keeps a size of 1 or more. Leaves them fresh,
// under a prior that is no longer tabulated.
void clusters_grow(Clusters *clusters, double factor);

// Draws what the prior learns from its conditional law, or without a stream takes an EM step toward
// its mode. Leaves the clusters fresh. O(count p^3).
void clusters_learn(Clusters *clusters, double rows, Stream *stream);

// The log density of the standardized rows, their partition and what the prior learns.
double clusters_log_density(const Clusters *clusters, double rows);

// What turns that density at the best scale into one with the scale integrated out, by Laplace's
// method and but for a constant. Without it, more clusters gain by pinning the scale down.
double clusters_log_scale_volume(const Clusters *clusters);
