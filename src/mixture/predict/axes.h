// Loadings are determined only up to a rotation; this picks the one that is reported.
#pragma once

#include "base/run.h"
#include "mixture/model/mixture.h"

// Turns each component's loadings to their principal axes: orthogonal, the longest first, and each
// with its largest entry positive. No covariance changes. O(groups x columns x rank^2).
Status mixture_turn_to_axes(Run *run, Mixture *mixture);
