// Applies a mixture to rows: labels, posteriors, densities, scores and imputed cells.
#pragma once

#include "data/rows.h"
#include "mixture/density/components.h"

// The caller gives room for what it wants, and NULL for the rest.
typedef struct {
  int32_t *labels;     // the most probable component; ties go to the first
  double *posterior;   // rows x groups
  double *log_density; // in standardized units
  double *distances;   // squared Mahalanobis, over the cells present, to the labelled component
  double *dimensions;  // how many cells are present
  double *scores;      // rows x rank: the expected factors, averaged over the posterior
  double **imputed;    // for each column, or NULL in it: gaps get their expectation, in raw units
  double *sizes;       // the weight of the rows with each label

  double loglik;
  double log_certainty; // the sum of log max posterior
  double entropy;       // minus the sum of posterior log posterior
} Assignment;

// Costs as much as the distances of one pass.
Status components_assign(Run *run, const Rows *rows, const Components *components,
                         Assignment *assignment);

// As components_assign, and fails if a covariance is not positive definite.
Status mixture_assign(Run *run, const Rows *rows, const Mixture *mixture, Assignment *assignment);
