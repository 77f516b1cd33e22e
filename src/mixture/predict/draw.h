// Draws rows from a mixture.
#pragma once

#include "data/rows.h"
#include "mixture/model/mixture.h"
#include "numeric/stream.h"

typedef struct {
  size_t rows;
  const double *center, *scale; // a cell is center + scale x what the mixture draws
  const int32_t *known;         // the component that each row must have or -1; or NULL
  Covariates covariates;        // of each row, if there are any
  double *const *values;        // values[column][row]
  int32_t *labels;              // the component of each row
} Draws;

// Fills the values and the labels. Each block of rows has its own stream, so the result does not
// depend on the number of threads. O(rows x the parameters of a component).
Status mixture_draw(Run *run, const Mixture *mixture, const Stream *stream, const Draws *draws);
