#include "dp/model/prior.h"

#include "numeric/linalg.h"
#include <gsl/gsl_randist.h>
#include <math.h>
#include <string.h>

// Of a column's variance, the part that is expected within a cluster.
static const double WITHIN_FRACTION = 0.5;

// The default kappa: vague, so that a cluster may lie anywhere, but rising past so many columns.
static const double VAGUE_KAPPA = 0.001, LARGEST_KAPPA = 0.1, FEW_COLUMNS = 16;

// The default prior of a variance tightens with the columns. Tails or factors would then serve to
// rescale a wide cluster, so a diagonal that has them takes the prior of at most so many columns.
enum { LOOSE_COLUMNS = 4 };

// The floor of a learned scale: a fraction of the squared interquartile range, and for each row
// what its sum of squares may have lost to rounding.
static const double FLOOR_FRACTION = 1e-6, ROUNDING_PER_ROW = 1e-14;

// Of a column's variance by the others, 1 / (1 - R^2). One triangle of an inverse serves while its
// square is far below the 10^16 that a double resolves.
static const double SAFE_INFLATION = 1e6;

// A cluster's mean costs log(rows / kappa) / 2 in each column. Of many columns most separate no
// clusters, and at the usual kappa their cost would hide those that do. Dense covariances need that
// cost, or they would split noise.
static double default_kappa(const Dataset *data, bool is_dense) {
  if (is_dense) return VAGUE_KAPPA;
  return fmin(LARGEST_KAPPA, VAGUE_KAPPA * pow(fmax(1, data->columns / FEW_COLUMNS), 2));
}

static void allocate(Arena *arena, Prior *prior) {
  prior->scale = arena_doubles(arena, prior->size);
  prior->work = arena_doubles(arena, PRIOR_WORK * (prior->size + prior->stride));
}

Prior prior_copy(Arena *arena, const Prior *prior) {
  Prior copy = *prior;
  allocate(arena, &copy);
  if (!arena->failed) memcpy(copy.scale, prior->scale, prior->size * sizeof *copy.scale);
  return copy;
}

static void symmetrize(const Prior *prior, double *matrix) {
  for (size_t i = 0; i < (size_t)prior->columns; i++)
    for (size_t j = 0; j < i; j++) {
      double mean = (matrix[i * prior->stride + j] + matrix[j * prior->stride + i]) / 2;
      matrix[i * prior->stride + j] = mean;
      matrix[j * prior->stride + i] = mean;
    }
}

// Elimination leaves the two triangles of an inverse apart by rounding. Where a wild row makes the
// matrix nearly singular, either one alone is indefinite, though their mean is not.
double prior_invert(const Prior *prior, double *matrix) {
  double *diagonal = prior_work_vector(prior, WORK_RESIDUAL);
  for (int j = 0; j < prior->order; j++) diagonal[j] = matrix[prior_diagonal(prior, j)];
  double log_det = prior->kernel->invert(prior->columns, matrix, prior_work_vector(prior, 0));
  bool is_inflated = false;
  for (int j = 0; j < prior->order; j++)
    is_inflated |= diagonal[j] * matrix[prior_diagonal(prior, j)] > SAFE_INFLATION;
  if (is_inflated) symmetrize(prior, matrix);
  return log_det;
}

Status prior_breakdown(Run *run, const Prior *prior) {
  return run_fail(run, STATUS_INVALID, "a cluster's covariance became singular; %s",
                  prior->is_in_user_units
                      ? "the prior is far out of scale with the data"
                      : "some rows lie so far out that rounding swamps the others");
}

void prior_set_scale(Prior *prior, const double *scale) {
  double *spoiled = prior_work_matrix(prior, 0);
  memmove(prior->scale, scale, prior->size * sizeof *scale);
  memcpy(spoiled, prior->scale, prior->size * sizeof *scale);
  prior->log_det = prior_invert(prior, spoiled);
}

// A whole matrix in the data's own units, of which a diagonal prior takes the diagonal.
static void take_scale(Prior *prior, const Dataset *data, const double *scale) {
  size_t p = prior->columns;
  for (size_t i = 0; i < p; i++) {
    prior->scale[prior_diagonal(prior, (int)i)] =
        scale[i * p + i] / data->scale[i] / data->scale[i];
    if (!prior->is_dense) continue;
    for (size_t j = 0; j < i; j++) {
      double entry = scale[i * p + j] / data->scale[i] / data->scale[j];
      prior->scale[i * prior->stride + j] = entry;
      prior->scale[j * prior->stride + i] = entry;
    }
  }
}

// The mean of its own prior.
static void start_scale(Prior *prior) {
  for (int j = 0; j < prior->columns; j++)
    prior->scale[prior_diagonal(prior, j)] = prior->hyper_df * prior->hyperscale;
}

// By default the medians, as one wild row moves neither those nor the quartiles.
static const double *base_mean(Arena *arena, const Dataset *data, const double *given,
                               const Sketch *sketches) {
  double *mean = arena_doubles(arena, tile_padded(data->columns));
  if (!mean) return NULL;
  for (int j = 0; j < data->columns; j++)
    mean[j] = given ? (given[j] - data->center[j]) / data->scale[j] : sketches[j].median;
  return mean;
}

static const double *scale_floor(Arena *arena, const Dataset *data, const Sketch *sketches) {
  double *floors = arena_doubles(arena, tile_padded(data->columns));
  if (!floors) return NULL;
  for (int j = 0; j < data->columns; j++) {
    double range = sketches[j].interquartile_range;
    floors[j] = FLOOR_FRACTION * (range > 0 ? range * range : 1) +
                ROUNDING_PER_ROW * (double)dataset_total_rows(data);
  }
  return floors;
}

