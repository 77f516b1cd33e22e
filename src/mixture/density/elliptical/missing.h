// Missing cells inside EM (Ghahramani and Jordan 1994).
//
// A row whose gaps hold their conditional means has the same squared distance under the whole
// covariance as its present cells have under theirs. So the kernels for complete rows serve, and a
// row with m gaps needs only one small system: the m x m block of the precision or, for a low-rank
// covariance, a rank x rank matrix. The components take turns to put their means in one tile.
#pragma once

#include "mixture/density/elliptical/distances.h"

void missing_init(Residuals *scratch, Arena *arena, const Term *term, const Batch *batch);

// Each of these three is elliptical_measure's, for a batch with gaps. The first readies the batch's
// tile, and the second returns it with a component's gaps filled. The third follows the distances
// of a low rank.
void missing_open(const Batch *batch, Residuals *scratch);
Tile missing_fill(const TermPoint *point, const Batch *batch, Residuals *scratch, int group);
void missing_complete_low_rank(const TermPoint *point, const Batch *batch, Residuals *scratch,
                               int group);

// The batch's rows as a component sees them, until the next call. Any batch will do.
Tile missing_completed_tile(const TermPoint *point, const Batch *batch, const Residuals *scratch,
                            int group);

// The same for the transposed tile, which scratch->transposed must hold.
const double *missing_completed_rows(const Batch *batch, const Residuals *scratch, int group);

// Adds the conditional covariances of the gaps, by weight, to the component's second moments.
void missing_add_covariance(const TermPoint *point, const Batch *batch, Residuals *scratch,
                            int group, double *moments);

// A component's conditional mean of one of a row's gaps.
double missing_mean(const TermPoint *point, const Batch *batch, const Residuals *scratch, int group,
                    int row, int gap);

// Writes the whole conditional covariance of a row that has gaps: of those, or for a low rank of
// the scores.
void missing_covariance(const Batch *batch, const Residuals *scratch, int group, int row,
                        double *covariance);
