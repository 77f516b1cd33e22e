// A matrix that is stored row by row, as columns.
#pragma once

#include "base/run.h"
#include <stddef.h>

// Fills `width` columns of `rows` numbers each, on all threads. O(rows x width).
Status transposition_run(Run *run, const double *cells, size_t rows, int width, double **columns);
