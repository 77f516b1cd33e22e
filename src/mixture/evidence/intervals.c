#include "mixture/evidence/intervals.h"

#include "parallel/threads.h"
#include "table/rows.h"
#include <math.h>

// So many neighbouring numbers are one step, as they share cache lines.
enum { STEP_NUMBERS = 8 };

typedef struct {
  const Replicates *replicates;
  const Intervals *intervals;
} IntervalJob;

// The replicates' departures from the estimate, which are exactly 0 for a held parameter.
static size_t gather(const Replicates *replicates, size_t number, double *departures) {
  size_t count = 0;
  for (size_t i = 0; i < replicates->count; i++) {
    departures[count] = replicates->numbers[i][number] - replicates->of_fit[number];
    count += !isnan(departures[count]);
  }
  return count;
}

// A new replicate falls below the k-th of B with the chance k / (B + 1).
static double percentile(double chance, double *values, size_t count) {
  double fraction = (chance * ((double)count + 1) - 1) / ((double)count - 1);
  return quantile_of(fmin(fmax(fraction, 0), 1), values, count);
}

static void summarize_number(const IntervalJob *job, size_t number, double *work) {
  const Intervals *intervals = job->intervals;
  double estimate = job->replicates->of_fit[number], tail = (1 - intervals->level) / 2;
  size_t count = gather(job->replicates, number, work);
  if (count < 2) count = 0;
  intervals->se[number] = statistic_of(STATISTIC_SD, work, count);
  intervals->lower[number] = estimate + percentile(tail, work, count);
  intervals->upper[number] = estimate + percentile(1 - tail, work, count);
}

static Status summarize_step(Run *run, void *context, size_t step, int worker) {
  (void)worker;
  const IntervalJob *job = context;
  SCOPED Arena arena = {0};
  double *work = arena_doubles(&arena, job->replicates->count);
  if (!work) return run_out_of_memory(run);
  size_t first = step * STEP_NUMBERS;
  for (size_t k = first; k < first + STEP_NUMBERS && k < job->replicates->width; k++)
    summarize_number(job, k, work);
  return STATUS_OK;
}

// docs/methods.md: The bootstrap.
Status intervals_find(Run *run, const Replicates *replicates, const Intervals *intervals) {
  IntervalJob job = {.replicates = replicates, .intervals = intervals};
  return parallel_for(run, NULL, divide_up(replicates->width, STEP_NUMBERS), summarize_step, &job);
}
