// Rows to fit, with the facts about their columns that tell a proper fit from a degenerate one.
#pragma once

#include "data/rows.h"
#include "data/ties.h"

typedef struct {
  Rows rows;
  double count;                 // n: the weight of the rows that have a cell
  double distinct;              // how many rows differ from one another, at most
  const double *variance;       // of each column, in standardized units
  const Ties *ties;             // of each column
  const int *column_order;      // where each column is among those that were given
  const struct Anchor *anchors; // of each plain number, if the rows need them
  // For each known class, how many of these rows are known to be of it.
  const double *class_rows;
} Problem;
