// A covariance structure: the part of the M-step that differs between model families.
#pragma once

#include "data/problem.h"
#include "mixture/em/pass.h"
#include "numeric/stream.h"

// A place on EM's path.
typedef struct {
  // The parameters in a form that can be extrapolated: log degrees of freedom, and spreads of the
  // structure's choosing. Any affine combination of coordinates keeps the model's constraints.
  Mixture coordinates;
  double *memory; // where the structure's inner iterations resume
  Mixture mixture;
  Components components;
  Statistics statistics; // once centred: `sums` is each mean's step, `moments` is per row
} Point;

typedef enum {
  STEP_TEXTBOOK, // the M-step as published, with inner iterations run to convergence
  STEP_SAFE,     // quicker, and like it never lowers the likelihood
  STEP_FIRST,    // safe, toward a simpler structure whose optimum owes nothing to the start
  STEP_BOLD,     // has the same fixed points and goes further, but may overshoot
} Step;

typedef struct {
  const Problem *problem;
  Model model;
  double *work;
} Workspace;

typedef struct {
  size_t (*memory_size)(const Model *model, int columns);
  size_t (*work_size)(const Model *model, int columns);

  // Sets the spread coordinates from a mixture of any form with as many groups.
  void (*adopt)(const Workspace *space, const Mixture *donor, Stream *stream, Mixture *to);
  // Sets the spread coordinates that a step from a point reaches.
  void (*update)(const Workspace *space, const Point *from, Step step, Mixture *to);
  // Sets point->mixture's spreads from its coordinates; `previous` is NULL on the first call.
  void (*realize)(const Workspace *space, const Point *previous, Step step, Point *point);
  // The typical size of each coordinate of a spread.
  void (*units)(const Problem *problem, Form form, double *units);

  // The most passes at fixed memberships that it takes to learn the spreads from nothing.
  int warm_up;
  // Whether the textbook step is AECM, with an E-step of its own before the spreads.
  bool has_second_cycle;
} Structure;

extern const Structure eigen_structure, factor_structure;
