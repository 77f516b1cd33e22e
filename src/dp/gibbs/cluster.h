// A cluster with its mean and covariance integrated out: the moments of its rows, and what follows
// from them under the prior. Costs are for p columns and a dense covariance.
#pragma once

#include "dp/prior.h"

typedef struct {
  double size; // a whole number, except in the variational method
  double *mean, *scatter;
  // These follow from the moments and the prior.
  Student student; // its weights include size - discount
  double log_det;  // of the posterior's scale
} Cluster;

// An empty cluster that still needs cluster_refresh. Test arena->failed afterwards.
Cluster cluster_new(Arena *arena, const Prior *prior);
void cluster_copy(const Prior *prior, Cluster *to, const Cluster *from);

// These change the moments alone, in O(p^2) for each row.
void cluster_clear(const Prior *prior, Cluster *cluster);
void cluster_add_row(const Prior *prior, Cluster *cluster, const double *row, double weight);
void cluster_add_tile(const Prior *prior, Cluster *cluster, Tile tile, const double *weights,
                      double size);
// Adds rows by their residuals r about `origin`: the sum of r, and of r r' as the kernels give it.
void cluster_add_sums(const Prior *prior, Cluster *cluster, double size, const double *origin,
                      const double *sums, const double *products);

// Works out what follows from the moments. O(p^3).
void cluster_refresh(const Prior *prior, Cluster *cluster);

// Makes `whole`, which may be `a`, the fresh union of two clusters. O(p^3).
void cluster_unite(const Prior *prior, const Cluster *a, const Cluster *b, Cluster *whole);

// Adds a row, or with a sign of -1 removes it, and keeps the cluster fresh. O(p^2).
void cluster_move_row(const Prior *prior, Cluster *cluster, const double *row, double sign);

// The scale matrix of the covariance's posterior.
void cluster_scale(const Prior *prior, const Cluster *cluster, double *scale);

// The log of the rows' marginal likelihood times the cluster's factor in the partition's prior.
double cluster_score(const Prior *prior, const Cluster *cluster);

// A partition's clusters, followed by an empty one that stands for the next to open.
typedef struct {
  Prior prior;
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
