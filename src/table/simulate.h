// Data with known groups, for trying methods out.
#pragma once

#include "base/run.h"
#include "numeric/stream.h"

typedef struct {
  size_t rows;
  int columns, groups;
  double *const *values; // values[column][row]
  int32_t *labels;       // from 0
} Simulation;

// Draws each column's centre from U(-10, 15) and its groups' means from N(centre, 5^2). Each row
// picks a group uniformly and adds N(0, 1) noise. O((rows + groups) x columns).
Status simulate_groups(Run *run, const Stream *stream, const Simulation *simulation);
