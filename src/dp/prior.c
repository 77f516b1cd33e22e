#include "dp/prior.h"

#include "numeric/linalg.h"
#include <gsl/gsl_randist.h>
#include <math.h>
#include <string.h>

static const double CLUSTER_SHARE = 0.5; // of a column's variance, expected within a cluster

// A cluster's mean costs log(rows / kappa) / 2 in each column. Of many columns most separate no
// clusters, and at the usual kappa their cost would hide those that do. Dense covariances need that
// cost, or they would split noise.
static double default_kappa(int columns, bool is_dense) {
  return is_dense ? 0.001 : fmin(0.1, 0.001 * pow(fmax(1, columns / 16.0), 2));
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

void prior_set_scale(Prior *prior, const double *scale) {
  double *spoiled = prior_work_matrix(prior, 0);
  memmove(prior->scale, scale, prior->size * sizeof *scale);
  memcpy(spoiled, prior->scale, prior->size * sizeof *scale);
  prior->log_det = prior->kernel->invert(prior->columns, spoiled, prior_work_vector(prior, 0));
}

static void take_scale(Prior *prior, const Dataset *data, const double *scale) {
  size_t p = prior->columns;
  for (size_t i = 0; i < p; i++) {
    double *diagonal = prior->scale + prior_diagonal(prior, (int)i);
    *diagonal = scale ? scale[i * p + i] / data->scale[i] / data->scale[i]
                      : (double)p * prior->scale_spread;
    for (size_t j = 0; scale && prior->is_dense && j < i; j++)
      prior->scale[i * prior->stride + j] = prior->scale[j * prior->stride + i] =
          scale[i * p + j] / data->scale[i] / data->scale[j];
  }
  prior_set_scale(prior, prior->scale);
}

Status prior_new(Run *run, Arena *arena, const Dataset *data, const PriorChoice *choice,
                 const Sketch *sketches, Prior *prior) {
  int p = data->columns, order = choice->is_dense ? p : 1;
  size_t stride = tile_padded(p);
  double *mean = arena_doubles(arena, stride), *floors = arena_doubles(arena, stride);
  double df = choice->df > 0 ? choice->df : 3 * p + 1;
  *prior = (Prior){
      .process = choice->process,
      .learns_alpha = choice->learns_alpha,
      .learns_scale = !choice->scale,
      .is_dense = choice->is_dense,
      .columns = p,
      .order = order,
      .stride = stride,
      .size = order * stride,
      .kernel = choice->is_dense ? &kernels()->dense_student : &kernels()->diagonal_student,
      .kappa = choice->kappa > 0 ? choice->kappa : default_kappa(p, choice->is_dense),
      .df = df - (p - order),
      .mean = mean,
      .scale_spread = fmax(df - p - 1, 1) * CLUSTER_SHARE / p,
      .scale_floor = floors,
  };
  if (prior->learns_alpha) prior->process.alpha = ALPHA_SHAPE / ALPHA_RATE;
  allocate(arena, prior);
  if (arena->failed) return run_out_of_memory(run);
  // One wild row moves neither the median nor the quartiles.
  for (int j = 0; j < p; j++) {
    double spread = sketches[j].interquartile_range;
    floors[j] =
        1e-6 * (spread > 0 ? spread * spread : 1) + 1e-14 * (double)dataset_total_rows(data);
    mean[j] =
        choice->mean ? (choice->mean[j] - data->center[j]) / data->scale[j] : sketches[j].median;
  }
  take_scale(prior, data, choice->scale);
  if (isfinite(prior->log_det)) return STATUS_OK;
  return run_fail(run, STATUS_INVALID, "the prior's scale is not positive definite");
}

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
  for (size_t size = 0; terms && size < rows + 2; size++)
    terms[size] = prior_size_term(prior, (double)size);
  prior->size_terms = terms;
}

double prior_log_density(const Prior *prior) {
  double sum = prior->learns_alpha ? process_log_alpha_prior(prior->process.alpha) : 0;
  if (!prior->learns_scale) return sum;
  for (int j = 0; j < prior->columns; j++)
    sum -= prior->scale[prior_diagonal(prior, j)] / (2 * prior->scale_spread);
  return sum + prior->columns * prior->log_det / 2;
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
