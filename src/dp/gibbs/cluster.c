#include "dp/gibbs/cluster.h"

#include "dp/access.h"
#include <math.h>
#include <string.h>

// The kernels may use the first two of the prior's work vectors.
enum { RESIDUAL = 2, SUMS, ROW };

// An update of the inverse that changes the log determinant by more loses too many digits.
static const double SAFE_LOG_CHANGE = 14;

static size_t cluster_size(const Prior *prior) {
  return 2 * (prior->stride + prior->size);
}

Cluster cluster_new(Arena *arena, const Prior *prior) {
  Cluster cluster = {.mean = arena_doubles(arena, cluster_size(prior))};
  if (!cluster.mean) return cluster;
  cluster.scatter = cluster.mean + prior->stride;
  cluster.student.location = cluster.scatter + prior->size;
  cluster.student.precision = cluster.student.location + prior->stride;
  return cluster;
}

void cluster_copy(const Prior *prior, Cluster *to, const Cluster *from) {
  memcpy(to->mean, from->mean, cluster_size(prior) * sizeof(double));
  to->size = from->size;
  to->student.join = from->student.join;
  to->student.leave = from->student.leave;
  to->log_det = from->log_det;
}

void cluster_clear(const Prior *prior, Cluster *cluster) {
  cluster->size = 0;
  memset(cluster->mean, 0, (prior->stride + prior->size) * sizeof(double));
}

static double *residual(const Prior *prior, const double *point, const double *origin) {
  double *restrict gap = prior_work_vector(prior, RESIDUAL);
  for (size_t j = 0; j < prior->stride; j++) gap[j] = point[j] - origin[j];
  return gap;
}

// Adds `weight` rows at one point, by the update of Chan, Golub and LeVeque (1983).
void cluster_add_row(const Prior *prior, Cluster *cluster, const double *row, double weight) {
  const double *gap = residual(prior, row, cluster->mean);
  double share = weight / (cluster->size + weight);
  prior->kernel->add_outer(prior->columns, share * cluster->size, gap, cluster->scatter);
  for (size_t j = 0; j < prior->stride; j++) cluster->mean[j] += share * gap[j];
  cluster->size += weight;
}

void cluster_add_sums(const Prior *prior, Cluster *cluster, double size, const double *origin,
                      const double *sums, const double *products) {
  size_t p = prior->columns, stride = prior->stride;
  double *scatter = cluster->scatter, *mean = prior_work_vector(prior, ROW);
  for (size_t i = 0; i < p; i++) {
    scatter[prior_diagonal(prior, (int)i)] += products[prior->is_dense ? i * p + i : i];
    for (size_t j = 0; prior->is_dense && j < i; j++)
      scatter[j * stride + i] = scatter[i * stride + j] += products[i * p + j];
    mean[i] = sums[i] / size;
  }
  prior->kernel->add_outer(prior->columns, -size, mean, scatter);
  for (size_t j = 0; j < p; j++) mean[j] += origin[j];
  cluster_add_row(prior, cluster, mean, size);
}

void cluster_add_tile(const Prior *prior, Cluster *cluster, Tile tile, const double *weights,
                      double size) {
  double *sums = prior_work_vector(prior, SUMS), *products = prior_work_matrix(prior, 0);
  memset(sums, 0, prior->columns * sizeof *sums);
  memset(products, 0, (size_t)prior->order * prior->columns * sizeof *products);
  if (prior->is_dense)
    kernels()->dense_scatter(tile, cluster->mean, weights, sums, products);
  else
    kernels()->low_rank_scatter(tile, cluster->mean, weights, 0, tile.values, sums, products,
                                products);
  cluster_add_sums(prior, cluster, size, cluster->mean, sums, products);
}

void cluster_scale(const Prior *prior, const Cluster *cluster, double *scale) {
  for (size_t i = 0; i < prior->size; i++) scale[i] = prior->scale[i] + cluster->scatter[i];
  double weight = prior->kappa * cluster->size / (prior->kappa + cluster->size);
  prior->kernel->add_outer(prior->columns, weight, residual(prior, cluster->mean, prior->mean),
                           scale);
}

// A row's weight is the ratio of the cluster's scores with it and without it. For one of the
// cluster's own rows that needs no removal, since a determinant's change follows from the inverse.
static void set_student(const Prior *prior, Cluster *cluster) {
  double size = cluster->size, kappa = prior->kappa + size, df = prior->df + size;
  double pull = prior->kappa / kappa, term = prior_size_term(prior, size);
  Student *student = &cluster->student;
  for (size_t j = 0; j < prior->stride; j++)
    student->location[j] = cluster->mean[j] + pull * (prior->mean[j] - cluster->mean[j]);
  student->join = (StudentTerms){prior_size_term(prior, size + 1) - term - cluster->log_det / 2,
                                 -(df + 1) / 2, kappa / (kappa + 1)};
  student->leave = (StudentTerms){-INFINITY, 0, 0};
  if (size >= 2)
    student->leave = (StudentTerms){term - prior_size_term(prior, size - 1) - cluster->log_det / 2,
                                    (df - 1) / 2, -kappa / (kappa - 1)};
}

void cluster_refresh(const Prior *prior, Cluster *cluster) {
  cluster_scale(prior, cluster, cluster->student.precision);
  cluster->log_det = prior->kernel->invert(prior->columns, cluster->student.precision,
                                           prior_work_vector(prior, 0));
  set_student(prior, cluster);
}

void cluster_unite(const Prior *prior, const Cluster *a, const Cluster *b, Cluster *whole) {
  if (whole != a) cluster_copy(prior, whole, a);
  cluster_add_row(prior, whole, b->mean, b->size);
  for (size_t i = 0; i < prior->size; i++) whole->scatter[i] += b->scatter[i];
  cluster_refresh(prior, whole);
}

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

