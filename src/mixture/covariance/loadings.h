// Changes to a factor model's loadings that EM does not make.
#pragma once

#include "base/run.h"
#include "mixture/model/mixture.h"
#include "numeric/stream.h"

// Loadings are determined only up to a rotation. This turns them to the one that is reported, their
// principal axes: orthogonal, the longest first, and each with its largest entry positive. No
// covariance changes. O(groups x columns x rank^2).
Status loadings_turn_to_axes(Run *run, Mixture *mixture);

// Writes the mixture to `values`, with one set of random loadings for groups first .. end - 1. They
// explain half of each column's variance.
Mixture loadings_redraw(const Mixture *from, int first, int end, Stream *stream, double *values);
