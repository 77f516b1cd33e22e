#include "dp/model/cluster.h"

#include "dp/model/categories.h"
#include "dp/model/regression.h"
#include <math.h>
#include <string.h>

// An update of the inverse that changes the log determinant by more loses too many digits.
static const double SAFE_LOG_CHANGE = 14;

static size_t cluster_numbers(const Prior *prior) {
  return 2 * (prior->stride + prior->size) + prior->categories.level_count + regression_size(prior);
}

Cluster cluster_new(Arena *arena, const Prior *prior) {
  Cluster cluster = {.mean = arena_doubles(arena, cluster_numbers(prior))};
  if (!cluster.mean) return cluster;
  cluster.scatter = cluster.mean + prior->stride;
  cluster.student.location = cluster.scatter + prior->size;
  cluster.student.precision = cluster.student.location + prior->stride;
  cluster.counts = cluster.student.precision + prior->size;
  cluster.regression = cluster.counts + prior->categories.level_count;
  return cluster;
}

void cluster_copy(const Prior *prior, Cluster *to, const Cluster *from) {
  memcpy(to->mean, from->mean, cluster_numbers(prior) * sizeof(double));
  to->size = from->size;
  to->excess = from->excess;
  to->tail = from->tail;
  memcpy(to->strengths, from->strengths, sizeof to->strengths);
  to->student.join = from->student.join;
  to->student.leave = from->student.leave;
  to->log_det = from->log_det;
}

void cluster_clear(const Prior *prior, Cluster *cluster) {
  cluster->size = 0;
  cluster->excess = 0;
  memset(cluster->counts, 0,
         (prior->categories.level_count + regression_size(prior)) * sizeof(double));
  memset(cluster->mean, 0, (prior->stride + prior->size) * sizeof(double));
}

static double *residual(const Prior *prior, const double *point, const double *origin) {
  double *restrict gap = prior_work_vector(prior, WORK_RESIDUAL);
  for (size_t j = 0; j < prior->stride; j++) gap[j] = point[j] - origin[j];
  return gap;
}

// Adds `weight` rows at one point, by the update of Chan, Golub and LeVeque (1983).
void cluster_add_row(const Prior *prior, Cluster *cluster, const double *row, double weight) {
  const double *gap = residual(prior, row, cluster->mean);
  double mass = cluster_mass(cluster), fraction = weight / (mass + weight);
  prior->kernel->add_outer(prior->columns, fraction * mass, gap, cluster->scatter);
  for (size_t j = 0; j < prior->stride; j++) cluster->mean[j] += fraction * gap[j];
  cluster->size += weight;
}

void cluster_add_sums(const Prior *prior, Cluster *cluster, double size, const double *origin,
                      const double *sums, const double *products) {
  size_t p = prior->columns, stride = prior->stride;
  double *scatter = cluster->scatter, *mean = prior_work_vector(prior, WORK_ROW);
  for (size_t i = 0; i < p; i++) {
    scatter[prior_diagonal(prior, (int)i)] += products[prior->is_dense ? i * p + i : i];
    mean[i] = sums[i] / size;
    if (!prior->is_dense) continue;
    for (size_t j = 0; j < i; j++) {
      scatter[i * stride + j] += products[i * p + j];
      scatter[j * stride + i] = scatter[i * stride + j];
    }
  }
  prior->kernel->add_outer(prior->columns, -size, mean, scatter);
  for (size_t j = 0; j < p; j++) mean[j] += origin[j];
  cluster_add_row(prior, cluster, mean, size);
}

void cluster_add_tile(const Prior *prior, Cluster *cluster, Tile tile, const double *weights,
                      double size) {
  double *sums = prior_work_vector(prior, WORK_SUMS), *products = prior_work_matrix(prior, 0);
  memset(sums, 0, prior->columns * sizeof *sums);
  memset(products, 0, (size_t)prior->order * prior->columns * sizeof *products);
  if (prior->is_dense)
    kernels()->dense_scatter(tile, cluster->mean, weights, sums, products);
  else
    kernels()->low_rank_scatter(tile, cluster->mean, weights, 0, tile.values, sums, products,
                                products);
  cluster_add_sums(prior, cluster, size, cluster->mean, sums, products);
}

