// Fits a list of models to the same rows, looking for each one's best optimum.
//
// Starts race on a sample; then, in rounds, each model restarts from what its neighbours have just
// found; last, the optima are carried to all the rows. Races go by iteration count and each task
// has its own stream, so the result does not depend on the number of threads.
#pragma once

#include "data/summary.h"
#include "mixture/search/optimum.h"

// One model to fit.
typedef struct {
  Model model;
  // With a warm start or memberships, the model runs once from here.
  Start initial;
  // The warm start is an optimum from an earlier search, which is here for its neighbours' sake.
  bool is_hint;
  // The warm start is the model's own unfinished fit, whose components have no order to keep.
  bool is_resumed;

  // The answer. Components keep the order of a given warm start or posterior. Otherwise the known
  // classes come first, and then the rest by falling weight.
  SearchResult result;
  double parameter_count;
  Mixture mixture;
  const double *trace;
} FitRequest;

typedef struct {
  // A negative tolerance stands for the default. `on_iteration` is for a search of one model, and
  // sees the run from the winning start. `bar` is not read.
  EmOptions em;
  int starts;
  bool is_thorough;  // every model is searched as if it were the best
  bool finishes_few; // on many rows, models that cannot be the best are left unfinished
  Stream stream;
} SearchOptions;

// The sample that a search of these models wants in its summary.
SampleDesign search_sample_design(const FitRequest *requests, size_t count, size_t rows,
                                  const SearchOptions *options);

// The answers live in `arena`.
Status search_run(Run *run, Arena *arena, const DataSummary *summary, const SearchOptions *options,
                  FitRequest *requests, size_t count);
