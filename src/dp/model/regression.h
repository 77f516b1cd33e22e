// A cluster with factors. Given its rows' scores each column is a regression on them, and the
// loadings integrate out with the mean and the noise. A factor's loadings are N(0, noise x
// variance), and its strength picks that variance from a ladder. Costs are for p columns and q
// factors.
#pragma once

#include "dp/model/cluster.h"

enum { STRENGTHS = 10 }; // of which 0 turns a factor off

// A view of a cluster's numbers. Matrices have a row for each factor.
typedef struct {
  double *mean, *scatter; // of the scores
  double *products;       // of the scores with the columns, about their means
  // These follow from the moments.
  double *root;     // the Cholesky factor of the loadings' precision at a noise of 1
  double *whitened; // root' times the loadings' mean
} Regression;

size_t regression_size(const Prior *prior);
Regression regression_of(const Prior *prior, const Cluster *cluster);

double regression_loading_variance(const Prior *prior, int strength);
uint8_t regression_prior_strength(Stream *stream);

// Comes before cluster_add_row for the same row. O(p q).
void regression_add_row(const Prior *prior, Cluster *cluster, const double *row,
                        const double *scores, double weight);

// Works out what follows from the moments. O(p q^2).
void regression_refresh(const Prior *prior, Cluster *cluster);

// Takes from the noise's scale what the factors explain. O(p q).
void regression_reduce(const Prior *prior, const Cluster *cluster, double *scale);

// What the loadings and the strengths add to cluster_score, beyond that.
double regression_score(const Prior *prior, const Cluster *cluster);

// Draws the loadings given the noise, or without a stream takes their mean, which is 0 for a factor
// that is off. O(p q^2).
void regression_loadings(const Prior *prior, const Cluster *cluster, const double *noise,
                         Stream *stream, double *loadings);

// A Metropolis step for the strength of a random factor. It leaves the cluster fresh. O(p q^2).
void regression_draw_strengths(const Prior *prior, Cluster *cluster, Stream *stream);

// For a burn-in: standardizes the scores, turns them to the loadings' principal axes, and keeps the
// factors that pay. `loadings` is work space. O(p q^3).
void regression_prune(const Prior *prior, Cluster *cluster, double *loadings, double *eigen_work);
