// How this folder reads a Dataset: single rows, and samples of them.
#pragma once

#include "kernels/reading.h"

// Copies a standardized row.
void rows_read(const Dataset *data, size_t row, double *values);

// A standardized copy of the given rows, of any rank. Test arena->failed afterwards.
Dataset rows_take(Arena *arena, const Dataset *data, const size_t *rows, size_t count);

// As rows_take, of one row from each of `most` equal stretches of the data, or of all the rows if
// they are fewer. They are the same on every call.
Dataset rows_sample(Arena *arena, const Dataset *data, size_t most);

// The largest of the rows' values, or with a `sign` of -1 the smallest. Copies the first
// standardized row, of any rank, that has it.
double rows_extreme(const Dataset *data, const double *values, double sign, double *row);
