#include "data/summary.h"

#include "data/anchors.h"
#include "data/bounds.h"
#include "parallel/blocks.h"
#include <math.h>

enum { COUNT, DISTINCT, CLASS_ROWS };

static bool has_cell(const Dataset *data, size_t row) {
  for (int j = 0; j < data->columns; j++)
    if (!isnan(data->values[j][row])) return true;
  return false;
}

static void add_counts(void *context, size_t first, size_t count, int worker, double *sums) {
  (void)worker;
  const Rows *rows = context;
  bool may_be_empty = rows_have_missing(rows) || rows_numbers(rows) == 0;
  for (size_t i = first; i < first + count; i++) {
    double weight = rows_weight(rows, i);
    if (weight == 0 || (may_be_empty && !has_cell(&rows->data, i))) continue;
    sums[COUNT] += weight;
    sums[DISTINCT]++;
    if (rows->known && rows->known[i] >= 0) sums[CLASS_ROWS + rows->known[i]]++;
  }
}

static Status count_rows(Run *run, Arena *arena, Problem *problem) {
  SCOPED Arena scratch = {0};
  size_t width = CLASS_ROWS + problem->rows.known_classes;
  BlockSum plan = block_sum_plan(run, &scratch, &problem->rows.data, width);
  double *sums = arena_doubles(arena, width);
  if (scratch.failed || arena->failed) return run_out_of_memory(run);
  Status status = block_sum_run(run, &plan, add_counts, &problem->rows, sums);
  problem->count = sums[COUNT];
  problem->distinct = sums[DISTINCT];
  problem->class_rows = sums + CLASS_ROWS;
  return status;
}

static Dataset in_order(Arena *arena, const Dataset *data, const int *order) {
  Dataset sorted = *data;
  const double **values = arena_alloc(arena, data->columns, sizeof *values);
  double *center = arena_doubles(arena, data->columns);
  double *scale = arena_doubles(arena, data->columns);
  if (arena->failed) return sorted;
  for (int j = 0; j < data->columns; j++) {
    values[j] = data->values[order[j]];
    center[j] = data->center[order[j]];
    scale[j] = data->scale[order[j]];
  }
  sorted.values = values;
  sorted.center = center;
  sorted.scale = scale;
  return sorted;
}

static Status describe_columns(Run *run, Arena *arena, const double *variances,
                               DataSummary *summary) {
  SCOPED Arena scratch = {0};
  const Rows *sample = &summary->sample.rows;
  const double *scale = summary->whole.rows.data.scale;
  int p = sample->data.columns;
  double *variance = arena_doubles(arena, p);
  double *work = arena_doubles(&scratch, 2 * sample->data.rows);
  Ties *ties = arena_alloc(arena, p, sizeof *ties);
  if (arena->failed || scratch.failed) return run_out_of_memory(run);
  for (int j = 0; j < p; j++) {
    variance[j] = variances[summary->column_order[j]] / (scale[j] * scale[j]);
    if (j >= rows_numbers(sample)) continue;
    ties[j] =
        ties_find(sample->data.values[j], sample->weights, sample->data.rows, variance[j], work);
  }
  summary->whole.variance = variance;
  summary->sample.variance = variance;
  summary->whole.ties = ties;
  summary->sample.ties = ties;
  return STATUS_OK;
}

static Status anchor_columns(Run *run, Arena *arena, DataSummary *summary) {
  const Problem *whole = &summary->whole;
  Anchor *anchors = arena_alloc(arena, rows_numbers(&whole->rows), sizeof *anchors);
  if (arena->failed) return run_out_of_memory(run);
  summary->whole.anchors = anchors;
  summary->sample.anchors = anchors;
  SCOPED Arena scratch = {0};
  Rows rows = whole->rows;
  Status status = STATUS_OK;
  if (rows.may_be_wild)
    status = bounds_blank_wild(run, &scratch, rows.weights, rows_numbers(&rows), &rows.data);
  return status ? status : anchors_find(run, &rows, whole->variance, anchors);
}

Status summary_take(Run *run, Arena *arena, const Rows *rows, const double *variances,
                    SampleDesign design, DataSummary *summary) {
  Sample sample;
  Status status = sample_draw(run, arena, rows, design.size, design.stream, &sample);
  if (status) return status;
  *summary = (DataSummary){.whole.rows = *rows,
                           .sample.rows = sample.rows,
                           .column_order = sample.column_order,
                           .is_sample_all = sample.is_all};
  summary->whole.column_order = sample.column_order;
  summary->sample.column_order = sample.column_order;
  summary->whole.rows.data = in_order(arena, &rows->data, sample.column_order);
  status = describe_columns(run, arena, variances, summary);
  if (!status && rows->needs_anchors) status = anchor_columns(run, arena, summary);
  if (!status) status = rows_keep_codes(run, arena, &summary->whole.rows);
  if (!status) status = count_rows(run, arena, &summary->sample);
  if (!status) status = count_rows(run, arena, &summary->whole);
  if (sample.is_all) summary->whole.distinct = summary->sample.distinct;
  return status;
}

Status summary_draw_again(Run *run, Arena *arena, const DataSummary *summary, SampleDesign design,
                          Problem *sample) {
  *sample = summary->sample;
  Status status =
      sample_draw_rows(run, arena, &summary->whole.rows, design.size, design.stream, &sample->rows);
  return status ? status : count_rows(run, arena, sample);
}
