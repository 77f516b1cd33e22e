// To how many digits a column was written.
#pragma once

#include <stddef.h>

// A cell was rounded to whichever of these is coarser for it. Either is 0 if it is too fine to
// tell.
typedef struct {
  double step;          // a power of ten, as with a fixed number of decimals
  double relative_step; // that of a value from 1 to 10, as with a fixed number of digits
} Digits;

// Of values of which none is missing. O(count).
Digits digits_find(const double *values, size_t count);

// The most that rounding has changed this value by.
double digits_error(Digits digits, double value);
