// Ward's agglomeration, as a source of starts.
#pragma once

#include "mixture/search/views.h"

// At most this many evenly spaced rows take part, so that its quadratic cost stays small.
enum { WARD_ROWS = 400 };

typedef struct {
  int from, into; // leaves
  double cost;
} Merge;

typedef struct {
  int leaves;
  Merge merges[WARD_ROWS]; // by rising cost
} Tree;

// By nearest-neighbour chains (Murtagh 1983). O(leaves^2 x columns).
Status ward_grow(Run *run, const View *view, Tree *tree);

// Labels the view's rows by the last `groups` clusters, and those that took no part -1.
void ward_cut(const Tree *tree, const View *view, int groups, int32_t *labels);
