// Steps that change each row on its own, taking its cells as a curve. A missing cell stays missing.
#pragma once

#include "data/dataset.h"

enum { MOST_POLYNOMIAL_ORDER = 6 };

typedef enum {
  ROW_SNV,     // to mean 0 and standard deviation 1
  ROW_MSC,     // undoes the straight line that leads from the reference to the row
  ROW_SAVGOL,  // the value or a derivative of a moving polynomial (Savitzky and Golay)
  ROW_DETREND, // subtracts a polynomial
  ROW_AREA,    // divides by the sum of the absolute values
  ROW_LENGTH,  // by the Euclidean length
  ROW_PEAK,    // by the largest absolute value
} RowStepKind;

typedef struct {
  RowStepKind kind;
  const double *reference; // of MSC
  int order;               // of the polynomial
  int window;              // odd, above the order, and at most the number of columns
  int derivative;          // per column
} RowStep;

// Writes out[column][row]. It reads the raw values. O(rows x columns x window).
Status spectra_apply(Run *run, const Dataset *data, const RowStep *step, double *const *out);
