// The rows that a search works on: all of them, or a weighted draw from many.
//
// They are standardized, sorted and merged, and their plain number columns are sorted too, so that
// a search cannot tell in which order the data came, nor a row of weight 3 from three rows.
#pragma once

#include "data/coreset.h"

typedef struct {
  Rows rows;
  const int *column_order; // column j of the sample is this column of the data
  bool is_all;
} Sample;

// Draws about `size` rows, and some of each known class. O((rows + size log size) x columns).
Status sample_draw(Run *run, Arena *arena, const Rows *rows, size_t size, Stream stream,
                   Sample *sample);

// The same, with the columns left in their order.
Status sample_draw_rows(Run *run, Arena *arena, const Rows *rows, size_t size, Stream stream,
                        Rows *drawn_rows);

// Copies drawn rows into `rows`, which arrives with only what its columns are: the other columns,
// their levels, the covariates and the known classes.
Status sample_store(Run *run, Arena *arena, const Drawn *drawn, Rows *rows);
