// Columns of counts, independent within a component. Each is negative binomial, with mean m and
// variance m + a m^2, where a is the dispersion:
//
//   log p(x) = F(x) - log x! + x log m - (x + 1 / a) log(1 + a m),
//   F(x) = the sum over i < x of log(1 + i a).
//
// The coordinates are the means and the log dispersions.
#include "mixture/density/density.h"
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sf_gamma.h>
#include <math.h>

// F is tabulated up to here. Beyond, two terms of Stirling's series are exact to 1e-12.
enum { TABULATED = 64 };

// A group of zeros has this mean, so that its logarithm stays finite.
static const double LEAST_MEAN = 1e-12;

// A variance that exceeds the Poisson's by less than the first, relatively, is the Poisson's.
// Beyond the second dispersion nearly all counts are 0.
static const double LEAST_EXCESS = 1e-6, MOST_DISPERSION = 1e3;

static const double FIRST_DISPERSION = 0.1;

// A bold step divides the dispersion by at most this.
static const double MOST_NEWTON_FACTOR = 8;

// A safe step tries so many halvings of the bold one.
enum { MOST_HALVINGS = 12 };

// The likelihood is nearly flat in the log dispersion where that is low.
static const double LOG_DISPERSION_UNIT = 10;

// GSL draws counts as unsigned integers.
static const double MOST_DRAWN_MEAN = 4e9;

// F(x), and its first two derivatives by log a.
typedef struct {
  double value, slope, curvature;
} Rising;

// The cache has one for each component and column.
typedef struct {
  double mean, dispersion;
  double log_zero, log_ratio; // log p(x) = F(x) - log x! + log_zero + x log_ratio
  Rising table[TABULATED + 1];
} Law;

// So have the statistics, by posterior and weight.
typedef struct {
  double count, sum, squares;
  double slope, curvature; // of F
} CountSums;

static size_t law_count(const Term *term) {
  return (size_t)term->components * term->columns;
}

static const Parameter *list_parameters(const Term *term) {
  (void)term;
  static const Parameter parameters[] = {{.name = "count_mean", .extent = PER_COLUMN},
                                         {.name = "dispersion", .extent = PER_COLUMN},
                                         {0}};
  return parameters;
}

static double count_parameters(const Term *term, const Model *model) {
  (void)model;
  return (double)term->size;
}

static void *new_cache(Arena *arena, const Term *term, const Rows *rows) {
  (void)rows;
  return arena_alloc(arena, law_count(term), sizeof(Law));
}

static void tabulate(Law *law) {
  double factors[TABULATED], logs[TABULATED];
  for (int i = 0; i < TABULATED; i++) factors[i] = 1 + i * law->dispersion;
  kernels()->logarithms(TABULATED, factors, logs);
  for (int i = 0; i < TABULATED; i++) {
    double inverse = 1 / factors[i], slope = i * law->dispersion * inverse;
    law->table[i + 1] = (Rising){.value = law->table[i].value + logs[i],
                                 .slope = law->table[i].slope + slope,
                                 .curvature = law->table[i].curvature + slope * inverse};
  }
}

static bool prepare(TermPoint *point, double *log_constants) {
  (void)log_constants;
  size_t count = law_count(&point->term);
  for (size_t i = 0; i < count; i++) {
    Law *law = (Law *)point->cache + i;
    law->mean = fmax(point->parameters[i], LEAST_MEAN);
    law->dispersion = point->parameters[count + i];
    if (!(law->dispersion > 0 && isfinite(law->mean))) return false;
    double log_excess = log1p(law->dispersion * law->mean);
    law->log_zero = -log_excess / law->dispersion;
    law->log_ratio = log(law->mean) - log_excess;
    tabulate(law);
  }
  return true;
}

// Past the table, F grows by a difference of log gammas from `low` to `high`.
static Rising rising_beyond(const Law *law, double x) {
  double size = 1 / law->dispersion, gap = x - TABULATED, low = size + TABULATED, high = size + x;
  double u = 1 / low, v = 1 / high, log_growth = log1p(gap * u);
  double digammas = log_growth + (u - v) / 2 + (u * u - v * v) / 12;
  double trigammas = gap * u * v + (u * u - v * v) / 2 + (u * u * u - v * v * v) / 6;
  Rising rising = law->table[TABULATED];
  rising.value += (high - 0.5) * log_growth + gap * (log1p(TABULATED * law->dispersion) - 1) +
                  (v - u) / 12 - (v * v * v - u * u * u) / 360;
  rising.slope += gap - size * digammas;
  rising.curvature += size * digammas - size * size * trigammas;
  return rising;
}

