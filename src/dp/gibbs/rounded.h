// A coarsely rounded cell says only that its value lies within half a step. A chain holds a draw of
// that value, as it does of a missing cell.
#pragma once

#include "dp/gibbs/chain.h"

typedef struct Rounded {
  const Dataset *given;
  const double *widths; // of the steps in standardized units, or 0
  double **draws;       // of each rounded column, in its own units; NULL if it has two values
  Dataset drawn;        // the given columns, with those in their places
} Rounded;

// The draws start at the values of `start`, whose first columns are those of `given`. Test
// arena->failed afterwards.
Rounded *rounded_new(Arena *arena, const Dataset *given, const double *widths,
                     const Dataset *start);

// Draws the clusters' parameters, and then each rounded cell given the rest of its row. Leaves the
// clusters fresh. O(n p^2 + k p^3).
Status rounded_draw(Run *run, Chain *chain);
