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

// Draws evenly in space: a row's chance is its weight times the level over its density, if that is
// below 1, and its drawn weight undoes that. A row whose log density is NaN is never drawn.
Status coreset_draw_evenly(Run *run, Arena *arena, const Rows *rows, const double *log_density,
                           double log_level, Stream stream, Drawn *drawn);
