// What Gaussian and t components say of rows, and how they draw them.
#pragma once

#include "mixture/density/density.h"

// These two serve as a Density's hooks.
void elliptical_answer(const TermPoint *point, const Batch *batch, void *scratch,
                       const double *labels, const Answers *answers);
bool elliptical_prepare_draws(const Term *term, double *parameters);

// Draws a Gaussian row whose distance from the component's mean is then multiplied by `stretch`.
void elliptical_draw(const Term *term, const double *parameters, int group, double stretch,
                     Stream *stream, double *cells);
