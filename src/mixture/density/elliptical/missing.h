// Missing cells inside EM (Ghahramani and Jordan 1994).
//
// A row whose gaps hold their conditional means has the same squared distance under the whole
// covariance as its present cells have under theirs. So the kernels for complete rows serve, and a
// pattern of m gaps needs only one small inverse: of the m x m block of the precision or, for a
// low-rank covariance, of a rank x rank matrix.
#pragma once

#include "mixture/density/elliptical/distances.h"

// Fills the component's completed tile, its conditionals and scratch->offsets.
void missing_complete(const TermPoint *point, const Batch *batch, Residuals *scratch, int group);

// Adds the conditional covariances of the gaps, by weight, to the component's second moments.
void missing_add_covariance(const TermPoint *point, const Batch *batch, Residuals *scratch,
                            int group, double *moments);
