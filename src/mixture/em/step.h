// The moves that EM is made of, for any terms: place an iterate, evaluate it, and step from it.
#pragma once

#include "mixture/em/pass.h"

// A place on EM's path.
typedef struct {
  Point point;
  double *coordinates; // of all terms, laid out as the mixture's values
  double objective;    // the log-likelihood plus the log prior
} Iterate;

typedef struct {
  Model model;
  Form form;
  Estimator estimators[MOST_TERMS];
  Pass pass;
  int opening_steps;     // the most that any term needs
  bool has_second_cycle; // in any term
  bool has_ventures;     // likewise
  bool climbs_slowly;    // likewise
} Stepper;

// Sets up a stepper and two iterates, none of which may move afterwards. Test arena->failed.
void stepper_init(Stepper *stepper, Iterate iterates[2], const Run *run, Arena *arena,
                  const Problem *problem, const Model *model);

// Writes the typical size of each coordinate.
void step_find_units(const Stepper *stepper, double *units);

// Sets the coordinates nearest to a warm start, which may be NULL.
void step_start(const Stepper *stepper, const Mixture *warm_start, Stream *stream, Iterate *to);

// The M-step: sets the coordinates that follow an evaluated iterate.
void step_from(const Stepper *stepper, const Iterate *from, Step step, Iterate *to);

// Makes a prepared mixture of the iterate's coordinates. `previous` may be NULL.
FitStatus step_realize(const Stepper *stepper, const Iterate *previous, StepKind kind,
                       Iterate *iterate);

// The E-step: fills the iterate's statistics and objective, for a step of the given cycle.
Status step_evaluate(Run *run, const Stepper *stepper, Memberships held, Cycle next,
                     Iterate *iterate);

// The first flaw that any term finds. See the hooks of these names in density.h.
FitStatus step_check_path(const Stepper *stepper, const Iterate *iterate);
FitStatus step_check_maximum(const Stepper *stepper, const Iterate *iterate);
bool step_restrain(const Stepper *stepper, const Iterate *iterate, FitStatus flaw);
void step_release(const Stepper *stepper);
