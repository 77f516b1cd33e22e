#include "dp/model/regression.h"

#include "numeric/linalg.h"
#include <gsl/gsl_pow_int.h>
#include <math.h>
#include <string.h>

// The weakest factor has at least this much variance over all the columns, in units of their noise.
// Each strength multiplies that by the step, up to what spectra need.
static const double WEAKEST_SIGNAL = 2, STRENGTH_STEP = 5;
static const double OFF_VARIANCE = 1e-20, OFF_CHANCE = 0.5;

static const double RIDGE = 1e-6; // for a cluster of fewer rows than factors

size_t regression_size(const Prior *prior) {
  return (size_t)prior->rank * (1 + 2 * prior->rank + 2 * prior->columns);
}

Regression regression_of(const Prior *prior, const Cluster *cluster) {
  size_t p = prior->columns, q = prior->rank;
  Regression own = {.mean = cluster->regression};
  own.scatter = own.mean + q;
  own.products = own.scatter + q * q;
  own.root = own.products + q * p;
  own.whitened = own.root + q * q;
  return own;
}

// Noise alone shows a factor of about sqrt(columns / rows), which the weakest must stand clear of.
static double weakest_signal(const Prior *prior) {
  return fmax(WEAKEST_SIGNAL, sqrt(prior->columns) / 2);
}

double regression_loading_variance(const Prior *prior, int strength) {
  if (strength == 0) return OFF_VARIANCE;
  return weakest_signal(prior) / prior->columns * gsl_pow_int(STRENGTH_STEP, strength - 1);
}

uint8_t regression_prior_strength(Stream *stream) {
  if (stream_uniform(stream) < OFF_CHANCE) return 0;
  return (uint8_t)(1 + stream_below(stream, STRENGTHS - 1));
}

// Adds to a scatter and its products, for gaps between two sets of scores and two rows.
static void add_gaps(const Prior *prior, double weight, const double *score_gaps, const double *row,
                     const double *origin, double *scatter, double *products) {
  size_t p = prior->columns, q = prior->rank;
  double *gaps = prior_work_vector(prior, WORK_RESIDUAL);
  for (size_t j = 0; j < p; j++) gaps[j] = row[j] - origin[j];
  for (size_t h = 0; h < q; h++) {
    add_scaled(q, weight * score_gaps[h], score_gaps, scatter + h * q);
    add_scaled(p, weight * score_gaps[h], gaps, products + h * p);
  }
}

void regression_add_row(const Prior *prior, Cluster *cluster, const double *row,
                        const double *scores, double weight) {
  Regression own = regression_of(prior, cluster);
  double gaps[MOST_FACTORS], mass = cluster_mass(cluster), fraction = weight / (mass + weight);
  for (int h = 0; h < prior->rank; h++) gaps[h] = scores[h] - own.mean[h];
  add_gaps(prior, fraction * mass, gaps, row, cluster->mean, own.scatter, own.products);
  add_scaled(prior->rank, fraction, gaps, own.mean);
}

// The prior of the mean counts as kappa rows with scores of 0.
// docs/dirichlet-methods.md: Factors.
void regression_refresh(const Prior *prior, Cluster *cluster) {
  size_t p = prior->columns, q = prior->rank;
  Regression own = regression_of(prior, cluster);
  double mass = cluster_mass(cluster);
  memcpy(own.root, own.scatter, q * (q + p) * sizeof(double));
  add_gaps(prior, prior->kappa * mass / (prior->kappa + mass), own.mean, cluster->mean, prior->mean,
           own.root, own.whitened);
  for (size_t h = 0; h < q; h++)
    own.root[h * q + h] += 1 / regression_loading_variance(prior, cluster->strengths[h]);
  if (!cholesky(prior->rank, own.root)) own.root[0] = NAN;
  for (size_t h = 0; h < q; h++) {
    double *row = own.whitened + h * p, inverse = 1 / own.root[h * q + h];
    for (size_t l = 0; l < h; l++) add_scaled(p, -own.root[h * q + l], own.whitened + l * p, row);
    for (size_t j = 0; j < p; j++) row[j] *= inverse;
  }
}

void regression_reduce(const Prior *prior, const Cluster *cluster, double *scale) {
  const double *row = regression_of(prior, cluster).whitened;
  for (int h = 0; h < prior->rank; h++, row += prior->columns)
    for (int j = 0; j < prior->columns; j++) scale[j] -= row[j] * row[j];
}

// docs/dirichlet-methods.md: Factors.
double regression_score(const Prior *prior, const Cluster *cluster) {
  const double *root = regression_of(prior, cluster).root;
  double score = 0;
  for (int h = 0; h < prior->rank; h++) {
    int strength = cluster->strengths[h];
    double pivot = root[h * prior->rank + h];
    score += log(strength ? (1 - OFF_CHANCE) / (STRENGTHS - 1) : OFF_CHANCE) -
             prior->columns * log(pivot * pivot * regression_loading_variance(prior, strength)) / 2;
  }
  return score;
}

