// The variational method without a given prior. The weights and the memberships are variational,
// and each cluster's other parameters are at a mode. So it fits whatever the engine does: tails,
// factors, missing cells, row weights and other kinds of columns.
#pragma once

#include "data/summary.h"
#include "dp/variational/modal/ascent.h"

enum { FIRST_ROWS = 2000 }; // of the first sample: they show every cluster of 1% or so

typedef struct {
  Model model; // of the first cluster
  Process process;
  bool learns_alpha;
  bool may_drop_tails;
  bool may_drop_factors; // for full covariances
  bool is_pilot;         // only the first sample is searched
  double tolerance;      // a climb ends once a pass gains less
  int max_iterations;    // of one climb
} ModalOptions;

typedef struct {
  Model model;
  Mixture mixture;    // by falling weight
  Mixture predictive; // with one more component, for the clusters that have no row yet
  bool converged;
  double weight_divisor; // of the rows' weights, for the bound
  Records records;
  double alphas[MOST_RECORDS]; // that go with those
} ModalFit;

// `variances` are those of the raw columns. The mixtures live in `arena`.
Status modal_search(Run *run, Arena *arena, const Rows *rows, const double *variances,
                    const ModalOptions *options, Stream stream, ModalFit *fit);
