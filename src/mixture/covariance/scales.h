// Diagonal variances under volume and shape constraints: eigenvalues, or a factor model's noise.
#pragma once

#include "mixture/model/model.h"

// The likelihood is quadratic in the volumes, so a relative change below this gains nothing.
static const double SETTLED_VOLUMES = 1e-9;

// Lowers the sum over groups of weight x (log fitted + target / fitted), both groups x p. The
// minimum is closed-form (Celeux and Govaert 1995), except for free volumes with one shape: there
// it takes up to `rounds` steps on from the volumes in `fitted`. `work` holds p + groups numbers.
void scales_fit(const Model *model, int p, const double *weights, const double *targets, int rounds,
                double *fitted, double *work);
