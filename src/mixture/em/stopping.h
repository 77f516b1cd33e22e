// When to stop climbing, judged from the objectives trace[0 .. last].
#pragma once

#include <stdbool.h>

// A change in this objective that rounding alone can cause.
double stopping_rounding(double objective);

// Whether the gain still to come is below the tolerance, by Aitken's estimate (Böhning and others
// 1994). It is taken over several iterations, because accelerated ones gain unevenly.
bool stopping_has_converged(const double *trace, int last, double tolerance);

// Whether the run is too far below the bar for its pace.
bool stopping_is_outrun(const double *trace, int last, double bar, bool climbs_slowly);
