// Looks through many rows for a clump that a mixture does not explain: a rare group, of which a
// sample holds too few rows to show it.
#pragma once

#include "data/rows.h"
#include "mixture/model/mixture.h"
#include "numeric/stream.h"

// A ball in the plain numbers, once they are standardized and multiplied by `whitener`.
typedef struct {
  bool is_found;
  int columns;
  double *center, *whitener; // the second is triangular
  double squared_radius;
} Clump;

// Draws rows with chances inverse to their density, so that they lie evenly if the mixture is
// right, and finds the ball that holds far more than its due. All ranks get the same one, which
// lives in `arena`. Costs one pass, and O(columns) for each of two million pairs.
Status clump_find(Run *run, Arena *arena, const Rows *rows, const Mixture *mixture, Stream stream,
                  Clump *clump);

// Turns the labels under a mixture of `groups` groups into those of one more, which is the rows in
// the clump whose class is not known. A background stays last. O(rows x columns^2) at most.
void clump_recruit(const Clump *clump, const Rows *rows, int groups, int32_t *labels);