double cluster_score(const Prior *prior, const Cluster *cluster) {
  return prior_size_term(prior, cluster->size) + prior->df * prior->log_det / 2 -
         (prior->df + cluster->size) * cluster->log_det / 2;
}

Clusters clusters_new(Arena *arena, const Prior *prior) {
  Clusters clusters = {prior_copy(arena, prior), arena, 0, 0, NULL};
  if (clusters_reserve(&clusters, 0)) clusters_refresh(&clusters);
  return clusters;
}

bool clusters_reserve(Clusters *clusters, int count) {
  if (count < clusters->capacity) return !clusters->arena->failed;
  int capacity = count + count / 2 + 2;
  Cluster *each = arena_alloc(clusters->arena, capacity, sizeof *each);
  if (!each) return false;
  for (int c = 0; c < capacity; c++)
    each[c] =
        c < clusters->capacity ? clusters->each[c] : cluster_new(clusters->arena, &clusters->prior);
  clusters->each = each;
  clusters->capacity = capacity;
  return !clusters->arena->failed;
}

bool clusters_copy(Clusters *to, const Clusters *from) {
  if (!clusters_reserve(to, from->count)) return false;
  to->count = from->count;
  to->prior.process = from->prior.process;
  prior_set_scale(&to->prior, from->prior.scale);
  for (int c = 0; c <= from->count; c++) cluster_copy(&to->prior, &to->each[c], &from->each[c]);
  return true;
}

bool clusters_append(Clusters *clusters, const Cluster *cluster) {
  if (!clusters_reserve(clusters, clusters->count + 1)) return false;
  Cluster *empty = &clusters->each[clusters->count++];
  cluster_copy(&clusters->prior, empty + 1, empty);
  if (cluster->size > 0) cluster_copy(&clusters->prior, empty, cluster);
  return true;
}

void clusters_remove(Clusters *clusters, int index) {
  Cluster gone = clusters->each[index], *last = &clusters->each[--clusters->count];
  clusters->each[index] = last[0];
  last[0] = last[1];
  last[1] = gone;
}

void clusters_refresh(Clusters *clusters) {
  for (int c = 0; c <= clusters->count; c++) cluster_refresh(&clusters->prior, &clusters->each[c]);
}

void clusters_grow(Clusters *clusters, double factor) {
  clusters->prior.size_terms = NULL;
  for (Cluster *c = clusters->each; c < clusters->each + clusters->count; c++) {
    c->size = fmax(1, c->size * factor);
    for (size_t i = 0; i < clusters->prior.size; i++) c->scatter[i] *= factor;
  }
  clusters_refresh(clusters);
}

bool clusters_from_labels(Clusters *clusters, const Dataset *data, const int32_t *labels,
                          int count) {
  if (!clusters_reserve(clusters, count)) return false;
  const Prior *prior = &clusters->prior;
  double *row = prior_work_vector(prior, ROW);
  clusters->count = count;
  for (int c = 0; c <= count; c++) cluster_clear(prior, &clusters->each[c]);
  for (size_t i = 0; i < data->rows; i++) {
    rows_read(data, i, row);
    cluster_add_row(prior, &clusters->each[labels[i]], row, 1);
  }
  clusters_refresh(clusters);
  return true;
}

// Given the clusters' precisions, which are drawn and then forgotten, the scale is Wishart.
static void learn_scale(Clusters *clusters, Stream *stream) {
  Prior *prior = &clusters->prior;
  double *precisions = prior_work_matrix(prior, 3), *scale = prior_work_matrix(prior, 4);
  memset(precisions, 0, 2 * prior->size * sizeof *precisions);
  for (int j = 0; j < prior->columns; j++) {
    precisions[prior_diagonal(prior, j)] = 1 / prior->scale_spread;
    scale[prior_diagonal(prior, j)] = prior->scale_floor[j];
  }
  for (const Cluster *c = clusters->each; c < clusters->each + clusters->count; c++)
    prior_add_wishart(prior, prior->df + c->size, c->student.precision, stream, precisions);
  prior->kernel->invert(prior->columns, precisions, prior_work_vector(prior, 0));
  prior_add_wishart(prior, prior->columns + clusters->count * prior->df, precisions, stream, scale);
  prior_set_scale(prior, scale);
}

void clusters_learn(Clusters *clusters, double rows, Stream *stream) {
  Prior *prior = &clusters->prior;
  if (prior->learns_alpha)
    prior->process.alpha = process_update_alpha(prior->process, rows, clusters->count, stream);
  if (prior->learns_scale) learn_scale(clusters, stream);
  clusters_refresh(clusters);
}

double clusters_log_density(const Clusters *clusters, double rows) {
  const Prior *prior = &clusters->prior;
  double sum = prior_log_density(prior) + process_log_tables(prior->process, rows, clusters->count);
  for (int c = 0; c < clusters->count; c++) sum += cluster_score(prior, &clusters->each[c]);
  return sum;
}

double clusters_log_scale_volume(const Clusters *clusters) {
  const Prior *prior = &clusters->prior;
  if (!prior->learns_scale) return 0;
  // As degrees of freedom, of which a Wishart matrix's rows lose 0 to order - 1.
  double information = prior->columns - (prior->order - 1) / 2.0;
  for (const Cluster *c = clusters->each; c < clusters->each + clusters->count; c++)
    information += prior->df * c->size / (prior->df + c->size);
  return -prior->columns * (prior->order + 1) / 4.0 * log(information);
}
