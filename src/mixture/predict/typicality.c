#include "mixture/predict/typicality.h"

#include "parallel/blocks.h"
#include "parallel/threads.h"
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>

// The degrees of freedom that are tried are 2^(i / 2), and last of all infinity.
enum { DF_CHOICES = 30 };

// The expanded step converges fast, and a scale needs only a few digits.
enum { SCALE_ROUNDS = 8 };

// A group borrows this many rows' worth of evidence from all the groups, on its scale and its df.
static const double BORROWED_FOR_SCALE = 3, BORROWED_FOR_DF = 100;

// A knot needs this many held-out rows on each side.
static const double KNOT_ROWS = 20;
static const double KNOT_LEVELS[MOST_KNOTS] = {0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2,  0.3,
                                               0.4,   0.5,   0.6,  0.7,  0.8,  0.9, 0.95, 0.99};

// Keeps a scale positive where every held-out row sits on its mean.
static const double LEAST_DISTANCE = 1e-6;

// Beyond this a distance's square would overflow, and its tail counts as 0.
static const double MOST_DISTANCE = 1e150;

// An estimated full covariance inflates a distance over k cells by about n / (n - k).
// docs/methods.md: Typicality.
static double scale_over(const Calibration *law, double scale, double cells) {
  if (!law->dense_columns || !(scale > 1)) return scale;
  return 1 / (1 - (1 - 1 / scale) * fmin(cells, law->dense_columns) / law->dense_columns);
}

// docs/methods.md: Typicality.
static double law_tail(const Calibration *law, int group, double distance, double cells) {
  double scaled = distance / scale_over(law, law->scales[group], cells);
  double inverse_df = law->inverse_df[group];
  if (scaled <= 0) return 1;
  if (scaled > MOST_DISTANCE) return 0;
  return inverse_df > 0 ? gsl_cdf_fdist_Q(scaled / cells, cells, 1 / inverse_df)
                        : gsl_cdf_chisq_Q(scaled, cells);
}

static double corrected(const Calibration *law, double tail) {
  int above = 0;
  while (above < law->knots && law->tails[above] < tail) above++;
  double from = above ? law->tails[above - 1] : 0;
  double to = above < law->knots ? law->tails[above] : 1;
  double low = above ? law->levels[above - 1] : 0;
  double high = above < law->knots ? law->levels[above] : 1;
  return low + (high - low) * (tail - from) / (to - from);
}

// One group's law for one choice of df.
typedef struct {
  double count, scale, loglik;
  double weighted_distances, weighted_cells;
} LawTrial;

static double inverse_df_of(int choice) {
  return choice == DF_CHOICES - 1 ? 0 : pow(2, -choice / 2.0);
}

// Up to a term that does not depend on the scale or the df.
static double log_density(double distance, double cells, double scale, double inverse_df) {
  if (inverse_df == 0) return -(cells * log(2 * scale) + distance / scale) / 2;
  int sign = 0;
  double df = 1 / inverse_df;
  return lgamma_r((df + cells) / 2, &sign) - lgamma_r(df / 2, &sign) - cells / 2 * log(df * scale) -
         (df + cells) / 2 * log1p(distance / (df * scale));
}

// A step of parameter-expanded EM (Liu, Rubin and Wu 1998) for each group's scale.
// docs/methods.md: Typicality.
static void improve_scales(const Calibration *law, const Distances *rows, double inverse_df,
                           LawTrial *trials) {
  for (size_t i = 0; i < rows->count; i++) {
    LawTrial *trial = &trials[rows->labels[i]];
    double cells = rows->dimensions[i];
    double scaled = fmax(rows->distances[i], LEAST_DISTANCE) / scale_over(law, trial->scale, cells);
    double weight = (1 + inverse_df * cells) / (1 + inverse_df * scaled);
    trial->weighted_distances += weight * scaled;
    trial->weighted_cells += weight * cells;
  }
  for (LawTrial *trial = trials; trial < trials + law->groups; trial++) {
    if (trial->weighted_cells > 0)
      trial->scale *= trial->weighted_distances / trial->weighted_cells;
    trial->weighted_distances = 0;
    trial->weighted_cells = 0;
  }
}

