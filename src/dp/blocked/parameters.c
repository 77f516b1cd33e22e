#include "dp/blocked/parameters.h"

#include "dp/model/categories.h"
#include "dp/model/regression.h"
#include "mixture/covariance/ellipsoids.h"
#include "mixture/density/table.h"
#include "numeric/linalg.h"
#include <math.h>
#include <string.h>

Form parameters_form(Model model, int groups) {
  model.groups = groups;
  model = model_simplified(model);
  return model_form(&model);
}

Mixture parameters_new(Arena *arena, Model model, int groups) {
  Form form = parameters_form(model, groups);
  return mixture_new(arena, &form);
}

void parameters_draw_normal(int order, double *covariance, Stream *stream, double *vector) {
  if (!cholesky(order, covariance)) covariance[0] = NAN;
  for (int i = 0; i < order; i++) vector[i] = stream_normal(stream);
  for (size_t i = order; i-- > 0;) {
    double sum = 0;
    for (size_t j = 0; j <= i; j++) sum += covariance[i * order + j] * vector[j];
    vector[i] = sum;
  }
}

// From the prior's padded layout to the engine's.
static void write_covariance(const Prior *prior, const double *matrix, double factor, double *to) {
  for (size_t i = 0; i < (size_t)prior->order; i++)
    for (size_t j = 0; j < (size_t)prior->columns; j++)
      to[i * prior->columns + j] = factor * matrix[i * prior->stride + j];
}

// The scale of the covariance's posterior, times a factor, about the mean's.
static void write_location(const Prior *prior, const Cluster *cluster, double factor, double *mean,
                           double *covariance) {
  double *scale = prior_work_matrix(prior, WORK_SCALE);
  cluster_scale(prior, cluster, scale);
  write_covariance(prior, scale, factor, covariance);
  memcpy(mean, cluster->student.location, prior->columns * sizeof *mean);
}

static void draw_mean(const Prior *prior, const Cluster *cluster, const double *covariance,
                      Stream *stream, double *mean) {
  size_t p = prior->columns;
  if (prior->is_dense) {
    double *spoiled = prior_work_matrix(prior, 0);
    memcpy(spoiled, covariance, p * p * sizeof *spoiled);
    parameters_draw_normal(prior->columns, spoiled, stream, mean);
  } else {
    for (size_t j = 0; j < p; j++) mean[j] = sqrt(covariance[j]) * stream_normal(stream);
  }
  double spread = 1 / sqrt(prior->kappa + cluster_mass(cluster));
  for (size_t j = 0; j < p; j++) mean[j] = cluster->student.location[j] + spread * mean[j];
}

// The sum of the rows' squared distances from `mean`, each times its scale.
static double total_distance(const Prior *prior, const Cluster *cluster, const double *mean,
                             const double *precision) {
  double *scatter = prior_work_matrix(prior, 0), *gap = prior_work_vector(prior, WORK_RESIDUAL);
  memcpy(scatter, cluster->scatter, prior->size * sizeof *scatter);
  memset(gap, 0, prior->stride * sizeof *gap);
  for (int j = 0; j < prior->columns; j++) gap[j] = cluster->mean[j] - mean[j];
  prior->kernel->add_outer(prior->columns, cluster_mass(cluster), gap, scatter);
  return kernels()->dot((int)prior->size, scatter, precision);
}

// docs/dirichlet-methods.md: Tails, gaps and categories.
static double draw_ellipsoid(const Prior *prior, const Cluster *cluster, Stream *stream,
                             double *mean, double *covariance) {
  double *precision = prior_work_matrix(prior, WORK_PRECISIONS);
  double *inverse = prior_work_matrix(prior, WORK_SCALE);
  memset(precision, 0, prior->size * sizeof *precision);
  prior_add_wishart(prior, prior->df + cluster->size, cluster->student.precision, stream,
                    precision);
  memcpy(inverse, precision, prior->size * sizeof *inverse);
  double log_det = prior_invert(prior, inverse);
  write_covariance(prior, inverse, 1, covariance);
  draw_mean(prior, cluster, covariance, stream, mean);
  double constant = log_det - prior->columns * log(2 * M_PI);
  return (cluster->size * constant - total_distance(prior, cluster, mean, precision)) / 2;
}

