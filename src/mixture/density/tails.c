#include "mixture/density/tails.h"

#include <gsl/gsl_sf_psi.h>
#include <math.h>

// Of twice the log-likelihood, with respect to the degrees of freedom.
typedef struct {
  double count, slope;
  double curvature, expected_curvature;
} Derivatives;

// Only a Newton step's length depends on this, so its asymptotic series will do.
static double trigamma(double x) {
  double inverse = 1 / x, square = inverse * inverse;
  return inverse + square * (0.5 + inverse * (1.0 / 6 - square / 30));
}

static void add_dimension(Derivatives *d, double df, double p, double count) {
  double trigammas = (trigamma((df + p) / 2) - trigamma(df / 2)) / 2;
  d->slope += count * gsl_sf_psi((df + p) / 2);
  d->curvature += count * trigammas;
  d->expected_curvature += count * (trigammas + p * (df + p + 4) / (df * (df + p) * (df + p + 2)));
}

static void add_group(Derivatives *d, GroupStatistics own, int columns, double df) {
  double count = own.tallies[TALLY_COUNT];
  d->count += count;
  d->slope +=
      count * (1 - gsl_sf_psi(df / 2)) - own.tallies[TALLY_T_LOG] - own.tallies[TALLY_T_WEIGHT];
  d->curvature += count / df - own.tallies[TALLY_T_CURVATURE];
  if (!own.by_dimension) add_dimension(d, df, columns, count);
  for (int p = 0; own.by_dimension && p <= columns; p++)
    if (own.by_dimension[p] > 0) add_dimension(d, df, p, own.by_dimension[p]);
}

// The likelihood is nearly quadratic in 1 / df.
static double newton_step(const Derivatives *d, double df) {
  double curvature = fmin(d->curvature + 2 * d->slope / df, d->expected_curvature);
  double ratio = 1 + d->slope / (curvature * df);
  return df / fmin(fmax(ratio, 0.25), 4);
}

static double log_less_digamma(double df) {
  return log(df / 2) - gsl_sf_psi(df / 2);
}

// log_less_digamma is close to 1 / df, which makes this iteration contract fast.
static double em_step(const Derivatives *d, double df, double precision) {
  double value = log_less_digamma(df), target = value - d->slope / d->count;
  if (!(target > 0.5 / MOST_DF)) return MOST_DF;
  for (int round = 0; round < 50; round++) {
    df *= value / target;
    if (fabs(value / target - 1) < precision) break;
    value = log_less_digamma(df);
  }
  return df;
}

void tails_update(const Model *model, const Point *from, Step step, double *log_df) {
  int sharers = model->tails == LEVEL_SHARED ? model->groups : 1;
  for (int first = 0; first < model->groups; first += sharers) {
    double df = from->mixture.df[first];
    Derivatives d = {0};
    for (int g = first; g < first + sharers; g++)
      add_group(&d, statistics_of(&from->statistics, g), from->mixture.form.columns, df);
    df = step == STEP_BOLD ? newton_step(&d, df)
                           : em_step(&d, df, step == STEP_TEXTBOOK ? 1e-12 : 1e-2);
    for (int g = first; g < first + sharers; g++) log_df[g] = log(df);
  }
}

double tails_unbounded_below(int columns, int rank, double count) {
  double rest = count - rank - 1;
  return rest > 0 ? ((rank + 1.0) * columns - rank * count) / rest : INFINITY;
}

// Under a t density, log(1 + distance / df) has the mean digamma((df + p) / 2) - digamma(df / 2).
bool tails_are_overfull(const Point *point, int group) {
  const double *tallies = statistics_of(&point->statistics, group).tallies;
  double df = point->mixture.df[group], p = point->mixture.form.columns;
  double expected = gsl_sf_psi((df + p) / 2) - gsl_sf_psi(df / 2);
  return tallies[TALLY_T_LOG] / tallies[TALLY_COUNT] > expected + 2;
}
