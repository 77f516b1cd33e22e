// EM's steps for factor covariances, taken on the scatters of known classes.
#pragma once

#include "mixture/covariance/structure.h"
#include "mixture/known/scatter.h"
#include "mixture/model/status.h"

// A place on the path.
typedef struct {
  double *coordinates; // each group's log noise; then the loadings, once if they are shared
  Ellipsoids parameters;
  Precision *precisions;
  double *scores; // for each group: projector x the transpose of its root
  double objective;
} FactorPoint;

// A group is the classes that have one covariance.
typedef struct {
  Model model; // of the groups
  const Problem *problem;
  Scatter **scatters;
  double *weights;
  double constant;                // the part of the log-likelihood that no covariance changes
  size_t p, q, size, scores_size; // the last two of the coordinates, and of one group's scores
  double *work;
  // For each group, with r its rows and f their factors:
  double *seconds;          // E f f'
  double *targets, *fitted; // the residual variances, and the noise
  // And for the columns' regressions on shared loadings:
  double *residuals;           // of the normal equations
  double *pulls;               // its weight in each
  double *slopes, *curvatures; // along the step
} FactorSteps;

// Completes steps that have their first five fields. Test arena->failed afterwards.
void factor_steps_open(Arena *arena, FactorSteps *steps, FactorPoint points[2]);

// Sets the coordinates nearest to some groups' covariances, of any rank.
void factor_steps_start(const FactorSteps *steps, const Ellipsoids *from, Stream *stream,
                        FactorPoint *to);

// The M-step, safe or bold.
void factor_steps_update(const FactorSteps *steps, const FactorPoint *from, StepKind kind,
                         FactorPoint *to);

// Ends the steps from one point to another's coordinates where the arithmetic would fail.
void factor_steps_bound(const FactorSteps *steps, const FactorPoint *from, FactorPoint *to);

// The E-step: completes a point that has its coordinates. O(p q (q + rank)) for each group.
FitStatus factor_steps_evaluate(const FactorSteps *steps, FactorPoint *point);
