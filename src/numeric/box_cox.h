// The power transformation of Box and Cox (1964), made to map the whole line onto itself.
//
//   y = pivot + (pivot - origin) (u^power - 1) / power, with u = (x - origin) / (pivot - origin)
//
// It keeps the pivot in place, with slope 1, and power 1 is the identity. Outside its range it goes
// on straight, at a slope of at least 1, so that a value far from the range stays far.
#pragma once

typedef struct {
  double power;
  double origin, pivot;
  double lower, upper; // the range, which holds the pivot and not the origin
} Curve;

static inline double curve_reach(const Curve *curve) {
  return curve->pivot - curve->origin;
}

double curve_apply(const Curve *curve, double x);
double curve_log_slope(const Curve *curve, double x);
double curve_invert(const Curve *curve, double y);
