// Looks the data over once, for any number of fits.
#pragma once

#include "data/problem.h"
#include "data/sample.h"

// Both problems have their columns in the sample's order.
typedef struct {
  Problem whole, sample;
  const int *column_order;
  bool is_sample_all;
  int copy, original; // a column of the data that copies an earlier one up to units, or -1
} DataSummary;

typedef struct {
  size_t size;
  Stream stream;
  bool for_dense; // only then is a dependent column looked for, which takes a p x p matrix
} SampleDesign;

// `moments` are those of the raw columns, none of them constant. The summary refers to the rows.
Status summary_take(Run *run, Arena *arena, const Rows *rows, const Moments *moments,
                    SampleDesign design, DataSummary *summary);
