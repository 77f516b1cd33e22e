// A sample of the rows, on which moves are tried before they cost a pass over all of them.
#pragma once

#include "data/coreset.h"
#include "dp/variational/modal/ascent.h"

typedef struct {
  Scope scope; // its weights sum to those of the data
  Drawn drawn; // the same rows, one after another
  // Drawn from the memberships, as the likeliest clusters would lack their tails.
  int32_t *labels;
} Scout;

// Every rank gets the same scout, which lives in `arena`.
Status scout_draw(Run *run, Arena *arena, const Scope *whole, Stream stream, Scout *scout);

// Sets the labels, which live in `arena`.
Status scout_label(Run *run, Arena *arena, const Mixture *mixture, Stream *stream, Scout *scout);

// The rows of some clusters, which live in `arena`. There may be none.
Status scout_members(Run *run, Arena *arena, const Scout *scout, const int *clusters, int count,
                     Scope *members);
