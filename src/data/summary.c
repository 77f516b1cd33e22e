#include "data/summary.h"

#include "data/relations.h"
#include "parallel/blocks.h"
#include <math.h>

// In standard deviations: values this close differ by rounding alone.
static const double SAME = 1e-9;

static double z_score(const Dataset *data, const Moments *moments, int column, size_t row) {
  return (data->values[column][row] - moments[column].mean) / sqrt(moments[column].variance);
}

static bool is_copy(const Dataset *data, const Moments *moments, int a, int b, double sign) {
  bool differs = false;
  for (size_t i = 0; i < data->rows && !differs; i++) {
    double x = z_score(data, moments, a, i), y = z_score(data, moments, b, i);
    differs = !(fabs(x - sign * y) < SAME) && !(isnan(x) && isnan(y));
  }
  return !shard_any(data->shard, differs);
}

// Columns that differ do so within a few rows, so a fingerprint of those leaves few pairs to check.
static void find_copy(const Dataset *data, const Moments *moments, double *prints,
                      DataSummary *summary) {
  size_t step = data->rows / 64 + 1;
  for (int b = 0; b < data->columns; b++)
    for (size_t i = 0; i < data->rows; i += step)
      if (!isnan(data->values[b][i]))
        prints[b] += sqrt((double)i + 2) * z_score(data, moments, b, i);
  shard_add(data->shard, prints, data->columns);
  for (int b = 0; b < data->columns; b++) {
    for (int a = 0; a < b; a++) {
      if (fabs(fabs(prints[a]) - fabs(prints[b])) > 1e4 * SAME) continue;
      if (!is_copy(data, moments, a, b, 1) && !is_copy(data, moments, a, b, -1)) continue;
      summary->original = a;
      summary->copy = b;
      return;
    }
  }
}

static void add_count(void *context, size_t first, size_t count, int worker, double *sums) {
  (void)worker;
  const Rows *rows = context;
  for (size_t i = first; i < first + count; i++) {
    int j = 0;
    while (rows_have_missing(rows) && j < rows->data.columns && isnan(rows->data.values[j][i])) j++;
    double weight = j == rows->data.columns ? 0 : rows->weights ? rows->weights[i] : 1;
    sums[0] += weight;
    sums[1] += weight > 0;
  }
}

static Status count_rows(Run *run, Problem *problem) {
  SCOPED Arena arena = {0};
  BlockSum plan = block_sum_plan(run, &arena, &problem->rows.data, 2);
  if (arena.failed) return run_out_of_memory(run);
  double sums[2];
  Status status = block_sum_run(run, &plan, add_count, &problem->rows, sums);
  problem->count = sums[0];
  problem->distinct = sums[1];
  return status;
}

static Status describe_columns(Run *run, Arena *arena, const Rows *rows, const Moments *moments,
                               int dependent, DataSummary *summary) {
  size_t p = rows->data.columns;
  const Dataset *drawn = &summary->sample.rows.data;
  const double **values = arena_alloc(arena, p, sizeof *values);
  double *center = arena_doubles(arena, 3 * p + 2 * drawn->rows), *scale = center + p;
  Ties *ties = arena_alloc(arena, p, sizeof *ties);
  if (arena->failed) return run_out_of_memory(run);
  double *variance = scale + p;
  Problem *whole = &summary->whole;
  *whole = (Problem){.rows = *rows, .variance = variance, .ties = ties, .dependent_column = -1};
  for (size_t j = 0; j < p; j++) {
    int own = summary->column_order[j];
    values[j] = rows->data.values[own];
    center[j] = rows->data.center[own];
    scale[j] = rows->data.scale[own];
    variance[j] = moments[own].variance / (scale[j] * scale[j]);
    ties[j] = ties_find(drawn->values[j], summary->sample.rows.weights, drawn->rows, variance[j],
                        variance + p);
    if (own == dependent) whole->dependent_column = (int)j;
  }
  whole->rows.data.values = values;
  whole->rows.data.center = center;
  whole->rows.data.scale = scale;
  summary->sample = (Problem){summary->sample.rows, 0, 0, variance, ties, whole->dependent_column};
  return STATUS_OK;
}

Status summary_take(Run *run, Arena *arena, const Rows *rows, const Moments *moments,
                    SampleDesign design, DataSummary *summary) {
  Sample sample;
  Status status = sample_draw(run, arena, rows, design.size, design.stream, &sample);
  double *prints = arena_doubles(arena, rows->data.columns);
  if (status || arena->failed) return status ? status : run_out_of_memory(run);
  *summary = (DataSummary){.sample.rows = sample.rows,
                           .column_order = sample.column_order,
                           .is_sample_all = sample.is_all,
                           .copy = -1};

  // Any two columns of two rows are copies.
  if (sample.rows.data.rows > 3) find_copy(&rows->data, moments, prints, summary);
  int dependent = -1;
  if (design.for_dense) status = relations_find(run, &sample, &dependent);
  if (!status) status = describe_columns(run, arena, rows, moments, dependent, summary);
  if (!status) status = count_rows(run, &summary->sample);
  if (!status) status = count_rows(run, &summary->whole);
  if (sample.is_all) summary->whole.distinct = summary->sample.distinct;
  return status;
}
