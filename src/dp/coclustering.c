#include "dp/coclustering.h"

#include "base/arena.h"
#include "kernels/kernels.h"
#include "parallel/threads.h"
#include <math.h>

typedef struct {
  size_t draws, count;
  const uint16_t *histories; // for each chosen row, its label in each draw
  double *probabilities;
} PairsJob;

static size_t count_equal(const uint16_t *a, const uint16_t *b, size_t length) {
  size_t total = 0;
  for (size_t first = 0; first < length; first += UINT16_MAX) {
    size_t end = length - first < UINT16_MAX ? length : first + UINT16_MAX;
    uint16_t count = 0; // as narrow as the labels, so that a vector holds as many
    for (size_t s = first; s < end; s++) count += a[s] == b[s];
    total += count;
  }
  return total;
}

static Status compare_row(Run *run, void *context, size_t i, int worker) {
  (void)run, (void)worker;
  const PairsJob *job = context;
  for (size_t j = 0; j <= i; j++) {
    size_t together =
        count_equal(job->histories + i * job->draws, job->histories + j * job->draws, job->draws);
    double fraction = (double)together / (double)job->draws;
    job->probabilities[i * job->count + j] = fraction;
    job->probabilities[j * job->count + i] = fraction;
  }
  return STATUS_OK;
}

// docs/dirichlet-methods.md: Point estimate and prediction.
Status coclustering_of_draws(Run *run, const Partitions *draws, const size_t *chosen, size_t count,
                             double *probabilities) {
  SCOPED Arena arena = {0};
  uint16_t *histories = arena_alloc(&arena, count * draws->count, sizeof *histories);
  if (arena.failed) return run_out_of_memory(run);
  for (size_t i = 0; i < count; i++)
    for (size_t s = 0; s < draws->count; s++)
      histories[i * draws->count + s] = draws->labels[s * draws->rows + chosen[i]];
  PairsJob job = {.draws = draws->count, .count = count, .histories = histories};
  job.probabilities = probabilities;
  return parallel_for(run, "co-clustering", count, compare_row, &job);
}

// docs/dirichlet-methods.md: Point estimate and prediction.
void coclustering_of_memberships(const double *posterior, int groups, const size_t *chosen,
                                 size_t count, double *probabilities) {
  for (size_t i = 0; i < count; i++)
    for (size_t j = 0; j < count; j++) {
      double together =
          kernels()->dot(groups, posterior + chosen[i] * groups, posterior + chosen[j] * groups);
      *probabilities++ = chosen[i] == chosen[j] ? 1 : fmin(together, 1);
    }
}
