// A cluster with its mean and covariance integrated out: the moments of its rows, and what follows
// from them under the prior. Costs are for p columns and a dense covariance.
#pragma once

#include "dp/model/prior.h"

typedef struct {
  double size; // a whole number, except in the variational method
  double *mean, *scatter;
  double excess;      // what the rows' weights in those two add up to beyond the size
  double *counts;     // of each level of the categories
  int tail;           // an index of TAIL_DF
  double *regression; // its moments and what follows, if the prior has factors
  uint8_t strengths[MOST_FACTORS];
  // These follow from the moments and the prior.
  Student student; // its weights include size - discount
  double log_det;  // of the posterior's scale
} Cluster;

static inline double cluster_mass(const Cluster *cluster) {
  return cluster->size + cluster->excess;
}

// After rows were added by their weights: sets the number of rows, and keeps the mass.
static inline void cluster_recount(Cluster *cluster, double size) {
  cluster->excess += cluster->size - size;
  cluster->size = size;
}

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

// What divides that scale to give the covariance's mean, or where it has none the inverse of the
// mean precision.
static inline double cluster_divisor(const Prior *prior, const Cluster *cluster) {
  double df = prior->df + cluster->size;
  return df > prior->order + 1 ? df - prior->order - 1 : df;
}

// The log of the rows' marginal likelihood times the cluster's factor in the partition's prior.
double cluster_score(const Prior *prior, const Cluster *cluster);
