#include "dp/process/process.h"

#include "base/arena.h"
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sf_gamma.h>
#include <gsl/gsl_sf_psi.h>
#include <math.h>

enum { POLL_INTERVAL = 1 << 16 }; // draws: about a millisecond

// A table's weight, size - discount, is 1 for each customer who joined it and 1 - discount for the
// one who opened it. So the next customer follows a uniform joiner, or picks a uniform table.
// docs/dirichlet-methods.md: Restaurant and urn.
Status process_seat(Run *run, Process process, Stream *stream, size_t customers, int32_t *labels,
                    int32_t *tables) {
  SCOPED Arena arena = {0};
  int32_t *joined = arena_alloc(&arena, customers, sizeof *joined); // each joiner's table
  int32_t count = 0;
  if (arena.failed) return run_out_of_memory(run);
  for (size_t i = 0; i < customers; i++) {
    if (i % POLL_INTERVAL == 0 && run_poll(run)) return STATUS_CANCELLED;
    size_t joiners = i - count;
    double point = stream_uniform(stream) * ((double)i + process.alpha);
    if (i == 0 || point >= (double)i - count * process.discount) {
      labels[i] = count++;
      continue;
    }
    labels[i] =
        point < (double)joiners ? joined[(size_t)point] : (int32_t)stream_below(stream, count);
    joined[joiners] = labels[i];
  }
  *tables = count;
  return STATUS_OK;
}

// docs/dirichlet-methods.md: Stick breaking.
Status process_break_stick(Run *run, Process process, Stream *stream, size_t count, double *weights,
                           double *remainder) {
  double rest = 1;
  for (size_t j = 0; j < count; j++) {
    if (j % POLL_INTERVAL == 0 && run_poll(run)) return STATUS_CANCELLED;
    double log_odds = stream_log_gamma(stream, 1 - process.discount);
    log_odds -= stream_log_gamma(stream, process_opening(process, (double)(j + 1)));
    // The smaller piece is worked out first, as a difference would lose its digits.
    double odds = exp(-fabs(log_odds));
    double smaller = rest * odds / (1 + odds);
    double larger = rest - smaller;
    weights[j] = log_odds > 0 ? larger : smaller;
    rest = log_odds > 0 ? smaller : larger;
  }
  *remainder = rest;
  return STATUS_OK;
}

// docs/dirichlet-methods.md: Restaurant and urn.
double process_log_tables(Process process, double customers, int tables) {
  double sum = -gsl_sf_lnpoch(process.alpha + 1, customers - 1);
  for (int k = 1; k < tables; k++) sum += log(process_opening(process, k));
  return sum;
}

// docs/dirichlet-methods.md: Restaurant and urn.
double process_log_table(double discount, double size) {
  return gsl_sf_lngamma(size - discount) - gsl_sf_lngamma(1 - discount);
}

// docs/dirichlet-methods.md: The concentration.
double process_update_alpha(Process process, double customers, int tables, Stream *stream) {
  double alpha = process.alpha, shape = ALPHA_SHAPE;
  for (int k = 1; k < tables; k++) {
    double chance = alpha / process_opening(process, k);
    shape += stream ? stream_uniform(stream) < chance : chance;
  }
  if (!stream) return shape / (ALPHA_RATE + gsl_sf_psi(alpha + customers) - gsl_sf_psi(alpha + 1));
  gsl_rng generator = stream_gsl(stream);
  double fraction = customers > 1 ? gsl_ran_beta(&generator, alpha + 1, customers - 1) : 1;
  return gsl_ran_gamma(&generator, shape, 1 / (ALPHA_RATE - log(fraction)));
}

double process_log_alpha_prior(double alpha) {
  return ALPHA_SHAPE * log(alpha) - ALPHA_RATE * alpha;
}
