// Fits a Gaussian factor model to known classes, from their scatters alone. The weights and means
// have closed forms, so only the covariances climb.
#pragma once

#include "mixture/em/em.h"
#include "mixture/known/classes.h"

typedef struct Climb Climb;

// A workspace for any number of runs of a model for which the classes are prepared. Test
// arena->failed afterwards.
Climb *climb_new(Arena *arena, const Classes *classes, const Model *model, int max_iterations);

// As em_fit, with acceleration and no observer. Without a warm start it begins at the principal
// axes. `rival` is the optimum at the bar, or NULL: a run that comes near it is given up.
Status climb_run(Run *run, Climb *climb, const Start *start, const Mixture *rival,
                 const EmOptions *options, Outcome *outcome);

// Writes where the last run ended, and its objective after each iteration.
void climb_report(const Climb *climb, const Outcome *outcome, Mixture *mixture, double *trace);
