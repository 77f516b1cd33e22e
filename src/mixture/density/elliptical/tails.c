#include "mixture/density/elliptical/tails.h"

#include "mixture/density/elliptical/degeneracy.h"
#include "mixture/density/elliptical/distances.h"
#include "mixture/density/elliptical/estimate.h"
#include "numeric/digamma.h"
#include <math.h>

// Newton's step changes the degrees of freedom by at most this factor.
static const double MOST_NEWTON_FACTOR = 4;

// How closely EM's equation is solved, relatively. Any progress toward its root is a gain.
static const double TEXTBOOK_PRECISION = 1e-12, SAFE_PRECISION = 1e-2;
enum { MOST_SOLVING_ROUNDS = 50 };

// A group whose bound is above this is wide, and falls into a collapse from half its bound.
enum { WIDE_DF_BOUND = 10 };

// Held degrees of freedom are this many times the bound, as the group's rows may yet change.
static const double HOLDING_MARGIN = 1.5;

// A tail is overfull if its typical row's log distance is this much above what the density expects.
static const double OVERFULL_LOG = 2;

// A collapse does not stall above this fraction of a column's bulk variance.
static const double STALLED_VARIANCE = 1e-8;

// Fewer rows than five may lie close together by chance.
static const double MANY_COPIES = 4.5;

// Of twice the log-likelihood, with respect to the degrees of freedom.
typedef struct {
  double count, slope;
  double curvature, expected_curvature;
} Derivatives;

size_t tails_count_statistics(const Term *term, const Rows *rows) {
  size_t by_dimension = rows_have_missing(rows) ? term->columns + 1 : 0;
  return term->components * (sizeof(TailSums) / sizeof(double) + by_dimension);
}

double *tails_by_dimension(const TermPoint *point, double *statistics, int group) {
  const Term *term = &point->term;
  if (!((const Factored *)point->cache)->normalizers) return NULL;
  return (double *)tail_sums(term, statistics, term->components) +
         (size_t)group * (term->columns + 1);
}

// Only a Newton step's length depends on this, so its asymptotic series will do.
static double trigamma(double x) {
  double inverse = 1 / x, square = inverse * inverse;
  return inverse + square * (0.5 + inverse * (1.0 / 6 - square / 30));
}

static void add_dimension(Derivatives *d, double df, double p, double count) {
  double trigammas = (trigamma((df + p) / 2) - trigamma(df / 2)) / 2;
  d->slope += count * digamma((df + p) / 2);
  d->curvature += count * trigammas;
  d->expected_curvature += count * (trigammas + p * (df + p + 4) / (df * (df + p) * (df + p + 2)));
}

static void add_dimensions(Derivatives *d, const TermPoint *point, int first, int end, double df) {
  const Factored *factored = point->cache;
  int p = point->term.columns;
  if (!factored->normalizers) {
    add_dimension(d, df, p, d->count);
    return;
  }
  for (int present = 0; present <= p; present++) {
    double count = 0;
    for (int g = first; g < end; g++)
      count += tails_by_dimension(point, point->statistics, g)[present];
    if (count > 0) add_dimension(d, df, present, count);
  }
}

// Over groups that share their degrees of freedom.
// docs/methods.md: Gaussian and t components.
static Derivatives find_derivatives(const TermPoint *point, int first, int end, double df) {
  Derivatives d = {0};
  for (int g = first; g < end; g++) {
    const TailSums *sums = tail_sums(&point->term, point->statistics, g);
    d.count += point->tallies[g].count;
    d.slope -= sums->log_term + sums->weight;
    d.curvature -= sums->curvature;
  }
  d.slope += d.count * (1 - digamma(df / 2));
  d.curvature += d.count / df;
  add_dimensions(&d, point, first, end, df);
  return d;
}

// The likelihood is nearly quadratic in 1 / df.
// docs/methods.md: Gaussian and t components.
static double newton_step(const Derivatives *d, double df) {
  double curvature = fmin(d->curvature + 2 * d->slope / df, d->expected_curvature);
  double ratio = 1 + d->slope / (curvature * df);
  return df / fmin(fmax(ratio, 1 / MOST_NEWTON_FACTOR), MOST_NEWTON_FACTOR);
}

static double log_less_digamma(double df) {
  return log(df / 2) - digamma(df / 2);
}

