// The exponential and the logarithm of a pass's inner loops. Their arguments have a known range, so
// they need no special cases, and inline they take half the time of a library's. Each is right to
// a few units in the last place.
#pragma once

#include "kernels/vector.h"
#include <math.h>

typedef uint64_t Bits __attribute__((vector_size(sizeof(Vector))));

enum { MANTISSA_BITS = 52, EXPONENT_BIAS = 1023 };

// Added to this, a number is rounded to a whole one, which the sum's last bits then hold.
static const double ROUNDER = 0x1.8p52;

// ln 2 in two parts, of which the first leaves room to be multiplied by an exponent.
static const double LN2_HEAD = 0x1.62e42fee00000p-1, LN2_TAIL = 0x1.a39ef35793c76p-33;

// Of an even degree. The even and the odd terms go apart, so that neither waits for the other.
INLINE Vector polynomial(int degree, const double *coefficients, Vector x) {
  Vector square = x * x;
  Vector even = splat(coefficients[degree]), odd = splat(coefficients[degree - 1]);
  for_unrolled (int k = degree - 2; k >= 0; k -= 2) {
    even = even * square + coefficients[k];
    if (k > 0) odd = odd * square + coefficients[k - 1];
  }
  return even + odd * x;
}

// (exp(t) - 1 - t) / t^2, to the last digits for |t| up to ln 2 / 2.
INLINE Vector exp_remainder(Vector t) {
  static const double INVERSE_FACTORIALS[] = {
      1.0 / 2,     1.0 / 6,      1.0 / 24,      1.0 / 120,      1.0 / 720,      1.0 / 5040,
      1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600};
  return polynomial(sizeof INVERSE_FACTORIALS / sizeof(double) - 1, INVERSE_FACTORIALS, t);
}

// x 2^n, where `rounded` is n + ROUNDER.
INLINE Vector times_power_of_two(Vector x, Vector rounded) {
  return (Vector)((Bits)x + ((Bits)rounded << MANTISSA_BITS));
}

// For x = n ln 2 + r, from -708 to 0.
INLINE Vector bounded_exp(Vector x) {
  Vector rounded = x * M_LOG2E + ROUNDER, n = rounded - ROUNDER;
  Vector r = x - n * LN2_HEAD - n * LN2_TAIL;
  return times_power_of_two(1 + r * (1 + r * exp_remainder(r)), rounded);
}

// For a positive normal x = 2^n m, with m within a factor sqrt 2 of 1:
// n ln 2 + 2 artanh((m - 1) / (m + 1)), by Taylor's series.
INLINE Vector bounded_log(Vector x) {
  static const double SERIES[] = {2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9, 2.0 / 11,
                                  2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19};
  enum { DEGREE = sizeof SERIES / sizeof(double) - 1 };
  Bits one = (Bits)splat(1);
  Bits exponent = ((Bits)x + (one - (Bits)splat(M_SQRT1_2))) >> MANTISSA_BITS;
  Vector m = (Vector)((Bits)x + one - (exponent << MANTISSA_BITS));
  Vector n = (Vector)(exponent + (Bits)splat(ROUNDER)) - (ROUNDER + EXPONENT_BIAS);
  Vector ratio = (m - 1) / (m + 1), square = ratio * ratio;
  return n * M_LN2 + ratio * (2 + square * polynomial(DEGREE, SERIES, square));
}
