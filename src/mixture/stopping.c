#include "mixture/stopping.h"

#include "mixture/tune.h"
#include <math.h>

#define WINDOW ((int)TUNE("WINDOW", 3))

double stopping_rounding(double loglik) {
  return 4e-15 * fabs(loglik);
}

bool stopping_has_converged(const double *trace, int last, double tolerance) {
  if (tolerance == 0 || last < 2) return false;
  double negligible = fmax(1e-4 * tolerance, stopping_rounding(trace[last]));
  if (trace[last] - trace[last - 1] <= negligible && !(trace[last] - trace[last - 2] > tolerance))
    return true;
  if (last < 2 * WINDOW) return false;
  double recent = trace[last] - trace[last - WINDOW];
  double earlier = trace[last - WINDOW] - trace[last - 2 * WINDOW];
  return recent < earlier && recent / (1 - recent / earlier) < tolerance;
}

bool stopping_is_outrun(const double *trace, int last, double bar) {
  int window = TUNE("RW", 2);
  return last > window &&
         trace[last] + TUNE("PATIENCE", 5) * (trace[last] - trace[last - window]) < bar;
}
