#include "data/digits.h"

#include <math.h>

// Beyond this many digits the error of a double hides whether a value was rounded.
enum { MOST_DIGITS = 12 };
static const double DOUBLE_ERROR = 1e-15;

// The largest power of ten that is no larger than the value's size.
static double magnitude(double value) {
  return exp10(floor(log10(fabs(value))));
}

// The step of the value's last digit that is not 0, over its magnitude; 0 if there are too many.
static double last_digit(double value) {
  double leading = value / magnitude(value), scale = 1;
  for (int digits = 1; digits <= MOST_DIGITS; digits++) {
    double scaled = leading * scale;
    if (fabs(scaled - round(scaled)) <= DOUBLE_ERROR * fabs(scaled)) return 1 / scale;
    scale *= 10;
  }
  return 0;
}

Digits digits_find(const double *values, size_t count) {
  Digits digits = {.step = INFINITY, .relative_step = 1};
  for (size_t i = 0; i < count && digits.step > 0; i++) {
    if (values[i] == 0) continue;
    double relative_step = last_digit(values[i]);
    digits.relative_step = fmin(digits.relative_step, relative_step);
    digits.step = fmin(digits.step, relative_step * magnitude(values[i]));
  }
  return isfinite(digits.step) ? digits : (Digits){0};
}

double digits_error(Digits digits, double value) {
  if (value == 0 || digits.relative_step == 0) return digits.step / 2;
  return fmax(digits.step, digits.relative_step * magnitude(value)) / 2;
}
