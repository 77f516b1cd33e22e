#include "dp/posterior.h"

#include "dp/access.h"
#include "mixture/survey.h"
#include <gsl/gsl_sort_double.h>
#include <string.h>

static Status find_dependent_column(Run *run, Setting *setting) {
  SCOPED Arena arena = {0};
  const Dataset *data = &setting->spread;
  Moments *moments = arena_alloc(&arena, data->columns, sizeof *moments);
  Status status = moments ? dataset_moments(run, data, NULL, moments) : run_out_of_memory(run);
  Survey survey;
  if (!status)
    status =
        survey_take(run, &arena, &(Rows){.data = *data}, moments, 64 + 2 * (size_t)data->columns,
                    setting->prior.is_dense, stream_from_seed(0), &survey);
  if (status) return status;
  int dependent = survey.whole.dependent_column;
  setting->dependent_column = dependent >= 0 ? survey.column_order[dependent] : survey.copy;
  return STATUS_OK;
}

Status setting_new(Run *run, Arena *arena, const Dataset *data, const PriorChoice *choice,
                   Setting *setting) {
  *setting = (Setting){data, .widths = arena_doubles(arena, data->columns), .dependent_column = -1};
  Status status = prior_new(run, arena, data, choice, &setting->prior, setting->widths);
  if (status) return status;
  setting->spread = rows_spread(arena, data, setting->widths);
  if (arena->failed) return run_out_of_memory(run);
  return setting->prior.learns_scale ? find_dependent_column(run, setting) : STATUS_OK;
}

Status posterior_breakdown(Run *run) {
  return run_fail(run, STATUS_INVALID,
                  "a cluster's covariance became singular; the prior is far out of scale with "
                  "the data");
}

// Clusters of one size go in the order of their first rows, so that equal partitions read alike.
static Status sort_clusters(Run *run, size_t rows, Estimate *estimate) {
  SCOPED Arena arena = {0};
  Clusters *clusters = &estimate->clusters;
  size_t count = clusters->count, *order = arena_alloc(&arena, count, sizeof *order);
  double *sizes = arena_doubles(&arena, count), *keys = arena_doubles(&arena, count);
  int32_t *ranks = arena_alloc(&arena, count, sizeof *ranks);
  Cluster *unsorted = arena_alloc(&arena, count, sizeof *unsorted);
  if (arena.failed) return run_out_of_memory(run);
  for (size_t i = 0; i < rows; i++)
    if (sizes[estimate->labels[i]]++ == 0) keys[estimate->labels[i]] = (double)i / (double)rows;
  for (size_t c = 0; c < count; c++) keys[c] -= sizes[c];
  gsl_sort_index(order, keys, 1, count);
  memcpy(unsorted, clusters->each, count * sizeof *unsorted);
  for (size_t rank = 0; rank < count; rank++) {
    ranks[order[rank]] = (int32_t)rank;
    clusters->each[rank] = unsorted[order[rank]];
    estimate->sizes[rank] = sizes[order[rank]];
  }
  for (size_t i = 0; i < rows; i++) estimate->labels[i] = ranks[estimate->labels[i]];
  while (estimate->sizes[clusters->count - 1] == 0) clusters_remove(clusters, clusters->count - 1);
  return STATUS_OK;
}

Status estimate_finish(Run *run, const Setting *setting, bool relabel, Estimate *estimate) {
  Clusters *clusters = &estimate->clusters;
  size_t rows = setting->data->rows;
  estimate->sizes = arena_doubles(clusters->arena, clusters->count);
  estimate->groups = predictive_new(clusters->arena, &clusters->prior, clusters->count);
  if (clusters->arena->failed) return run_out_of_memory(run);
  Status status = STATUS_OK;
  if (relabel) {
    predictive_add(&estimate->groups, clusters, (double)rows, 1, false);
    status = predictive_apply(run, &estimate->groups, setting->data,
                              (Prediction){.labels = estimate->labels});
    estimate->groups.count = 0;
  }
  if (!status) status = sort_clusters(run, rows, estimate);
  if (!status) predictive_add(&estimate->groups, clusters, (double)rows, 1, false);
  return status;
}

void estimate_component(const Estimate *estimate, const Dataset *data, int cluster, double *mean,
                        double *covariance) {
  const Prior *prior = &estimate->clusters.prior;
  const Cluster *own = &estimate->clusters.each[cluster];
  double *scale = prior_work_matrix(prior, 0), df = prior->df + own->size;
  double divisor = df > prior->order + 1 ? df - prior->order - 1 : df;
  cluster_scale(prior, own, scale);
  for (int i = 0; i < data->columns; i++) {
    mean[i] = data->center[i] + data->scale[i] * own->student.location[i];
    for (int j = 0; j < data->columns; j++) {
      int low = i < j ? i : j, high = i + j - low;
      double entry =
          prior->is_dense || i == j ? scale[prior_diagonal(prior, high) - (high - low)] : 0;
      *covariance++ = entry / divisor * (data->scale[i] * data->scale[j]);
    }
  }
}
