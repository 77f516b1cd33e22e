#include "dp/model/clusters.h"

#include "data/dataset.h"
#include "dp/model/categories.h"
#include "dp/model/regression.h"
#include <math.h>
#include <string.h>

Clusters clusters_new(Arena *arena, const Prior *prior) {
  Clusters clusters = {.prior = prior_copy(arena, prior), .arena = arena};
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
  Cluster *empty = &clusters->each[clusters->count];
  clusters->count++;
  cluster_copy(&clusters->prior, empty + 1, empty);
  if (cluster->size > 0) cluster_copy(&clusters->prior, empty, cluster);
  return true;
}

void clusters_remove(Clusters *clusters, int index) {
  clusters->count--;
  Cluster gone = clusters->each[index], *last = &clusters->each[clusters->count];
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

void clusters_add_row(const Clusters *clusters, const Dataset *data, size_t row, Cluster *cluster) {
  const Prior *prior = &clusters->prior;
  Marks marks = clusters->marks;
  double *cells = prior_work_vector(prior, WORK_ROW), size = cluster->size;
  dataset_read_row(data, row, cells);
  double weight = marks.weights ? marks.weights[row] : 1;
  double mass = marks.scales ? weight * marks.scales[row] : weight;
  if (marks.scores)
    regression_add_row(prior, cluster, cells, marks.scores + row * prior->rank, mass);
  cluster_add_row(prior, cluster, cells, mass);
  if (!marks.scales) return;
  cluster_recount(cluster, size + weight);
  categories_count(&prior->categories, marks.codes, row, weight, cluster->counts);
}

bool clusters_from_labels(Clusters *clusters, const Dataset *data, const int32_t *labels,
                          int count) {
  if (!clusters_reserve(clusters, count)) return false;
  const Prior *prior = &clusters->prior;
  clusters->count = count;
  for (int c = 0; c <= count; c++) cluster_clear(prior, &clusters->each[c]);
  for (size_t i = 0; i < data->rows; i++)
    clusters_add_row(clusters, data, i, &clusters->each[labels[i]]);
  clusters_refresh(clusters);
  return true;
}

// Given the clusters' precisions, which are drawn and then forgotten, the scale is Wishart.
// docs/dirichlet-methods.md: The collapsed model.
static void learn_scale(Clusters *clusters, Stream *stream) {
  Prior *prior = &clusters->prior;
  double *precisions = prior_work_matrix(prior, WORK_PRECISIONS);
  double *scale = prior_work_matrix(prior, WORK_SCALE);
  memset(precisions, 0, prior->size * sizeof *precisions);
  memset(scale, 0, prior->size * sizeof *scale);
  for (int j = 0; j < prior->columns; j++) {
    precisions[prior_diagonal(prior, j)] = 1 / prior->hyperscale;
    scale[prior_diagonal(prior, j)] = prior->scale_floor[j];
  }
  for (const Cluster *c = clusters->each; c < clusters->each + clusters->count; c++)
    prior_add_wishart(prior, prior->df + c->size, c->student.precision, stream, precisions);
  prior_invert(prior, precisions);
  prior_add_wishart(prior, prior->hyper_df + clusters->count * prior->df, precisions, stream,
                    scale);
  prior_set_scale(prior, scale);
}

void clusters_learn(Clusters *clusters, double rows, Stream *stream) {
  Prior *prior = &clusters->prior;
  if (prior->learns_alpha)
    prior->process.alpha = process_update_alpha(prior->process, rows, clusters->count, stream);
  if (prior->learns_scale) learn_scale(clusters, stream);
  clusters_refresh(clusters);
}

// docs/dirichlet-methods.md: The collapsed model.
double clusters_log_density(const Clusters *clusters, double rows) {
  const Prior *prior = &clusters->prior;
  double sum = prior_log_density(prior) + process_log_tables(prior->process, rows, clusters->count);
  for (int c = 0; c < clusters->count; c++) sum += cluster_score(prior, &clusters->each[c]);
  return sum;
}

// docs/dirichlet-methods.md: Variational inference under a given prior.
double clusters_log_scale_volume(const Clusters *clusters) {
  const Prior *prior = &clusters->prior;
  if (!prior->learns_scale) return 0;
  // As degrees of freedom, of which a Wishart matrix's rows lose 0 to order - 1.
  double information = prior->hyper_df - (prior->order - 1) / 2.0;
  for (const Cluster *c = clusters->each; c < clusters->each + clusters->count; c++)
    information += prior->df * c->size / (prior->df + c->size);
  return -prior->columns * (prior->order + 1) / 4.0 * log(information);
}
