#include "numeric/box_cox.h"

#include <math.h>

// (exp(power log_u) - 1) / power, and its limit at power 0.
static double box_cox(double power, double log_u) {
  return power == 0 ? log_u : expm1(power * log_u) / power;
}

static double within_range(const Curve *curve, double x) {
  return fmin(fmax(x, curve->lower), curve->upper);
}

static double log_ratio(const Curve *curve, double x) {
  return log((within_range(curve, x) - curve->origin) / curve_reach(curve));
}

static double log_slope_beyond(const Curve *curve, double end) {
  return fmax((curve->power - 1) * log_ratio(curve, end), 0);
}

double curve_log_slope(const Curve *curve, double x) {
  if (x != within_range(curve, x)) return log_slope_beyond(curve, x);
  return (curve->power - 1) * log_ratio(curve, x);
}

// docs/methods.md: Power transformations.
double curve_apply(const Curve *curve, double x) {
  double y = curve->pivot + curve_reach(curve) * box_cox(curve->power, log_ratio(curve, x));
  double excess = x - within_range(curve, x);
  return excess == 0 ? y : y + excess * exp(log_slope_beyond(curve, x));
}

static double invert_beyond(const Curve *curve, double end, double y) {
  return end + (y - curve_apply(curve, end)) * exp(-log_slope_beyond(curve, end));
}

double curve_invert(const Curve *curve, double y) {
  if (y <= curve_apply(curve, curve->lower)) return invert_beyond(curve, curve->lower, y);
  if (y >= curve_apply(curve, curve->upper)) return invert_beyond(curve, curve->upper, y);
  double rise = (y - curve->pivot) / curve_reach(curve);
  double log_u = curve->power == 0 ? rise : log1p(fmax(curve->power * rise, -1)) / curve->power;
  return within_range(curve, curve->origin + curve_reach(curve) * exp(log_u));
}
