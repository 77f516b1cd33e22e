#include "mixture/em/stopping.h"

#include <math.h>

// Extrapolated steps gain unevenly, so gains are taken over several iterations.
enum { WINDOW = 3, RACE_WINDOW = 2 };

// A fast climb that turns into a crawl looks like fast convergence, so the last gain is taken to
// recur at least this often.
static const double LEAST_STEPS_LEFT = 20;

// A racing run is granted this many more windows at its present pace; more if it climbs slowly.
static const double PATIENCE = 5, LONG_PATIENCE = 30;

// The relative error of a sum over the rows: some twenty units in the last place.
static const double ROUNDING = 4e-15;

// A gain of this fraction of the tolerance is too small to give a rate of convergence.
static const double NEGLIGIBLE_FRACTION = 1e-4;

double stopping_rounding(double objective) {
  return ROUNDING * fabs(objective);
}

static double gain_over(const double *trace, int last, int iterations) {
  return trace[last] - trace[last - iterations];
}

static bool has_stalled(const double *trace, int last, double tolerance) {
  double negligible = fmax(NEGLIGIBLE_FRACTION * tolerance, stopping_rounding(trace[last]));
  return gain_over(trace, last, 1) <= negligible && !(gain_over(trace, last, 2) > tolerance);
}

// docs/methods.md: Acceleration and stopping.
bool stopping_has_converged(const double *trace, int last, double tolerance) {
  if (tolerance == 0 || last < 2) return false;
  if (has_stalled(trace, last, tolerance)) return true;
  if (last < 2 * WINDOW || LEAST_STEPS_LEFT * gain_over(trace, last, 1) > tolerance) return false;
  double recent = gain_over(trace, last, WINDOW);
  double earlier = gain_over(trace, last - WINDOW, WINDOW);
  return recent < earlier && recent / (1 - recent / earlier) < tolerance;
}

// docs/methods.md: The search.
bool stopping_is_outrun(const double *trace, int last, double bar, bool climbs_slowly) {
  double patience = climbs_slowly ? LONG_PATIENCE : PATIENCE;
  return last > RACE_WINDOW && trace[last] + patience * gain_over(trace, last, RACE_WINDOW) < bar;
}
