#include "dp/posterior.h"

#include "data/summary.h"
#include "dp/access.h"
#include <gsl/gsl_sort_double.h>
#include <string.h>

enum { SCREENED_ROWS = 4096 };

// Interquartile ranges in standard deviations. Below the first, rounding swamps a column. Below the
// second, one row that is wild in two columns can make them seem dependent.
static const double SWAMPED_RANGE = 1e-6, MISLEADING_RANGE = 1e-4;

static Status survey_dependence(Run *run, const Dataset *data, Setting *setting) {
  SCOPED Arena arena = {0};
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

// What holds for all the rows holds for a sample, which is quicker to rule out.
static Status find_dependent_column(Run *run, Setting *setting) {
  SCOPED Arena arena = {0};
  Dataset sample = rows_sample(&arena, &setting->spread, SCREENED_ROWS);
  Status status = arena.failed ? run_out_of_memory(run) : survey_dependence(run, &sample, setting);
  if (status || setting->dependent_column < 0) return status;
  return survey_dependence(run, &setting->spread, setting);
}

static bool find_wild_cell(const Dataset *data, const Sketch *sketches, double least_range,
                           Setting *setting) {
  for (int j = 0; j < data->columns; j++) {
    double range = sketches[j].interquartile_range;
    if (range == 0 || range > least_range) continue;
    double *row = prior_work_vector(&setting->prior, 0);
    double low = rows_extreme(data, data->values[j], -1, row);
    double high = rows_extreme(data, data->values[j], 1, row);
    setting->wild_column = j;
    setting->wild_value = high - data->center[j] > data->center[j] - low ? high : low;
    return true;
  }
  return false;
}

Status setting_new(Run *run, Arena *arena, const Dataset *data, const PriorChoice *choice,
                   Setting *setting) {
  *setting = (Setting){data, .widths = arena_doubles(arena, data->columns), .dependent_column = -1,
                       .wild_column = -1};
  const Sketch *sketches = sketch_columns(arena, data);
  if (arena->failed) return run_out_of_memory(run);
  Status status = prior_new(run, arena, data, choice, sketches, &setting->prior);
  setting->spread = *data;
  if (status || !setting->prior.learns_scale) return status;
  if (find_wild_cell(data, sketches, SWAMPED_RANGE, setting)) return STATUS_OK;
  for (int j = 0; j < data->columns; j++)
    setting->widths[j] = sketches[j].is_coarse ? sketches[j].step : 0;
  setting->spread = rows_spread(arena, data, setting->widths);
  status = arena->failed ? run_out_of_memory(run) : find_dependent_column(run, setting);
  if (setting->dependent_column >= 0 && find_wild_cell(data, sketches, MISLEADING_RANGE, setting))
    setting->dependent_column = -1;
  return status;
}

Status posterior_breakdown(Run *run) {
  return run_fail(run, STATUS_INVALID,
                  "a cluster's covariance became singular; the prior is far out of scale with "
                  "the data");
}

// Clusters of one size go in the order of their first rows, so that equal partitions read alike.
static Status sort_clusters(Run *run, const Dataset *data, Estimate *estimate) {
  SCOPED Arena arena = {0};
  Clusters *clusters = &estimate->clusters;
  size_t count = clusters->count, *order = arena_alloc(&arena, count, sizeof *order);
  double *sizes = arena_doubles(&arena, 2 * count);
  int32_t *ranks = arena_alloc(&arena, count, sizeof *ranks);
  Cluster *unsorted = arena_alloc(&arena, count, sizeof *unsorted);
  if (arena.failed) return run_out_of_memory(run);
  size_t rows = data->rows, bytes = 2 * count * sizeof *sizes;
  double *keys = sizes + count, total = (double)dataset_total_rows(data);
  shard_await(data->shard, sizes, bytes);
  for (size_t i = 0; i < rows; i++)
    if (sizes[estimate->labels[i]]++ == 0)
      keys[estimate->labels[i]] = (double)(data->shard.first + i) / total;
  shard_pass(data->shard, sizes, bytes);
  shard_conclude(data->shard, sizes, bytes);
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

static Status order_groups(Run *run, const Dataset *data, Estimate *estimate) {
  Status status = sort_clusters(run, data, estimate);
  estimate->groups.count = 0;
  if (!status)
    predictive_add(&estimate->groups, &estimate->clusters, (double)dataset_total_rows(data), 1,
                   false);
  return status;
}

Status estimate_finish(Run *run, const Setting *setting, Estimate *estimate) {
  const Dataset *data = setting->data;
  Clusters *clusters = &estimate->clusters;
  estimate->sizes = arena_doubles(clusters->arena, clusters->count);
  estimate->groups = predictive_new(clusters->arena, &clusters->prior, clusters->count);
  if (clusters->arena->failed) return run_out_of_memory(run);
  bool is_spread = false;
  for (int j = 0; j < data->columns; j++) is_spread |= setting->widths[j] > 0;
  Status status = order_groups(run, data, estimate);
  if (status || !is_spread) return status;
  status = predictive_apply(run, &estimate->groups, data, (Prediction){.labels = estimate->labels});
  return status ? status : order_groups(run, data, estimate);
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
    int first = prior->is_dense ? 0 : i;
    for (int j = first; j < first + prior->order; j++) {
      int low = i < j ? i : j, high = i + j - low;
      double entry = scale[prior_diagonal(prior, high) - (high - low)];
      *covariance++ = entry / divisor * (data->scale[i] * data->scale[j]);
    }
  }
}