// log_less_digamma is close to 1 / df, which makes this iteration contract fast.
// docs/methods.md: Gaussian and t components.
static double em_step(const Derivatives *d, double df, double precision) {
  double value = log_less_digamma(df), target = value - d->slope / d->count;
  if (!(target > 0.5 / MOST_DF)) return MOST_DF;
  for (int round = 0; round < MOST_SOLVING_ROUNDS; round++) {
    df *= value / target;
    if (fabs(value / target - 1) < precision) break;
    value = log_less_digamma(df);
  }
  return df;
}

void tails_update(const Model *model, const TermPoint *from, StepKind kind, double *log_df) {
  int together = model->tails == LEVEL_SHARED ? model->groups : 1;
  double precision = kind == STEP_TEXTBOOK ? TEXTBOOK_PRECISION : SAFE_PRECISION;
  for (int first = 0; first < model->groups; first += together) {
    double df = from->parameters[first];
    Derivatives d = find_derivatives(from, first, first + together, df);
    df = kind == STEP_BOLD ? newton_step(&d, df) : em_step(&d, df, precision);
    for (int g = first; g < first + together; g++) log_df[g] = log(df);
  }
}

// The degrees of freedom below which a group's likelihood is unbounded. With a subspace of its own,
// of `rank` dimensions, it can pass through rank + 1 rows and leave the rest in its tail.
// docs/methods.md: Gaussian and t components.
static double df_bound(const Estimator *estimator, const TermPoint *point, int group) {
  const Model *model = estimator->model;
  bool is_own = model->orientation == LEVEL_FREE || model->groups == 1;
  int rank = is_own ? model->factors : 0;
  double count =
      point->weights[group] * grouped_fraction(estimator, point) * estimator->problem->count;
  double rest = count - rank - 1;
  return rest > 0 ? ((rank + 1.0) * point->term.columns - rank * count) / rest : INFINITY;
}

// Under a t density, log(1 + distance / df) has the mean digamma((df + p) / 2) - digamma(df / 2).
static bool is_overfull(const TermPoint *point, int group) {
  double df = point->parameters[group], p = point->term.columns;
  double expected = digamma((df + p) / 2) - digamma(df / 2);
  double found = tail_sums(&point->term, point->statistics, group)->log_term;
  return found / point->tallies[group].count > expected + OVERFULL_LOG;
}

// The collapse takes a hundred passes, and rounding may stall it short of the variance floor.
FitStatus tails_check_path(const Estimator *estimator, const TermPoint *point) {
  for (int g = 0; g < point->term.components; g++) {
    double bound = df_bound(estimator, point, g), df = point->parameters[g];
    bool is_past_return = df < bound / 2 && bound > WIDE_DF_BOUND && bound < MOST_DF;
    if (is_past_return || (df < bound && is_overfull(point, g))) return fit_flaw(FIT_COLLAPSED);
  }
  return FIT_SOUND;
}

bool tails_have_collapsed(const Estimator *estimator, const TermPoint *point, int group) {
  const Precision *own = &((const Factored *)point->cache)->precisions[group];
  if (!is_overfull(point, group)) return false;
  for (int j = 0; j < point->term.columns; j++)
    if (own->diagonal[j] * estimator->problem->ties[j].bulk > 1 / STALLED_VARIANCE) return true;
  return false;
}

// docs/methods.md: Gaussian and t components.
bool tails_restrain(const Estimator *estimator, const TermPoint *point, FitStatus flaw) {
  bool is_on_ties = flaw.kind >= FIT_ON_ROUNDING && flaw.kind <= FIT_ON_COPIES;
  if (flaw.kind != FIT_COLLAPSED && !is_on_ties) return false;
  int groups = point->term.components;
  double *least = ((const EllipticalState *)estimator->state)->least_df, highest = 0;
  bool was_unbounded = false;
  for (int g = 0; g < groups; g++) {
    if (estimator->held && !isnan(estimator->held[g])) continue;
    double bound = df_bound(estimator, point, g);
    was_unbounded |= point->parameters[g] < bound && least[g] < bound && bound < MOST_DF;
    least[g] = fmax(least[g], fmin(HOLDING_MARGIN * bound, MOST_DF));
    highest = fmax(highest, least[g]);
  }
  if (estimator->model->tails == LEVEL_SHARED)
    for (int g = 0; g < groups; g++) least[g] = highest;
  return was_unbounded;
}

bool tails_are_on_copies(const TermPoint *point, int group) {
  double count = point->tallies[group].count;
  if (count < MANY_COPIES) return false;
  double log_term = tail_sums(&point->term, point->statistics, group)->log_term;
  double typical_distance = point->parameters[group] * log_term / count;
  return typical_distance < point->term.columns / (THIN * THIN);
}
