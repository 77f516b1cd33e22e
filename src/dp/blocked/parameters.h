// The parameters of a chain's clusters, as a finite mixture that the engine can evaluate.
#pragma once

#include "dp/blocked/blocked.h"

// The plain numbers' term follows the weights.
enum { NUMBERS_TERM = 1 };

Form parameters_form(Model model, int groups);

// Test arena->failed afterwards.
Mixture parameters_new(Arena *arena, Model model, int groups);

// Draws each cluster's parameters given its completed rows, or without a stream takes their means.
// Every weight is 1. Returns the log-likelihood of those rows at a draw. O(k p^3).
double parameters_draw(const Clusters *clusters, Stream *stream, Mixture *mixture);

// One cluster's numbers: a padded precision, and the rest as a mixture holds them.
typedef struct {
  double *mean, *covariance, *precision;
} Ellipsoid;

// Draws them. Test arena->failed afterwards. O(p^3).
Ellipsoid parameters_draw_ellipsoid(Arena *arena, const Prior *prior, const Cluster *cluster,
                                    Stream *stream);

// Makes the last component stand for all the clusters that have no row yet.
void parameters_add_unopened(const Clusters *clusters, Mixture *mixture);

// Draws a Gaussian vector of mean 0. It spoils the covariance, which is stored by rows.
void parameters_draw_normal(int order, double *covariance, Stream *stream, double *vector);
