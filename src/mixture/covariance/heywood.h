// Steps for a factor model's noise where its maximum is at or near 0: a Heywood case.
//
// A column's noise fraction is the part of its conditional variance that is noise. EM's step is
// Newton's times that fraction squared, so it crawls as the noise tends to 0.
#pragma once

#include "mixture/covariance/structure.h"

// Lengthens the steps in log noise that lead from a point to the coordinates `to`.
void heywood_stretch(const Workspace *space, const CovariancePoint *from, Ellipsoids *to);

// Ends those steps, perhaps extrapolated since, where the arithmetic would fail.
void heywood_bound(const Workspace *space, const CovariancePoint *from, Ellipsoids *to);
