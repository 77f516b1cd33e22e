// Looks the data over once, for any number of fits.
#pragma once

#include "data/problem.h"
#include "data/sample.h"

// Both problems have their columns in the sample's order.
typedef struct {
  Problem whole, sample;
  const int *column_order;
  bool is_sample_all;
} DataSummary;

typedef struct {
  size_t size;
  Stream stream;
} SampleDesign;

// `variances` are those of the raw columns. The summary refers to the rows.
Status summary_take(Run *run, Arena *arena, const Rows *rows, const double *variances,
                    SampleDesign design, DataSummary *summary);

// A further sample, which shares the summary's order of columns and its facts about them.
Status summary_draw_again(Run *run, Arena *arena, const DataSummary *summary, SampleDesign design,
                          Problem *sample);