// Draws the loadings, which follow the noise, and takes the scores' part out of the mean. Returns
// what that adds to the log-likelihood of the rows.
static double draw_loadings(const Prior *prior, const Cluster *cluster, Stream *stream,
                            double *mean, double *noise) {
  size_t p = prior->columns, q = prior->rank;
  Regression own = regression_of(prior, cluster);
  double *loadings = noise + p, mass = cluster_mass(cluster), gain = 0;
  regression_loadings(prior, cluster, noise, stream, loadings);
  for (size_t j = 0; j < p; j++) {
    double shift = 0, saved = 0, gap = cluster->mean[j] - mean[j];
    for (size_t h = 0; h < q; h++) {
      double loading = loadings[h * p + j], fitted = 0;
      if (loading == 0) continue;
      for (size_t l = 0; l < q; l++) fitted += own.scatter[h * q + l] * loadings[l * p + j];
      shift += loading * own.mean[h];
      saved += loading * (2 * own.products[h * p + j] - fitted);
    }
    double taken = shift * mass / (prior->kappa + mass), rest = gap + taken - shift;
    mean[j] -= taken;
    gain += (saved + mass * (gap * gap - rest * rest)) / (2 * noise[j]);
  }
  return gain;
}

Ellipsoid parameters_draw_ellipsoid(Arena *arena, const Prior *prior, const Cluster *cluster,
                                    Stream *stream) {
  Ellipsoid own = {
      .mean = arena_doubles(arena, prior->columns),
      .covariance = arena_doubles(arena, (size_t)(prior->order + prior->rank) * prior->columns),
      .precision = arena_doubles(arena, prior->size),
  };
  if (arena->failed) return own;
  draw_ellipsoid(prior, cluster, stream, own.mean, own.covariance);
  memcpy(own.precision, prior_work_matrix(prior, WORK_PRECISIONS), prior->size * sizeof(double));
  if (prior->rank) draw_loadings(prior, cluster, stream, own.mean, own.covariance);
  return own;
}

static double draw_categories(const Prior *prior, const Cluster *cluster, Stream *stream,
                              Mixture *mixture, int component) {
  if (prior->categories.columns == 0) return 0;
  return categories_draw(&prior->categories, cluster->counts, stream,
                         mixture_parameter(mixture, "probabilities", component));
}

double parameters_draw(const Clusters *clusters, Stream *stream, Mixture *mixture) {
  const Prior *prior = &clusters->prior;
  Ellipsoids all = ellipsoids_of(mixture);
  double loglik = 0;
  for (int c = 0; c < clusters->count; c++) {
    const Cluster *cluster = &clusters->each[c];
    double *mean = ellipsoid_mean(&all, c), *covariance = ellipsoid_covariance(&all, c);
    mixture_weights(mixture)[c] = 1;
    if (prior->has_tails) *mixture_parameter(mixture, "df", c) = TAIL_DF[cluster->tail];
    if (stream)
      loglik += draw_ellipsoid(prior, cluster, stream, mean, covariance);
    else
      write_location(prior, cluster, 1 / cluster_divisor(prior, cluster), mean, covariance);
    if (prior->rank) loglik += draw_loadings(prior, cluster, stream, mean, covariance);
    loglik += draw_categories(prior, cluster, stream, mixture, c);
  }
  return loglik;
}

// It is the t density of a Gaussian cluster's first row, or as near as the model allows.
void parameters_add_unopened(const Clusters *clusters, Mixture *mixture) {
  const Prior *prior = &clusters->prior;
  int last = clusters->count;
  const Cluster *empty = &clusters->each[last];
  Ellipsoids all = ellipsoids_of(mixture);
  double df = prior->df - prior->order + 1;
  double factor = (1 + 1 / prior->kappa) / df;
  write_location(prior, empty, factor, ellipsoid_mean(&all, last),
                 ellipsoid_covariance(&all, last));
  if (prior->has_tails) *mixture_parameter(mixture, "df", last) = df;
  draw_categories(prior, empty, NULL, mixture, last);
}