static Rising rising_at(const Law *law, double x) {
  return x <= TABULATED ? law->table[(int)x] : rising_beyond(law, x);
}

// docs/methods.md: Counts.
static void add_logs(const TermPoint *point, Batch *batch, void *scratch) {
  (void)scratch;
  const Term *term = &point->term;
  for (int j = 0; j < term->columns; j++) {
    const double *cells = tile_column(batch->tile, term->first_column + j);
    for (int i = 0; i < batch->count; i++) {
      double x = cells[i];
      if (isnan(x)) continue;
      double log_factorial = gsl_sf_lnfact((unsigned)x);
      for (int g = 0; g < term->components; g++) {
        const Law *law = (const Law *)point->cache + (size_t)g * term->columns + j;
        batch->logs[tile_offset(g) + i] +=
            rising_at(law, x).value - log_factorial + law->log_zero + x * law->log_ratio;
      }
    }
  }
}

static size_t count_statistics(const Term *term, const Rows *rows) {
  (void)rows;
  return law_count(term) * sizeof(CountSums) / sizeof(double);
}

static void add_column(const Law *law, int rows, const double *cells, const double *weights,
                       CountSums *sums) {
  CountSums own = *sums;
  for (int i = 0; i < rows; i++) {
    double x = cells[i], weight = weights[i];
    if (isnan(x) || weight == 0) continue;
    Rising rising = rising_at(law, x);
    own.count += weight;
    own.sum += weight * x;
    own.squares += weight * x * x;
    own.slope += weight * rising.slope;
    own.curvature += weight * rising.curvature;
  }
  *sums = own;
}

static void add_statistics(const TermPoint *point, Batch *batch, void *scratch, double *sums) {
  (void)scratch;
  const Term *term = &point->term;
  for (int g = 0; g < term->components; g++)
    for (int j = 0; j < term->columns; j++) {
      size_t own = (size_t)g * term->columns + j;
      add_column((const Law *)point->cache + own, batch->count,
                 tile_column(batch->tile, term->first_column + j),
                 batch->posterior + tile_offset(g), (CountSums *)sums + own);
    }
}

static void start(const Estimator *estimator, const Mixture *warm_start, Stream *stream,
                  TermPoint *to) {
  (void)estimator, (void)stream;
  size_t count = law_count(&to->term);
  const double *given = warm_start ? mixture_parameter(warm_start, "count_mean", 0) : NULL;
  for (size_t i = 0; i < count; i++) {
    to->coordinates[i] = given ? given[i] : 1;
    to->coordinates[count + i] = log(given ? given[count + i] : FIRST_DISPERSION);
  }
}

static double bounded(double dispersion, double mean) {
  return fmin(fmax(dispersion, LEAST_EXCESS / mean), MOST_DISPERSION);
}

// Newton's step in the dispersion itself, where the likelihood stays curved down to the Poisson.
static double newton_step(const CountSums *sums, double mean, double a) {
  double excess = a * mean, log_term = log1p(excess) / a;
  double slope = sums->slope + sums->count * (log_term - mean);
  double curvature = sums->curvature + sums->count * (mean / (1 + excess) - log_term) - slope;
  double most = a + (1 + excess) / mean; // which doubles the variance
  double next = curvature < 0 ? a * (1 - slope / curvature) : slope > 0 ? most : 0;
  return bounded(fmin(fmax(next, a / MOST_NEWTON_FACTOR), most), mean);
}

// F is convex in log a, so its tangent gives a lower bound on the likelihood that touches it.
static double lower_bound(const CountSums *sums, double mean, double a) {
  return sums->slope * log(a) - sums->count * (mean + 1 / a) * log1p(a * mean);
}

static double safe_step(const CountSums *sums, double mean, double a) {
  double next = newton_step(sums, mean, a), before = lower_bound(sums, mean, a);
  for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
    if (lower_bound(sums, mean, next) > before) return next;
    next = sqrt(next * a);
  }
  return a;
}

static double by_moments(const CountSums *sums, double mean) {
  double variance = sums->squares / sums->count - mean * mean;
  return bounded((variance - mean) / (mean * mean), mean);
}

