// A covariance structure: the part of the M-step that differs between model families.
#pragma once

#include "data/problem.h"
#include "mixture/covariance/precision.h"
#include "mixture/model/step.h"
#include "numeric/stream.h"

// What a structure sees of a place on EM's path.
typedef struct {
  Ellipsoids parameters;
  Ellipsoids coordinates; // with covariances of the structure's choosing
  // For each group, over one of its rows r about its new mean: E r r', or else E r^2 and then
  // E projector r r'. The means are the steps to the new ones.
  Ellipsoids scatters;
  const Tally *tallies;
  const Precision *precisions;
  double *memory; // where the structure's inner iterations resume
} CovariancePoint;

typedef struct {
  const Problem *problem;
  const Model *model;
  double *work;
  Ellipsoids held; // NaN where a parameter is free; all zero if none is held
} Workspace;

typedef struct {
  size_t (*memory_size)(const Model *model, int columns);
  size_t (*work_size)(const Model *model, int columns);

  // Sets the covariance coordinates from covariances of any form.
  void (*start)(const Workspace *space, const Ellipsoids *from, Stream *stream, Ellipsoids *to);
  // Sets the covariance coordinates that a step from a point reaches.
  void (*update)(const Workspace *space, const CovariancePoint *from, StepKind kind,
                 Ellipsoids *to);
  // Sets the point's covariances from its coordinates; `previous` is NULL on the first call.
  void (*realize)(const Workspace *space, const CovariancePoint *previous, StepKind kind,
                  CovariancePoint *point);
  // The typical size of each coordinate of one group's covariance.
  void (*find_units)(const Workspace *space, int columns, double *units);

  // As an Estimator's.
  int opening_steps;
  bool has_second_cycle;
} Structure;

extern const Structure eigen_structure, factor_structure;
