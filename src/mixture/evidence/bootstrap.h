// Refits a mixture to many replicates of its rows, and keeps some numbers of each refit.
#pragma once

#include "mixture/em/em.h"
#include "mixture/evidence/replicate.h"

// A fit of a replicate, in the origin's columns and units, with its groups aligned.
typedef struct {
  const Origin *origin;
  const Mixture *mixture;
  const double *posterior; // of the origin's rows
  const double *weights;   // of those rows in the replicate; NULL if it has other rows
} Refit;

typedef struct {
  size_t count;
  Status (*take)(Run *run, const void *context, const Refit *refit, double *numbers);
  const void *context;
} Measure;

typedef struct {
  ReplicateKind kind;
  size_t replicates;
  Model model;
  Mixture fit;
  EmOptions em;
  Stream stream;
  Measure measure;
} BootstrapPlan;

typedef struct {
  double *of_fit;      // the measure of the fit itself
  size_t count, width; // of the replicates that have a proper fit, and of their numbers
  double **numbers;    // of each of those
  size_t failures[FIT_OUTRUN + 1];
} Replicates;

// Each replicate is a task with its own stream. The results live in `arena`.
Status bootstrap_run(Run *run, Arena *arena, const Origin *origin, const BootstrapPlan *plan,
                     Replicates *replicates);
