#include "dp/gibbs/diagnostics.h"

#include "base/arena.h"
#include <gsl/gsl_fft_halfcomplex.h>
#include <gsl/gsl_fft_real.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

// A trace whose deviation is below this fraction of its mean changes in its last digits alone.
static const double CONSTANT_WITHIN = 1e-9;

// What R-hat is when each chain stays on a value of its own, in place of infinity.
static const double LARGEST_RHAT = 1000;

// Adds the power spectrum of `series`, which it spoils, in GSL's half-complex order.
static void add_power(double *series, size_t size, double *power) {
  gsl_fft_real_radix2_transform(series, 1, size);
  for (size_t i = 0; i < size; i++) power[i <= size / 2 ? i : size - i] += series[i] * series[i];
}

// docs/dirichlet-methods.md: Chain diagnostics.
static double autocorrelation_time(const double *covariances, size_t length, double within,
                                   double total) {
  double time = -1, bound = INFINITY;
  for (size_t lag = 0; lag + 1 < length; lag += 2) {
    double pair = 2 - (2 * within - covariances[lag] - covariances[lag + 1]) / total;
    if (pair <= 0) break;
    bound = fmin(bound, pair);
    time += 2 * bound;
  }
  return fmax(time, 1);
}

// docs/dirichlet-methods.md: Chain diagnostics.
Status diagnose_mixing(Run *run, const double *values, int chains, size_t length, Mixing *mixing) {
  size_t half = length / 2, halves = 2 * (size_t)chains, size = 2;
  *mixing = (Mixing){.ess = (double)(chains * length), .rhat = 1};
  if (half < 2) return STATUS_OK;
  while (size < 2 * half) size *= 2;
  SCOPED Arena arena = {0};
  double *series = arena_doubles(&arena, size), *covariances = arena_doubles(&arena, size);
  double *means = arena_doubles(&arena, halves);
  if (arena.failed) return run_out_of_memory(run);
  for (size_t h = 0; h < halves; h++) {
    const double *own = values + h / 2 * length + h % 2 * (length - half);
    means[h] = gsl_stats_mean(own, 1, half);
    memset(series, 0, size * sizeof *series);
    for (size_t i = 0; i < half; i++) series[i] = own[i] - means[h];
    add_power(series, size, covariances);
  }
  gsl_fft_halfcomplex_radix2_inverse(covariances, 1, size);
  for (size_t lag = 0; lag < half; lag++) covariances[lag] /= (double)(halves * half);
  double within = covariances[0] * (double)half / (double)(half - 1);
  double total = covariances[0] + gsl_stats_variance(means, 1, halves);
  if (!(sqrt(total) > CONSTANT_WITHIN * fabs(means[0]))) return STATUS_OK;
  mixing->ess /= autocorrelation_time(covariances, half, within, total);
  mixing->rhat = fmin(sqrt(total / within), LARGEST_RHAT);
  return STATUS_OK;
}
