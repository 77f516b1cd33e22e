#include "mixture/evidence/relate.h"

#include "numeric/linalg.h"
#include <gsl/gsl_cdf.h>
#include <math.h>

// A component with less than this much of a row among those that have a cell has no mean there.
static const double EMPTY = 0.05;

// A contrast with less than this fraction of the largest one's variance follows from the others.
static const double NO_VARIANCE = 1e-10;

static size_t count_means(const Further *further, int column) {
  return further->levels[column] ? further->levels[column] : 1;
}

// The normal equations of a regression on the posteriors.
typedef struct {
  size_t components;
  double *gram, *masses;
  double *sums; // for each level
} Equations;

static void add_rows(const Refit *refit, const double *cells, bool has_levels, Equations *to) {
  size_t k = to->components;
  for (size_t i = 0; i < refit->origin->problem.rows.data.rows; i++) {
    if (isnan(cells[i])) continue;
    const double *posterior = refit->posterior + i * k;
    double *sums = to->sums + (has_levels ? (size_t)cells[i] * k : 0);
    for (size_t a = 0; a < k; a++) {
      double weight = refit->weights[i] * posterior[a];
      to->masses[a] += weight;
      sums[a] += weight * (has_levels ? 1 : cells[i]);
      for (size_t b = 0; b <= a; b++) to->gram[a * k + b] += weight * posterior[b];
    }
  }
}

// docs/methods.md: Further columns.
static Status find_means(Run *run, const Refit *refit, const Further *further, int column,
                         double *means) {
  SCOPED Arena arena = {0};
  const Covariates *carried = &refit->origin->problem.rows.covariates;
  const Form *form = &refit->mixture->form;
  size_t k = form->components, count = count_means(further, column);
  Equations own = {.components = k,
                   .gram = arena_doubles(&arena, k * k),
                   .masses = arena_doubles(&arena, k),
                   .sums = arena_doubles(&arena, count * k)};
  if (arena.failed) return run_out_of_memory(run);
  add_rows(refit, carried->values[carried->count - further->count + column],
           further->levels[column] > 0, &own);
  for (size_t g = 0; g < k; g++) own.gram[g * k + g] += own.masses[g] < EMPTY;
  bool is_solved = cholesky((int)k, own.gram);
  for (double *sums = own.sums; sums < own.sums + count * k; sums += k) {
    if (is_solved) cholesky_solve((int)k, own.gram, sums);
    for (int g = 0; g < form->groups; g++)
      *means++ = is_solved && own.masses[g] >= EMPTY ? sums[g] : NAN;
  }
  return STATUS_OK;
}

static Status take_means(Run *run, const void *context, const Refit *refit, double *numbers) {
  const Further *further = context;
  Status status = STATUS_OK;
  for (int j = 0; j < further->count && !status; j++) {
    status = find_means(run, refit, further, j, numbers);
    numbers += count_means(further, j) * refit->mixture->form.groups;
  }
  return status;
}

Measure relate_measure(const Form *form, const Further *further) {
  Measure measure = {.take = take_means, .context = further};
  for (int j = 0; j < further->count; j++) measure.count += count_means(further, j) * form->groups;
  return measure;
}

// Each group's difference from the first, for one column. A last level follows from the others.
typedef struct {
  size_t first; // of the column's means
  int groups, count;
  double *own, *mean, *covariance;
} Contrasts;

// False if any is missing.
static bool read_contrasts(const Contrasts *contrasts, const double *numbers) {
  int others = contrasts->groups - 1;
  for (int c = 0; c < contrasts->count; c++) {
    const double *means = numbers + contrasts->first + (size_t)(c / others) * contrasts->groups;
    contrasts->own[c] = means[1 + c % others] - means[0];
    if (isnan(contrasts->own[c])) return false;
  }
  return true;
}

// By Welford's updates. It leaves the sums of products, and returns how many replicates count.
static double gather_contrasts(const Contrasts *contrasts, const Replicates *replicates) {
  size_t d = contrasts->count;
  double count = 0, *own = contrasts->own;
  for (size_t i = 0; i < replicates->count; i++) {
    if (!read_contrasts(contrasts, replicates->numbers[i])) continue;
    count++;
    for (size_t a = 0; a < d; a++) {
      own[a] -= contrasts->mean[a];
      contrasts->mean[a] += own[a] / count;
      for (size_t b = 0; b <= a; b++)
        contrasts->covariance[a * d + b] += own[a] * own[b] * (count - 1) / count;
    }
  }
  return count;
}

// The covariance is itself estimated, from the replicates, so the statistic has Hotelling's law.
static WaldTest judge(const Contrasts *contrasts, const double *variances, double replicates) {
  size_t d = contrasts->count;
  WaldTest test = {0};
  for (size_t k = 0; k < d; k++) {
    if (!(variances[k] > NO_VARIANCE * variances[d - 1])) continue;
    double along = kernels()->dot((int)d, contrasts->covariance + k * d, contrasts->own);
    test.statistic += along * along * (replicates - 1) / variances[k];
    test.df++;
  }
  double spare = replicates - test.df;
  test.p_value =
      gsl_cdf_fdist_Q(test.statistic * spare / (test.df * (replicates - 1)), test.df, spare);
  return test;
}

static Status test_column(Run *run, const Replicates *replicates, Contrasts contrasts,
                          WaldTest *test) {
  *test = (WaldTest){.statistic = NAN, .df = NAN, .p_value = NAN};
  size_t d = contrasts.count;
  if (d == 0 || d + 1 >= replicates->count) return STATUS_OK;
  SCOPED Arena arena = {0};
  contrasts.own = arena_doubles(&arena, d);
  contrasts.mean = arena_doubles(&arena, d);
  contrasts.covariance = arena_doubles(&arena, d * d);
  double *variances = arena_doubles(&arena, d + symmetric_eigen_work((int)d));
  if (arena.failed) return run_out_of_memory(run);
  double count = gather_contrasts(&contrasts, replicates);
  if (count <= (double)d + 1 || !read_contrasts(&contrasts, replicates->of_fit)) return STATUS_OK;
  bool is_solved = symmetric_eigen((int)d, contrasts.covariance, variances, variances + d);
  if (is_solved && variances[d - 1] > 0) *test = judge(&contrasts, variances, count);
  return run_poll(run);
}

// docs/methods.md: Further columns.
Status relate_test(Run *run, const Replicates *replicates, int groups, const Further *further,
                   WaldTest *tests) {
  Contrasts contrasts = {.groups = groups};
  Status status = STATUS_OK;
  for (int j = 0; j < further->count && !status; j++) {
    contrasts.count = (further->levels[j] ? further->levels[j] - 1 : 1) * (groups - 1);
    status = test_column(run, replicates, contrasts, &tests[j]);
    contrasts.first += count_means(further, j) * groups;
  }
  return status;
}
