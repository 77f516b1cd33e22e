// The moves that EM is made of, for any model: place a point, evaluate it, and step from it.
#pragma once

#include "mixture/em/status.h"

typedef struct {
  const Structure *structure;
  Workspace space;
  Pass pass;
  double *least_df; // for each group
} Stepper;

// Which parameters a step moves.
typedef enum { MOVE_CENTERS = 1, MOVE_TAILS = 2, MOVE_SPREADS = 4, MOVE_ALL = 7 } Moves;

// Test arena->failed after either.
Stepper stepper_new(const Run *run, Arena *arena, const Problem *problem, const Model *model);
Point point_new(Arena *arena, const Stepper *stepper);

// Sets the coordinates nearest to a mixture with as many groups; NULL stands for one whose
// components all have the data's mean and variances.
void step_adopt(const Stepper *stepper, const Mixture *donor, Stream *stream, Point *to);

// The M-step: sets the coordinates that follow an evaluated point.
void step_from(const Stepper *stepper, const Point *from, Step step, Moves moves, Point *to);

// Makes a mixture of the point's coordinates. `previous` may be NULL.
Verdict step_realize(const Stepper *stepper, const Point *previous, Step step, Point *point);

// The E-step: fills the point's statistics, for a step that moves the given parameters.
Status step_evaluate(Run *run, const Stepper *stepper, Memberships fixed, Moves moves,
                     Point *point);
