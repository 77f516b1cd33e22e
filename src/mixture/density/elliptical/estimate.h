// The M-step that Gaussian and t densities share: the means, and the covariances through a
// structure. But for the last two, these serve as a Density's hooks.
#pragma once

#include "mixture/covariance/structure.h"
#include "mixture/density/density.h"

// An Estimator's state.
typedef struct {
  const Structure *structure;
  Workspace space;
  int *lenders;     // for each group, the one whose covariance it has: mostly itself
  double *least_df; // for each group of a t density
  const ConjugatePrior *prior;
  // What the groups count for in a shared covariance, where that is not their weight: as rows, and
  // as fractions. Otherwise both are NULL.
  Tally *evidence;
  double *covariance_weights;
} EllipticalState;

double elliptical_count_parameters(const Term *term, const Model *model);
void elliptical_open(Arena *arena, const Term *term, Estimator *estimator);
void elliptical_start(const Estimator *estimator, const Mixture *warm_start, Stream *stream,
                      TermPoint *to);
void elliptical_update(const Estimator *estimator, const TermPoint *from, Step step, TermPoint *to);
FitStatus elliptical_realize(const Estimator *estimator, const TermPoint *previous, StepKind kind,
                             TermPoint *point);
void elliptical_find_units(const Estimator *estimator, const Term *term, double *units);

// Turns a group's sums, whose weights add up to `mass`, into a CovariancePoint's scatters.
void elliptical_center(const Estimator *estimator, TermPoint *point, int group, double mass,
                       Cycle next);

// Then gives the groups that have one covariance their pooled scatter.
void elliptical_pool_scatters(const Estimator *estimator, TermPoint *point);