// docs/dirichlet-methods.md: The collapsed model.
void cluster_scale(const Prior *prior, const Cluster *cluster, double *scale) {
  for (size_t i = 0; i < prior->size; i++) scale[i] = prior->scale[i] + cluster->scatter[i];
  double weight = prior->kappa * cluster_mass(cluster) / (prior->kappa + cluster_mass(cluster));
  prior->kernel->add_outer(prior->columns, weight, residual(prior, cluster->mean, prior->mean),
                           scale);
  if (prior->rank) regression_reduce(prior, cluster, scale);
}

// A row's weight is the ratio of the cluster's scores with it and without it. For one of the
// cluster's own rows that needs no removal, since a determinant's change follows from the inverse.
// docs/dirichlet-methods.md: Collapsed Gibbs sampling.
static void set_student(const Prior *prior, Cluster *cluster) {
  double size = cluster->size, kappa = prior->kappa + cluster_mass(cluster), df = prior->df + size;
  double shrinkage = prior->kappa / kappa, term = prior_size_term(prior, size);
  Student *student = &cluster->student;
  for (size_t j = 0; j < prior->stride; j++)
    student->location[j] = cluster->mean[j] + shrinkage * (prior->mean[j] - cluster->mean[j]);
  student->join = (StudentTerms){
      .constant = prior_size_term(prior, size + 1) - term - cluster->log_det / 2,
      .power = -(df + 1) / 2,
      .step = kappa / (kappa + 1),
  };
  student->leave = (StudentTerms){.constant = -INFINITY};
  if (size < 2) return;
  student->leave = (StudentTerms){
      .constant = term - prior_size_term(prior, size - 1) - cluster->log_det / 2,
      .power = (df - 1) / 2,
      .step = -kappa / (kappa - 1),
  };
}

void cluster_refresh(const Prior *prior, Cluster *cluster) {
  if (prior->rank) regression_refresh(prior, cluster);
  cluster_scale(prior, cluster, cluster->student.precision);
  cluster->log_det = prior_invert(prior, cluster->student.precision);
  set_student(prior, cluster);
}

void cluster_unite(const Prior *prior, const Cluster *a, const Cluster *b, Cluster *whole) {
  double size = a->size + b->size;
  if (whole != a) cluster_copy(prior, whole, a);
  cluster_add_row(prior, whole, b->mean, cluster_mass(b));
  cluster_recount(whole, size);
  for (int l = 0; l < prior->categories.level_count; l++) whole->counts[l] += b->counts[l];
  for (size_t i = 0; i < prior->size; i++) whole->scatter[i] += b->scatter[i];
  cluster_refresh(prior, whole);
}

// docs/dirichlet-methods.md: Collapsed Gibbs sampling.
void cluster_move_row(const Prior *prior, Cluster *cluster, const double *row, double sign) {
  Student *student = &cluster->student;
  double change = prior->kernel->update_inverse(
      prior->columns, sign > 0 ? student->join.step : student->leave.step,
      residual(prior, row, student->location), student->precision, prior_work_vector(prior, 0));
  cluster_add_row(prior, cluster, row, sign);
  cluster->log_det += change;
  if (fabs(change) < SAFE_LOG_CHANGE)
    set_student(prior, cluster);
  else
    cluster_refresh(prior, cluster);
}

// docs/dirichlet-methods.md: The collapsed model.
double cluster_score(const Prior *prior, const Cluster *cluster) {
  double score = prior_size_term(prior, cluster->size) + prior->df * prior->log_det / 2 -
                 (prior->df + cluster->size) * cluster->log_det / 2;
  if (prior->rank) score += regression_score(prior, cluster);
  if (prior->has_tails)
    score += log(TAIL_CHANCES[cluster->tail]) -
             prior->columns *
                 log((prior->kappa + cluster_mass(cluster)) / (prior->kappa + cluster->size)) / 2;
  return prior->categories.columns ? score + categories_score(&prior->categories, cluster->counts)
                                   : score;
}
