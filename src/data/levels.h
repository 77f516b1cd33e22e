// The distinct values of a column, and codes in their place.
#pragma once

#include "parallel/shard.h"

enum { MOST_LEVELS = 1000 };

typedef struct {
  size_t count;                   // most + 1 if there are more than were asked for
  double values[MOST_LEVELS + 1]; // rising
} Levels;

// Those of the cells that are present, on all ranks. It stops once there are more than `most`.
void levels_find(const double *cells, size_t rows, Shard shard, size_t most, Levels *levels);

// Writes codes[k] for a cell that is level k, and NaN for a missing one. Any other cell becomes
// *otherwise, or stays if that is NULL. Returns how many others there are. O(rows).
size_t levels_encode(const Levels *levels, const double *codes, const double *otherwise,
                     const double *cells, size_t rows, double *encoded);