// docs/methods.md: Counts.
static void update(const Estimator *estimator, const TermPoint *from, Step step, TermPoint *to) {
  (void)estimator;
  size_t count = law_count(&to->term);
  for (size_t i = 0; i < count; i++) {
    const CountSums *sums = (const CountSums *)from->statistics + i;
    if (!(sums->count > 0)) continue;
    double mean = fmax(sums->sum / sums->count, LEAST_MEAN), a = from->parameters[count + i];
    if (step.cycle == CYCLE_OPENING)
      a = by_moments(sums, mean);
    else
      a = step.kind == STEP_BOLD ? newton_step(sums, mean, a) : safe_step(sums, mean, a);
    to->coordinates[i] = mean;
    to->coordinates[count + i] = log(a);
  }
}

static FitStatus realize(const Estimator *estimator, const TermPoint *previous, StepKind kind,
                         TermPoint *point) {
  (void)estimator, (void)previous, (void)kind;
  size_t count = law_count(&point->term);
  double *coordinates = point->coordinates;
  for (size_t i = 0; i < count; i++) {
    coordinates[i] = fmax(coordinates[i], LEAST_MEAN);
    coordinates[count + i] = fmin(coordinates[count + i], log(MOST_DISPERSION));
    point->parameters[i] = coordinates[i];
    point->parameters[count + i] = exp(coordinates[count + i]);
  }
  return FIT_SOUND;
}

static void find_units(const Estimator *estimator, const Term *term, double *units) {
  const double *variance = estimator->problem->variance + term->first_column;
  size_t count = law_count(term);
  for (size_t i = 0; i < count; i++) {
    units[i] = sqrt(fmax(variance[i % term->columns], 1));
    units[count + i] = LOG_DISPERSION_UNIT;
  }
}

// Twice what the likelihood would gain if the mean were the count itself.
static double deviance(const Law *law, double x) {
  double a = law->dispersion, own = x > 0 ? x * log(x / law->mean) : 0;
  return 2 * (own - (x + 1 / a) * log1p(a * (x - law->mean) / (1 + a * law->mean)));
}

static double expected_count(const TermPoint *point, const Batch *batch, int i, int column) {
  double sum = 0, total = 0;
  for (int g = 0; g < point->term.components; g++) {
    double posterior = fmax(batch->posterior[tile_offset(g) + i], exp(LOWEST_LOG));
    sum += posterior * point->parameters[g * point->term.columns + column];
    total += posterior;
  }
  return sum / total;
}

static void answer(const TermPoint *point, const Batch *batch, void *scratch, const double *labels,
                   const Answers *answers) {
  (void)scratch;
  const Term *term = &point->term;
  if (!answers->distances && !answers->imputed) return;
  for (int j = 0; j < term->columns; j++)
    for (int i = 0; i < batch->count; i++) {
      double x = tile_column(batch->tile, term->first_column + j)[i];
      size_t row = batch->index[i];
      if (isnan(x) && answers->imputed)
        answers->imputed[term->first_column + j][row] = expected_count(point, batch, i, j);
      if (isnan(x) || !answers->distances) continue;
      const Law *law = (const Law *)point->cache + (size_t)labels[i] * term->columns + j;
      answers->distances[row] += deviance(law, x);
      answers->dimensions[row]++;
    }
}

// A Poisson count whose mean has a gamma distribution.
static void draw(const Term *term, const double *parameters, int component, Stream *stream,
                 double *cells) {
  gsl_rng generator = stream_gsl(stream);
  const double *means = parameters + (size_t)component * term->columns;
  for (int j = 0; j < term->columns; j++) {
    double dispersion = means[law_count(term) + j];
    double mean = gsl_ran_gamma(&generator, 1 / dispersion, dispersion * means[j]);
    cells[j] = gsl_ran_poisson(&generator, fmin(mean, MOST_DRAWN_MEAN));
  }
}

const Density counts_density = {
    .name = "counts",
    .list_parameters = list_parameters,
    .count_parameters = count_parameters,
    .new_cache = new_cache,
    .prepare = prepare,
    .add_logs = add_logs,
    .count_statistics = count_statistics,
    .add_statistics = add_statistics,
    .start = start,
    .update = update,
    .realize = realize,
    .find_units = find_units,
    .answer = answer,
    .draw = draw,
};
