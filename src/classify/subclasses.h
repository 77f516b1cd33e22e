// Parts each class into components by k-means.
#pragma once

#include "data/rows.h"
#include "numeric/stream.h"

typedef struct {
  int count;
  int32_t *class_of; // room for classes x parts. Component g < classes is the first of class g.
  int32_t *labels;   // each row's component, or -1 if it has no class or no weight
} Subclasses;

// A class gets `parts` components, or fewer if its rows are too few. rows->weights must be given.
// O(rows x columns x parts).
Status subclasses_find(Run *run, const Rows *rows, int parts, Stream stream, Subclasses *found);
