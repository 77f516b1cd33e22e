// Principal components of the rows, as the analysis sees them: centred by the data's `center`.
#pragma once

#include "data/dataset.h"

typedef struct {
  int count;
  double *axes;      // count x columns, orthonormal
  double *variances; // along them, falling
  double total;      // the sum of all columns' variances
} PrincipalAxes;

// Finds up to principal->count axes, and lowers that to the number that the rows span. A missing
// cell stands at the centre. `weights` may be NULL. With m the less of rows and columns, it takes
// O(rows x columns x m); evenly spaced rows stand in for all where that keeps m within 500.
Status principal_find(Run *run, const Dataset *data, const double *weights,
                      PrincipalAxes *principal);

// Writes out[axis][row], and in out[count] each row's distance from the axes' span. No cell may be
// missing. O(rows x columns x count).
Status principal_project(Run *run, const Dataset *data, const double *axes, int count,
                         double *const *out);
