// Applies a mixture to rows: labels, posteriors, densities, and what else its terms answer.
#pragma once

#include "mixture/density/density.h"

// The caller gives room for what it wants, and NULL for the rest.
typedef struct {
  int32_t *labels;     // the most probable component; ties go to the first
  int32_t *nearest;    // the most probable group, also for a row of the background
  double *posterior;   // rows x components
  double *log_density; // in standardized units
  double *sizes;       // the weight of the rows with each label
  double *certainties; // the same, each times its posterior for that label
  double *cell_counts; // components x columns: the same, of the rows that have the cell
  Answers answers;

  double loglik;
  double log_certainty; // the sum of log max posterior
  double entropy;       // minus the sum of posterior log posterior
} Assignment;

// Fails if the parameters describe no density. Costs as much as the distances of one pass.
Status mixture_assign(Run *run, const Rows *rows, const Mixture *mixture, Assignment *assignment);
