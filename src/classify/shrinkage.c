#include "classify/shrinkage.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

// These keep a density proper where a component has no rows, or no class has any spread.
static const double LEAST_WEIGHT = 1e-12, LEAST_VARIANCE = 1e-12;

typedef struct {
  double *count, *mean, *scatter;
} Scatter;

static Scatter scatter_of(const Scatters *all, int g) {
  double *first = all->values + scatters_size(g, all->columns);
  return (Scatter){.count = first, .mean = first + 1, .scatter = first + 1 + all->columns};
}

// What is left of so many rows once they have given a mean. Weights may sum to less than 2.
static double freedom(double count) {
  return count > 1 ? count - 1 : 0;
}

static double weight_in(const Rows *rows, size_t row, int g) {
  return rows->known[row] == g ? rows_weight(rows, row) : 0;
}

// `present` gains the weight of the cells in each column.
static void find_mean(const Rows *rows, int g, Scatter own, double *present) {
  for (size_t i = 0; i < rows->data.rows; i++) {
    double weight = weight_in(rows, i, g);
    if (weight == 0) continue;
    *own.count += weight;
    for (int j = 0; j < rows->data.columns; j++) {
      double cell = dataset_cell(&rows->data, i, j);
      if (isnan(cell)) continue;
      present[j] += weight;
      own.mean[j] += weight * cell;
    }
  }
  for (int j = 0; j < rows->data.columns; j++)
    if (present[j] > 0) own.mean[j] /= present[j];
}

static void add_products(int p, int count, const double *residuals, double *scatter) {
  cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, p, count, 1, residuals, p, 1, scatter, p);
}

// `residuals` has room for TILE_ROWS rows.
static void find_scatter(const Rows *rows, int g, Scatter own, double *residuals) {
  int p = rows->data.columns;
  int count = 0;
  for (size_t i = 0; i < rows->data.rows; i++) {
    double weight = weight_in(rows, i, g);
    if (weight == 0) continue;
    double root = sqrt(weight);
    for (int j = 0; j < p; j++) {
      double residual = dataset_cell(&rows->data, i, j) - own.mean[j];
      residuals[(size_t)count * p + j] = isnan(residual) ? 0 : root * residual;
    }
    count = (count + 1) % TILE_ROWS;
    if (count == 0) add_products(p, TILE_ROWS, residuals, own.scatter);
  }
  add_products(p, count, residuals, own.scatter);
}

static void allow_for_gaps(const Scatters *all, const double *present, size_t j) {
  size_t p = all->columns;
  double squares = 0, degrees = 0;
  for (int g = 0; g < all->components; g++) {
    squares += scatter_of(all, g).scatter[j * p + j];
    degrees += freedom(present[g * p + j]);
  }
  for (int g = 0; g < all->components; g++) {
    Scatter own = scatter_of(all, g);
    double lost = freedom(*own.count) - freedom(present[g * p + j]);
    own.scatter[j * p + j] += lost * squares / fmax(degrees, 1);
  }
}

Status scatters_find(Run *run, const Rows *rows, Scatters *scatters) {
  SCOPED Arena arena = {0};
  size_t p = scatters->columns;
  double *present = arena_doubles(&arena, scatters->components * p);
  double *residuals = arena_doubles(&arena, TILE_ROWS * p);
  if (arena.failed) return run_out_of_memory(run);
  memset(scatters->values, 0, scatters_size(scatters->components, (int)p) * sizeof(double));
  for (int g = 0; g < scatters->components; g++) {
    find_mean(rows, g, scatter_of(scatters, g), present + g * p);
    find_scatter(rows, g, scatter_of(scatters, g), residuals);
  }
  for (size_t j = 0; j < p; j++) allow_for_gaps(scatters, present, j);
  return run_poll(run);
}

// With one column, the engine holds a covariance as a diagonal.
static double *covariance_of(const Mixture *mixture, int g) {
  double *dense = mixture_parameter(mixture, "covariance", g);
  return dense ? dense : mixture_parameter(mixture, "noise", g);
}

// Adds factor x a scatter, of which the lower triangle counts, to a whole covariance, which may
// have more columns.
static void add_scatter(const Scatters *all, int g, double factor, size_t order, double *to) {
  const double *scatter = scatter_of(all, g).scatter;
  size_t p = all->columns;
  for (size_t i = 0; i < p; i++)
    for (size_t j = 0; j < p; j++)
      to[i * order + j] += factor * scatter[i > j ? i * p + j : j * p + i];
}

// The covariances that are no component's own: a pooled one counts as a component of average size.
typedef struct {
  double rows, per_component;
  double ridge;
  const double *covariance;
} Pool;

static Pool pool_scatters(const Scatters *all, double ridge, size_t order, double *covariance) {
  Pool pool = {.covariance = covariance};
  double degrees = 0;
  for (int g = 0; g < all->components; g++) {
    pool.rows += *scatter_of(all, g).count;
    degrees += freedom(*scatter_of(all, g).count);
  }
  for (int g = 0; g < all->components; g++)
    add_scatter(all, g, 1 / fmax(degrees, 1), order, covariance);
  double trace = cblas_dasum(all->columns, covariance, (int)order + 1);
  pool.per_component = pool.rows / all->components;
  pool.ridge = ridge * fmax(trace / all->columns, LEAST_VARIANCE);
  return pool;
}

static void fill_component(const Scatters *all, const Pool *pool, Shrinkage shrinkage, int g,
                           Mixture *mixture) {
  Scatter own = scatter_of(all, g);
  size_t order = mixture->form.columns;
  double borrowed = (1 - shrinkage.own) * pool->per_component;
  double degrees = shrinkage.own * freedom(*own.count) + borrowed;
  double share = borrowed / degrees;
  double *covariance = covariance_of(mixture, g);
  for (size_t k = 0; k < order * order; k++) covariance[k] = share * pool->covariance[k];
  add_scatter(all, g, shrinkage.own / degrees, order, covariance);
  for (size_t j = 0; j < order; j++) covariance[j * order + j] += pool->ridge;
  memcpy(mixture_parameter(mixture, "mean", g), own.mean, all->columns * sizeof *own.mean);
  mixture_weights(mixture)[g] = fmax(*own.count / pool->rows, LEAST_WEIGHT);
  double *df = mixture_parameter(mixture, "df", g);
  if (df) *df = shrinkage.df;
}

// docs/methods.md: Classification.
double shrinkage_estimate(const Scatters *scatters, Shrinkage shrinkage, Mixture *mixture) {
  memset(mixture->values, 0, mixture->form.size * sizeof *mixture->values);
  // The last component's covariance holds the pooled one until its own turn comes.
  double *last = covariance_of(mixture, scatters->components - 1);
  Pool pool = pool_scatters(scatters, shrinkage.ridge, mixture->form.columns, last);
  for (int g = 0; g < scatters->components; g++)
    fill_component(scatters, &pool, shrinkage, g, mixture);
  return pool.ridge;
}
