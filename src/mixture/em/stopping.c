#include "mixture/em/stopping.h"

#include <math.h>

// Extrapolated steps gain unevenly, so gains are taken over several iterations.
enum { WINDOW = 3, RACE_WINDOW = 2 };

// A fast climb that turns into a crawl looks like fast convergence, so the last gain is taken to
// recur at least this often.
static const double LEAST_STEPS_LEFT = 20;

// A racing run is granted this many more windows at its present pace.
static const double PATIENCE = 5;

double stopping_rounding(double objective) {
  return 4e-15 * fabs(objective);
}

// docs/methods.md: Acceleration and stopping.
bool stopping_has_converged(const double *trace, int last, double tolerance) {
  if (tolerance == 0 || last < 2) return false;
  double negligible = fmax(1e-4 * tolerance, stopping_rounding(trace[last]));
  if (trace[last] - trace[last - 1] <= negligible && !(trace[last] - trace[last - 2] > tolerance))
    return true;
  if (last < 2 * WINDOW || LEAST_STEPS_LEFT * (trace[last] - trace[last - 1]) > tolerance)
    return false;
  double recent = trace[last] - trace[last - WINDOW];
  double earlier = trace[last - WINDOW] - trace[last - 2 * WINDOW];
  return recent < earlier && recent / (1 - recent / earlier) < tolerance;
}

// docs/methods.md: The search.
bool stopping_is_outrun(const double *trace, int last, double bar) {
  return last > RACE_WINDOW &&
         trace[last] + PATIENCE * (trace[last] - trace[last - RACE_WINDOW]) < bar;
}
