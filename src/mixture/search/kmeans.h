// k-means, as a source of starts.
#pragma once

#include "mixture/search/views.h"

typedef struct {
  const View *view;
  int groups;
  double *centers, *masses;
  double *distances, *trial, *chances;
  int32_t *labels, *previous;
} KMeans;

// Test arena->failed afterwards.
KMeans kmeans_new(Arena *arena, const View *view, int groups);

// Sets the centres to the means of the rows by kmeans->labels, where -1 is no group.
void kmeans_average(KMeans *kmeans);

// Chooses centres first .. groups - 1 by k-means++ (Arthur and Vassilvitskii 2007), each the best
// of `trials` draws.
void kmeans_seed(KMeans *kmeans, int first, int trials, Stream *stream);

// Labels the rows after at most this many of Lloyd's steps, and returns the cost. Rows with a label
// in `known`, which may be NULL, keep it.
double kmeans_settle(KMeans *kmeans, const int32_t *known, int steps);
