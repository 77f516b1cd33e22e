#include "mixture/predict/assign.h"

#include "mixture/density/point.h"
#include "parallel/blocks.h"
#include <math.h>
#include <string.h>

enum { LOGLIK, LOG_CERTAINTY, ENTROPY, SIZES };

typedef struct {
  const Point *point;
  Batch *batches;
  const Assignment *wanted;
} AssignJob;

static void write_row(const Assignment *wanted, const Batch *batch, int components, int i,
                      int label) {
  size_t row = batch->index[i];
  if (wanted->labels) wanted->labels[row] = label;
  if (wanted->log_density) wanted->log_density[row] = batch->log_density[i];
  if (wanted->answers.distances) wanted->answers.distances[row] = 0;
  if (wanted->answers.dimensions) wanted->answers.dimensions[row] = 0;
  if (!wanted->posterior) return;
  for (int g = 0; g < components; g++)
    wanted->posterior[row * components + g] = batch->posterior[tile_offset(g) + i];
}

static void count_cells(const Batch *batch, int i, double weight, double *counts) {
  for (int j = 0; j < batch->tile.columns; j++)
    if (!isnan(tile_column(batch->tile, j)[i])) counts[j] += weight;
}

static int most_probable_group(const Batch *batch, int groups, int i) {
  int best = 0;
  for (int g = 1; g < groups; g++)
    if (batch->logs[tile_offset(g) + i] > batch->logs[tile_offset(best) + i]) best = g;
  return best;
}

// Whether more is wanted than the three sums that the kernels give.
static bool wants_rows(const Assignment *wanted) {
  const Answers *answers = &wanted->answers;
  return wanted->labels || wanted->nearest || wanted->posterior || wanted->log_density ||
         wanted->sizes || wanted->certainties || wanted->cell_counts || answers->distances ||
         answers->dimensions || answers->scores || answers->imputed;
}

static void assign_batch(const AssignJob *job, Batch *batch, double *sums) {
  const Kernels *kernel = kernels();
  const Form *form = &job->point->mixture.form;
  const double *weights = batch->rows->weights;
  double *certainties = sums + SIZES + form->components,
         *cell_counts = certainties + form->components;
  int rows = batch->tile.rows;
  _Alignas(64) double labels[TILE_ROWS], log_certainty[TILE_ROWS], entropy[TILE_ROWS];
  point_expect(job->point, batch, batch->rows->known, LOWEST_LOG);
  kernel->summarize(rows, form->components, batch->logs, batch->posterior, batch->log_density,
                    labels, log_certainty, entropy);
  sums[LOGLIK] += kernel->dot(rows, batch->row_weights, batch->log_density);
  sums[LOG_CERTAINTY] += kernel->dot(rows, batch->row_weights, log_certainty);
  sums[ENTROPY] += kernel->dot(rows, batch->row_weights, entropy);
  if (!wants_rows(job->wanted)) return;
  for (int i = 0; i < batch->count; i++) {
    int label = (int)labels[i];
    double weight = weights ? weights[batch->index[i]] : 1;
    sums[SIZES + label] += weight;
    certainties[label] += weight * batch->posterior[tile_offset(label) + i];
    if (job->wanted->cell_counts)
      count_cells(batch, i, weight, cell_counts + (size_t)label * form->columns);
    write_row(job->wanted, batch, form->components, i, label);
    if (label == form->groups) labels[i] = most_probable_group(batch, form->groups, i);
    if (job->wanted->nearest) job->wanted->nearest[batch->index[i]] = (int32_t)labels[i];
  }
  for (int t = 0; t < form->term_count; t++)
    if (form->terms[t].density->answer)
      form->terms[t].density->answer(&job->point->terms[t], batch, batch->scratch[t], labels,
                                     &job->wanted->answers);
}

static void assign_block(void *context, size_t first, size_t count, int worker, double *sums) {
  const AssignJob *job = context;
  Batch *batch = &job->batches[worker];
  batch_open(batch, first, count);
  while (batch_next(batch)) assign_batch(job, batch, sums);
}

Status mixture_assign(Run *run, const Rows *rows, const Mixture *mixture, Assignment *assignment) {
  SCOPED Arena arena = {0};
  size_t components = mixture->form.components;
  size_t cells = assignment->cell_counts ? components * rows->data.columns : 0;
  Point point = point_at(&arena, mixture, rows);
  BlockSum plan = block_sum_plan(run, &arena, &rows->data, SIZES + 2 * components + cells);
  AssignJob job = {.point = &point, .wanted = assignment};
  job.batches = batches_new(&arena, plan.workers, rows, &mixture->form);
  double *sums = arena_doubles(&arena, SIZES + 2 * components + cells);
  if (arena.failed) return run_out_of_memory(run);
  if (!point_prepare(&point))
    return run_fail(run, STATUS_INVALID, "a component's covariance is not positive definite");
  Status status = block_sum_run(run, &plan, assign_block, &job, sums);
  assignment->loglik = sums[LOGLIK];
  assignment->log_certainty = sums[LOG_CERTAINTY];
  assignment->entropy = sums[ENTROPY];
  if (assignment->sizes) memcpy(assignment->sizes, sums + SIZES, components * sizeof *sums);
  if (assignment->certainties)
    memcpy(assignment->certainties, sums + SIZES + components, components * sizeof *sums);
  if (cells) memcpy(assignment->cell_counts, sums + SIZES + 2 * components, cells * sizeof *sums);
  return status;
}
