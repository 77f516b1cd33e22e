// For tests that hold every variant of the kernels against plain formulas.
#pragma once

#include "kernels/kernels.h"
#include <math.h>

#define for_each_variant()                                                                         \
  for (const Kernels *const *each = kernels_supported(), *kernel; (kernel = *each); each++)
#define assert_close(actual, expected)                                                             \
  ck_assert_double_eq_tol(actual, expected, 1e-10 * (1 + fabs(expected)))