void regression_loadings(const Prior *prior, const Cluster *cluster, const double *noise,
                         Stream *stream, double *loadings) {
  size_t p = prior->columns, q = prior->rank;
  Regression own = regression_of(prior, cluster);
  memcpy(loadings, own.whitened, q * p * sizeof *loadings);
  for (size_t h = q; h-- > 0;) {
    double *row = loadings + h * p, inverse = cluster->strengths[h] ? 1 / own.root[h * q + h] : 0;
    if (stream && cluster->strengths[h])
      for (size_t j = 0; j < p; j++) row[j] += sqrt(noise[j]) * stream_normal(stream);
    for (size_t l = h + 1; l < q; l++) add_scaled(p, -own.root[l * q + h], loadings + l * p, row);
    for (size_t j = 0; j < p; j++) row[j] *= inverse;
  }
}

// Keeps the new strength if it raises the score by more than `least`.
static void try_strength(const Prior *prior, Cluster *cluster, int factor, int strength,
                         double least) {
  uint8_t earlier = cluster->strengths[factor];
  double score = cluster_score(prior, cluster);
  cluster->strengths[factor] = (uint8_t)strength;
  cluster_refresh(prior, cluster);
  if (cluster_score(prior, cluster) - score > least) return;
  cluster->strengths[factor] = earlier;
  cluster_refresh(prior, cluster);
}

void regression_draw_strengths(const Prior *prior, Cluster *cluster, Stream *stream) {
  int factor = (int)stream_below(stream, prior->rank);
  int strength = cluster->strengths[factor] + (stream_uniform(stream) < 0.5 ? 1 : -1);
  if (strength >= 0 && strength < STRENGTHS)
    try_strength(prior, cluster, factor, strength, stream_log_uniform(stream));
}

// matrix = axes x matrix, which has `columns` columns.
static void rotate(int q, const double *axes, int columns, double *matrix, double *work) {
  kernels()->multiply(q, q, columns, by_rows(axes, q), matrix, work);
  memcpy(matrix, work, (size_t)q * columns * sizeof *matrix);
}

// Many columns pin down the loadings times the scores, and the noise over the scales, so Gibbs
// steps take long to share those out. This gives the scales a mean of 1, and the scores their
// prior's moments.
static void standardize(const Prior *prior, Cluster *cluster, double *work) {
  int p = prior->columns, q = prior->rank;
  Regression own = regression_of(prior, cluster);
  double size = cluster->size, factor = size / cluster_mass(cluster);
  for (int h = 0; h < q; h++) own.scatter[h * q + h] += RIDGE;
  if (cholesky(q, own.scatter)) {
    triangle_invert(q, own.scatter);
    rotate(q, own.scatter, p, own.products, work);
  }
  for (int i = 0; i < q * p; i++) own.products[i] *= sqrt(size * factor);
  for (int j = 0; j < p; j++) cluster->scatter[j] *= factor;
  cluster->excess = 0;
  memset(own.mean, 0, (size_t)q * (1 + q) * sizeof(double));
  for (int h = 0; h < q; h++) own.scatter[h * q + h] = size;
}

// Of standardized scores. Gives the variance along each axis, in units of the noise.
static bool turn_to_axes(const Prior *prior, Cluster *cluster, double *loadings, double *eigen_work,
                         double *signals) {
  int p = prior->columns, q = prior->rank;
  double *products = regression_of(prior, cluster).products, axes[MOST_FACTORS * MOST_FACTORS];
  for (int i = 0; i < q * p; i++)
    loadings[i] = products[i] / cluster->size *
                  sqrt(cluster->student.precision[i % p] * (prior->df + cluster->size));
  kernels()->row_products(q, p, loadings, loadings, axes);
  if (!symmetric_eigen(q, axes, signals, eigen_work)) return false;
  rotate(q, axes, p, products, loadings);
  return true;
}

void regression_prune(const Prior *prior, Cluster *cluster, double *loadings, double *eigen_work) {
  double signals[MOST_FACTORS];
  standardize(prior, cluster, loadings);
  bool is_turned = turn_to_axes(prior, cluster, loadings, eigen_work, signals);
  for (int h = 0; is_turned && h < prior->rank; h++) {
    double steps = log(fmax(1, signals[h] / weakest_signal(prior))) / log(STRENGTH_STEP);
    cluster->strengths[h] = (uint8_t)fmin(1 + round(steps), STRENGTHS - 1);
  }
  cluster_refresh(prior, cluster);
  // The scores were fitted to these rows, so a factor must also pay for what it tells of them.
  for (int h = 0; is_turned && h < prior->rank; h++)
    try_strength(prior, cluster, h, 0, -cluster->size * log1p(fmax(0, signals[h])) / 2);
}
