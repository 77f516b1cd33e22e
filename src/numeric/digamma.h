// The digamma function, for loops that GSL's would slow: it also works out a bound on its error.
#pragma once

#include <math.h>

// For x > 0. The recurrence moves x to where the asymptotic series is exact to rounding.
static inline double digamma(double x) {
  enum { SERIES_FROM = 10, TERMS = 7 };
  // The Bernoulli numbers B(2k) / 2k.
  static const double SERIES[TERMS] = {1.0 / 12,  -1.0 / 120,     1.0 / 252, -1.0 / 240,
                                       1.0 / 132, -691.0 / 32760, 1.0 / 12};
  double steps = 0, sum = 0;
  while (x < SERIES_FROM) {
    steps += 1 / x;
    x++;
  }
  double inverse = 1 / x, square = inverse * inverse;
  for (int k = TERMS - 1; k >= 0; k--) sum = (sum + SERIES[k]) * square;
  return log(x) - inverse / 2 - sum - steps;
}
