#include "dp/model/estimate.h"

#include <gsl/gsl_sort_double.h>
#include <stdlib.h>
#include <string.h>

// Counts each label's rows, on all ranks, and finds its first row as a fraction of them all.
static void count_labels(const Dataset *data, const Estimate *estimate, size_t count,
                         double *tally) {
  const int32_t *labels = estimate->labels;
  double *sizes = tally, *firsts = tally + count, total = (double)dataset_total_rows(data);
  size_t bytes = 2 * count * sizeof *tally;
  shard_await(data->shard, tally, bytes);
  for (size_t i = 0; i < data->rows; i++) {
    if (sizes[labels[i]] == 0) firsts[labels[i]] = (double)(data->shard.first + i) / total;
    sizes[labels[i]] += estimate->weights ? estimate->weights[i] : 1;
  }
  shard_pass(data->shard, tally, bytes);
  shard_conclude(data->shard, tally, bytes);
}

// Clusters of one size go in the order of their first rows, so that equal partitions read alike.
// Sums of weights can differ by less than that key does, and go without it.
Status estimate_sort(Run *run, const Dataset *data, Estimate *estimate) {
  SCOPED Arena arena = {0};
  Clusters *clusters = &estimate->clusters;
  size_t count = clusters->count, *order = arena_alloc(&arena, count, sizeof *order);
  double *sizes = arena_doubles(&arena, 2 * count);
  int32_t *ranks = arena_alloc(&arena, count, sizeof *ranks);
  Cluster *unsorted = arena_alloc(&arena, count, sizeof *unsorted);
  if (arena.failed) return run_out_of_memory(run);
  count_labels(data, estimate, count, sizes);
  double *keys = sizes + count;
  for (size_t c = 0; c < count; c++) keys[c] = (estimate->weights ? 0 : keys[c]) - sizes[c];
  gsl_sort_index(order, keys, 1, count);
  memcpy(unsorted, clusters->each, count * sizeof *unsorted);
  for (size_t rank = 0; rank < count; rank++) {
    ranks[order[rank]] = (int32_t)rank;
    clusters->each[rank] = unsorted[order[rank]];
    estimate->sizes[rank] = sizes[order[rank]];
  }
  for (size_t i = 0; i < data->rows; i++) estimate->labels[i] = ranks[estimate->labels[i]];
  while (estimate->sizes[clusters->count - 1] == 0) clusters_remove(clusters, clusters->count - 1);
  return STATUS_OK;
}

static Status order_groups(Run *run, const Dataset *data, Estimate *estimate) {
  Status status = estimate_sort(run, data, estimate);
  if (status) return status;
  estimate->groups.count = 0;
  predictive_add(&estimate->groups, &estimate->clusters, (double)dataset_total_rows(data), 1,
                 false);
  return STATUS_OK;
}

// The ranks add their rows in turn.
static void take_moments(const Dataset *data, Estimate *estimate) {
  Clusters *clusters = &estimate->clusters;
  const Prior *prior = &clusters->prior;
  size_t bytes = (prior->stride + prior->size) * sizeof(double);
  for (int c = 0; c < clusters->count; c++) {
    Cluster *own = &clusters->each[c];
    cluster_clear(prior, own);
    shard_await(data->shard, &own->size, sizeof own->size);
    shard_await(data->shard, own->mean, bytes);
    for (size_t i = 0; i < data->rows; i++)
      if (estimate->labels[i] == c) clusters_add_row(clusters, data, i, own);
    shard_pass(data->shard, &own->size, sizeof own->size);
    shard_pass(data->shard, own->mean, bytes);
    shard_conclude(data->shard, &own->size, sizeof own->size);
    shard_conclude(data->shard, own->mean, bytes);
  }
  clusters_refresh(clusters);
}

Status estimate_finish(Run *run, const Setting *setting, Estimate *estimate) {
  const Dataset *data = setting->data;
  Clusters *clusters = &estimate->clusters;
  estimate->sizes = arena_doubles(clusters->arena, clusters->count);
  estimate->groups = predictive_new(clusters->arena, &clusters->prior, clusters->count);
  if (clusters->arena->failed) return run_out_of_memory(run);
  Status status = order_groups(run, data, estimate);
  if (status || !setting_is_jittered(setting)) return status;
  status = predictive_apply(run, &estimate->groups, data,
                            (PredictiveOutputs){.labels = estimate->labels});
  if (!status) status = order_groups(run, data, estimate);
  if (!status) take_moments(data, estimate);
  return status;
}

// docs/dirichlet-methods.md: Point estimate and prediction.
void estimate_component(const Estimate *estimate, const Dataset *data, int cluster, double *mean,
                        double *covariance) {
  const Prior *prior = &estimate->clusters.prior;
  const Cluster *own = &estimate->clusters.each[cluster];
  double *scale = prior_work_matrix(prior, 0), divisor = cluster_divisor(prior, own);
  cluster_scale(prior, own, scale);
  for (int i = 0; i < data->columns; i++) {
    mean[i] = data->center[i] + data->scale[i] * own->student.location[i];
    int first = prior->is_dense ? 0 : i;
    for (int j = first; j < first + prior->order; j++) {
      // In the lower triangle, so far to the left of the diagonal.
      double entry = scale[prior_diagonal(prior, i > j ? i : j) - abs(i - j)];
      *covariance++ = entry / divisor * (data->scale[i] * data->scale[j]);
    }
  }
}
