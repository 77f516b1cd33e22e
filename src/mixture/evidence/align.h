// A likelihood cannot tell the order of the groups, nor a rotation of their factors. These
// functions settle both for a refit, by the fit that it repeats.
#pragma once

#include "mixture/evidence/origin.h"

// Reorders the groups from `first` on, so that each shares the most rows with its counterpart.
// Both posteriors are of the rows, and the refit's is reordered with it. O(rows x groups^2).
Status align_groups(Run *run, const Rows *rows, const double *wanted, int first, double *posterior,
                    Mixture *refit);

// Turns each group's loadings as near as they go to those of the fit: orthogonal Procrustes.
Status align_loadings(Run *run, const Mixture *fit, Mixture *refit);
