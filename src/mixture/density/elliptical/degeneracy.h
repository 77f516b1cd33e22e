// When Gaussian or t components cannot be estimated, or have found a spurious maximum. The checks
// serve as a Density's hooks.
#pragma once

#include "mixture/covariance/precision.h"
#include "mixture/density/density.h"

// A component is thin where its conditional variance is this many times below the pooled one.
static const double THIN = 100;

FitStatus elliptical_check_model(const Problem *problem, Model *model);
FitStatus elliptical_check_parameters(const Estimator *estimator, const TermPoint *point);
FitStatus elliptical_check_maximum(const Estimator *estimator, const TermPoint *point);

// What the last two come to for a fit without a term's point, to rows whose classes are all known.
FitStatus elliptical_check_precisions(const Term *term, const Precision *all, const Ties *ties);
FitStatus elliptical_check_classes(const Problem *problem, const Model *model);

// Writes for each group the one whose covariance it has: that of the largest known class for the
// model's borrowers, which are the smallest, and otherwise its own.
void elliptical_find_lenders(const Problem *problem, const Model *model, int *lenders);