// docs/dirichlet-methods.md: The collapsed model.
Status prior_new(Run *run, Arena *arena, const Dataset *data, const PriorChoice *choice,
                 const Sketch *sketches, Prior *prior) {
  int p = data->columns, order = choice->is_dense ? p : 1;
  size_t stride = tile_padded(p);
  bool is_loose = !choice->is_dense && (choice->has_tails || choice->rank > 0);
  int width = is_loose && p > LOOSE_COLUMNS ? LOOSE_COLUMNS : p;
  double df = choice->df > 0 ? choice->df : 3 * width + 1;
  *prior = (Prior){
      .process = choice->process,
      .learns_alpha = choice->learns_alpha,
      .learns_scale = !choice->scale,
      .is_dense = choice->is_dense,
      .has_tails = choice->has_tails,
      .rank = choice->rank,
      .is_in_user_units = choice->mean || choice->scale,
      .columns = p,
      .order = order,
      .stride = stride,
      .size = order * stride,
      .kernel = choice->is_dense ? &kernels()->dense_student : &kernels()->diagonal_student,
      .kappa = choice->kappa > 0 ? choice->kappa : default_kappa(data, choice->is_dense),
      .df = df - (width - order),
      .mean = base_mean(arena, data, choice->mean, sketches),
      .hyper_df = width + choice->firmness,
      .hyperscale = fmax(df - width - 1, 1) * WITHIN_FRACTION / (width + choice->firmness),
      .scale_floor = scale_floor(arena, data, sketches),
  };
  if (prior->learns_alpha) prior->process.alpha = ALPHA_SHAPE / ALPHA_RATE;
  allocate(arena, prior);
  if (arena->failed) return run_out_of_memory(run);
  if (choice->scale)
    take_scale(prior, data, choice->scale);
  else
    start_scale(prior);
  prior_set_scale(prior, prior->scale);
  if (isfinite(prior->log_det)) return STATUS_OK;
  return run_fail(run, STATUS_INVALID, "the prior's scale is not positive definite");
}

// docs/dirichlet-methods.md: The collapsed model.
double prior_size_term(const Prior *prior, double size) {
  if (prior->size_terms) return prior->size_terms[(size_t)size];
  if (size == 0) return 0;
  double gammas = 0;
  int sign = 0;
  for (int j = 0; j < prior->order; j++)
    gammas += lgamma_r((prior->df + size - j) / 2, &sign) - lgamma_r((prior->df - j) / 2, &sign);
  double per_column = gammas / prior->order - (size * log(M_PI) + log1p(size / prior->kappa)) / 2;
  return prior->columns * per_column + process_log_table(prior->process.discount, size);
}

void prior_tabulate(Arena *arena, Prior *prior, size_t rows) {
  double *terms = arena_doubles(arena, rows + 2);
  if (!terms) return;
  for (size_t size = 0; size < rows + 2; size++) terms[size] = prior_size_term(prior, (double)size);
  prior->size_terms = terms;
}

double prior_log_density(const Prior *prior) {
  double sum = prior->learns_alpha ? process_log_alpha_prior(prior->process.alpha) : 0;
  if (!prior->learns_scale) return sum;
  for (int j = 0; j < prior->columns; j++)
    sum -= prior->scale[prior_diagonal(prior, j)] / (2 * prior->hyperscale);
  return sum + prior->hyper_df * prior->log_det / 2;
}

// Bartlett's decomposition: with matrix = L L', the draw is (L T)(L T)' for a random triangle T.
static void add_dense_wishart(const Prior *prior, double df, const double *matrix, Stream *stream,
                              double *sum) {
  int p = prior->columns;
  size_t stride = prior->stride;
  gsl_rng generator = stream_gsl(stream);
  double *root = prior_work_matrix(prior, 0), *triangle = prior_work_matrix(prior, 1);
  double *product = prior_work_matrix(prior, 2);
  for (size_t i = 0; i < (size_t)p; i++)
    memcpy(root + i * p, matrix + i * stride, p * sizeof *root);
  if (!cholesky(p, root)) root[0] = NAN;
  triangle_clear_above(p, root);
  memset(triangle, 0, prior->size * sizeof *triangle);
  for (int i = 0; i < p; i++) {
    for (int j = 0; j < i; j++) triangle[i * stride + j] = stream_normal(stream);
    triangle[i * stride + i] = sqrt(gsl_ran_chisq(&generator, df - i));
  }
  kernels()->multiply(p, p, (int)stride, by_rows(root, p), triangle, product);
  kernels()->row_products(p, (int)stride, product, product, root);
  for (size_t i = 0; i < (size_t)p; i++)
    for (int j = 0; j < p; j++) sum[i * stride + j] += root[i * p + j];
}

void prior_add_wishart(const Prior *prior, double df, const double *matrix, Stream *stream,
                       double *sum) {
  if (!stream) {
    for (size_t i = 0; i < prior->size; i++) sum[i] += df * matrix[i];
  } else if (prior->is_dense) {
    add_dense_wishart(prior, df, matrix, stream, sum);
  } else {
    gsl_rng generator = stream_gsl(stream);
    for (int j = 0; j < prior->columns; j++) sum[j] += matrix[j] * gsl_ran_chisq(&generator, df);
  }
}
