// A weighted draw from many rows that stands for them all.
//
// An even draw of a few thousand misses a rare group. So each row also has a chance that grows with
// its distance from a few rows picked at random. Weights undo the unequal chances.
#pragma once

#include "data/rows.h"
#include "numeric/stream.h"

// A drawn row is its weight, its known label or -1, its standardized cells and its covariates.
enum { DRAWN_WEIGHT, DRAWN_LABEL, DRAWN_CELLS };

typedef struct {
  double *values;
  size_t count, width;
} Drawn;

// Draws about `size` rows, and some of each known class, whose weights sum to about `size`. Of no
// more rows than that it takes all, with their own weights. A row without weight or cell is never
// drawn. Every rank gets the whole draw. O(rows x columns).
Status coreset_draw(Run *run, Arena *arena, const Rows *rows, size_t size, Stream stream,
                    Drawn *drawn);

// Draws each row with its weight times its own chance, and weights that undo that.
Status coreset_draw_by(Run *run, Arena *arena, const Rows *rows, double *chances, Stream stream,
                       Drawn *drawn);
