// Looks the data over once, before any model is fitted.
#pragma once

#include "data/problem.h"
#include "data/sample.h"

// Both problems have their columns in the sample's order.
typedef struct {
  Problem whole, sample;
  const int *column_order;
  bool is_sample_all;
  int copy, original; // a column of the data that copies an earlier one up to units, or -1
} Survey;

// Only `for_dense` models is a dependent column looked for, which takes a p x p matrix.
Status survey_take(Run *run, Arena *arena, const Rows *rows, const Moments *moments,
                   size_t sample_size, bool for_dense, Stream stream, Survey *survey);
