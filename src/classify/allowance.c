#include "classify/allowance.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

// docs/methods.md: The guard of a classifier.
double allow_for_few_samples(double tail, double samples) {
  if (!(tail > 0 && tail < 1)) return tail;
  double deviations = gsl_cdf_ugaussian_Qinv(tail) * sqrt((samples - 1) / (samples + 1));
  return gsl_cdf_tdist_Q(deviations, samples - 1);
}
