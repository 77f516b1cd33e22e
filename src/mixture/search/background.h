// Starts for a mixture with a background. Rows that belong to no group would drag a start's groups
// toward themselves, so the most isolated rows begin in the background.
#pragma once

#include "mixture/search/views.h"

// The sample with its wild numbers drawn in, so that they do not decide what a view shows. Test
// arena->failed afterwards.
Problem background_tame(Arena *arena, const Problem *sample);

// For each row, the fraction of the weight that is in more isolated rows. A known row gets 1.
// O(rows x columns).
Status background_rank_rows(Run *run, const Rows *rows, const View *view, Stream stream,
                            double *ranks);

// The rank below which a row begins in the background, in a pool's start of this index.
double background_fraction(int start);

// The background is labelled `groups`, and moves up by one. The new group `groups` gets those of
// its rows that are nearest to a crowded one; false if it has none. `work` holds 2 numbers a row.
bool background_recruit(const View *view, int groups, Stream *stream, int32_t *labels,
                        double *work);