static void try_df(const Calibration *law, const Distances *rows, double inverse_df,
                   LawTrial *trials) {
  for (int g = 0; g < law->groups; g++) trials[g] = (LawTrial){.scale = 1};
  for (int round = 0; round < SCALE_ROUNDS; round++) improve_scales(law, rows, inverse_df, trials);
  for (size_t i = 0; i < rows->count; i++) {
    LawTrial *trial = &trials[rows->labels[i]];
    double cells = rows->dimensions[i], scale = scale_over(law, trial->scale, cells);
    trial->count++;
    trial->loglik += log_density(rows->distances[i], cells, scale, inverse_df);
  }
}

// Takes this df for each group that it suits better than any before it.
// docs/methods.md: Typicality.
static void take_better(const LawTrial *trials, double count, double inverse_df, double *best,
                        Calibration *law) {
  double loglik = 0, log_scale = 0;
  for (int g = 0; g < law->groups; g++) {
    loglik += trials[g].loglik / count;
    log_scale += trials[g].count * log(trials[g].scale) / count;
  }
  for (int g = 0; g < law->groups; g++) {
    const LawTrial *own = &trials[g];
    double merit = own->loglik + BORROWED_FOR_DF * loglik;
    if (merit <= best[g]) continue;
    best[g] = merit;
    law->inverse_df[g] = inverse_df;
    law->scales[g] = exp((own->count * log(own->scale) + BORROWED_FOR_SCALE * log_scale) /
                         (own->count + BORROWED_FOR_SCALE));
  }
}

// docs/methods.md: Typicality.
static void place_knots(const Distances *rows, double *tails, Calibration *law) {
  for (size_t i = 0; i < rows->count; i++)
    tails[i] = law_tail(law, rows->labels[i], rows->distances[i], rows->dimensions[i]);
  gsl_sort(tails, 1, rows->count);
  double places = (double)rows->count + 1, last = 0;
  law->knots = 0;
  for (int k = 0; k < MOST_KNOTS; k++) {
    double rank = round(KNOT_LEVELS[k] * places);
    if (rank < KNOT_ROWS || places - rank < KNOT_ROWS) continue;
    double tail = tails[(size_t)rank - 1];
    if (tail <= last || tail >= 1) continue;
    law->tails[law->knots] = tail;
    law->levels[law->knots] = rank / places;
    law->knots++;
    last = tail;
  }
}

Status calibration_fit(Run *run, const Distances *held_out, Calibration *calibration) {
  SCOPED Arena arena = {0};
  LawTrial *trials = arena_alloc(&arena, calibration->groups, sizeof *trials);
  double *best = arena_doubles(&arena, calibration->groups);
  double *tails = arena_doubles(&arena, held_out->count);
  if (arena.failed) return run_out_of_memory(run);
  for (int g = 0; g < calibration->groups; g++) best[g] = -INFINITY;
  for (int choice = 0; choice < DF_CHOICES; choice++) {
    try_df(calibration, held_out, inverse_df_of(choice), trials);
    take_better(trials, (double)held_out->count, inverse_df_of(choice), best, calibration);
  }
  place_knots(held_out, tails, calibration);
  return STATUS_OK;
}

typedef struct {
  const Calibration *law;
  const Distances *rows;
  double *typicality;
} TypicalityJob;

static Status apply_block(Run *run, void *context, size_t block, int worker) {
  (void)run, (void)worker;
  const TypicalityJob *job = context;
  const Distances *rows = job->rows;
  size_t first = block * BLOCK_ROWS;
  size_t end = first + block_length(rows->count - first);
  for (size_t i = first; i < end; i++) {
    double tail = law_tail(job->law, rows->labels[i], rows->distances[i], rows->dimensions[i]);
    job->typicality[i] = corrected(job->law, tail);
  }
  return STATUS_OK;
}

Status calibration_apply(Run *run, const Calibration *calibration, const Distances *rows,
                         double *typicality) {
  size_t blocks = divide_up(rows->count, BLOCK_ROWS);
  TypicalityJob job = {.law = calibration, .rows = rows, .typicality = typicality};
  return parallel_for(run, NULL, blocks, apply_block, &job);
}
