#include "dp/variational/modal/weighing.h"

#include <math.h>

// The mean weight of a weighted row is 2 in a bootstrap sample, which is not yet a danger.
static const double HARMLESS_REPETITION = 2;

// Rounding explains equal rows if they fill this fraction of the lattice within so many deviations.
static const double LEAST_FILLED = 0.05, DEVIATIONS = 4;

static bool fills_lattice(const Problem *problem) {
  double points = 1;
  for (int j = 0; j < rows_numbers(&problem->rows); j++) {
    if (problem->ties[j].step == 0) return false;
    points *= 1 + DEVIATIONS * sqrt(problem->variance[j]) / problem->ties[j].step;
  }
  return problem->distinct >= LEAST_FILLED * points;
}

static Status divide_weights(Run *run, Arena *arena, double divisor, Problem *problem) {
  if (!(divisor > 1)) return STATUS_OK;
  double *weights = arena_doubles(arena, problem->rows.data.rows);
  if (!weights) return run_out_of_memory(run);
  for (size_t i = 0; i < problem->rows.data.rows; i++)
    weights[i] = problem->rows.weights[i] / divisor;
  problem->rows.weights = weights;
  problem->count /= divisor;
  return STATUS_OK;
}

// docs/dirichlet-methods.md: Variational inference.
Status weighing_temper(Run *run, Arena *arena, DataSummary *summary, double *divisor) {
  Problem *whole = &summary->whole;
  *divisor = 1;
  if (!whole->rows.weights) return STATUS_OK;
  Dataset column = whole->rows.data;
  column.columns = 1;
  column.values = &whole->rows.weights;
  Moments weighted;
  Status status = dataset_moments(run, &column, whole->rows.weights, &weighted);
  if (status) return status;
  if (weighted.mean > HARMLESS_REPETITION && !fills_lattice(whole)) *divisor = weighted.mean;
  status = divide_weights(run, arena, *divisor, whole);
  if (status) return status;
  return divide_weights(run, arena, summary->sample.count / whole->count, &summary->sample);
}
