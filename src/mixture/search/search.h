// Fits a list of models to the same rows, looking for each one's best optimum.
//
// Starts race on a sample; then, in waves, each cell restarts from what its neighbours have just
// found; last, the optima are carried to all the rows. Races go by iteration count and each task
// has its own stream, so the result does not depend on the number of threads.
#pragma once

#include "mixture/search/record.h"

typedef struct {
  Model model;
  // With a donor or memberships, the cell runs once from here.
  Start initial;
  // The initial donor is an optimum from an earlier search, which is here for its neighbours' sake.
  bool is_hint;

  // The result. Components come in the order of the known classes, and then by falling weight.
  Summary summary;
  Mixture mixture;
  const double *trace;
} Cell;

typedef struct {
  // A negative tolerance stands for the default. `on_iteration` is for a search of one cell, and
  // sees the run from the winning start. `bar` is not read.
  EmOptions em;
  int starts;
  Stream stream;
} SearchOptions;

typedef struct {
  double count;       // n, for the criteria
  int copy, original; // a column that copies another, or -1; if there is one, nothing is fitted
} SearchReport;

// `moments` are those of the raw columns, none of them constant. Results live in `arena`.
Status search_cells(Run *run, Arena *arena, const Rows *rows, const Moments *moments,
                    const SearchOptions *options, Cell *cells, size_t count, SearchReport *report);
