#include "dp/variational/modal/sticks.h"

#include "mixture/density/table.h"
#include <gsl/gsl_sf_psi.h>

static double shape_of(const Sticks *sticks, double fraction) {
  return fraction * sticks->rows - sticks->discount;
}

static double expected_log_weight(const Sticks *sticks, double fraction, int clusters) {
  double total = sticks->rows - clusters * sticks->discount;
  return gsl_sf_psi(shape_of(sticks, fraction)) - gsl_sf_psi(total);
}

// docs/dirichlet-methods.md: Variational inference.
double sticks_log_ratio(const Sticks *sticks, const double *fractions, int clusters) {
  double sum = 0;
  for (int k = 0; k < clusters; k++) {
    double size = fractions[k] * sticks->rows;
    sum += process_log_table(sticks->discount, size) -
           size * expected_log_weight(sticks, fractions[k], clusters);
  }
  return sum;
}

static bool prepare(TermPoint *point, double *log_constants) {
  const Sticks *sticks = (const Sticks *)point->term.density;
  for (int k = 0; k < point->term.components; k++) {
    if (!(shape_of(sticks, point->parameters[k]) > 0)) return false;
    log_constants[k] += expected_log_weight(sticks, point->parameters[k], point->term.components);
  }
  return true;
}

static double log_prior(const Estimator *estimator, const TermPoint *point) {
  (void)estimator;
  const Sticks *sticks = (const Sticks *)point->term.density;
  return sticks_log_ratio(sticks, point->parameters, point->term.components);
}

// The fractions are updated as free weights are.
Sticks sticks_new(double discount, double rows) {
  Sticks sticks = {.density = *density_named("weights"), .discount = discount, .rows = rows};
  sticks.density.prepare = prepare;
  sticks.density.log_prior = log_prior;
  return sticks;
}
