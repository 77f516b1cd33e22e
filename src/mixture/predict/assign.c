#include "mixture/predict/assign.h"

#include "mixture/density/batch.h"
#include "parallel/blocks.h"
#include <math.h>
#include <string.h>

enum { LOGLIK, LOG_CERTAINTY, ENTROPY, SIZES };

typedef struct {
  const Components *components;
  Batch *batches;
  const Assignment *wanted;
} Job;

static void write_scores(const Batch *batch, const Components *components, int i, double *scores) {
  Form form = components->form;
  memset(scores, 0, form.rank * sizeof *scores);
  for (int g = 0; g < form.groups; g++) {
    const double *whitened = batch_scores(batch, form, g) + i;
    const double *inverse_root = components->each[g].inverse_root;
    double posterior = batch->posterior[tile_offset(g) + i];
    for (int k = 0; k < form.rank; k++)
      for (int l = 0; l <= k; l++)
        scores[l] += posterior * inverse_root[k * form.rank + l] * whitened[tile_offset(k)];
  }
}

static void write_imputed(const Batch *batch, int groups, double *const *imputed) {
  const Dataset *data = &batch->rows->data;
  for (const Stretch *s = batch->stretches; s < batch->stretches + batch->stretch_count; s++)
    for (const int *j = s->columns; j < s->columns + s->missing; j++)
      for (int i = s->first; imputed[*j] && i < s->first + s->count; i++) {
        double value = 0;
        for (int g = 0; g < groups; g++)
          value += batch->posterior[tile_offset(g) + i] * tile_column(batch_tile(batch, g), *j)[i];
        imputed[*j][batch->index[i]] = data->center[*j] + data->scale[*j] * value;
      }
}

static void write_row(const Job *job, const Batch *batch, int i, int label) {
  const Assignment *wanted = job->wanted;
  Form form = job->components->form;
  size_t row = batch->index[i];
  if (wanted->labels) wanted->labels[row] = label;
  if (wanted->log_density) wanted->log_density[row] = batch->log_density[i];
  double distance = batch->distances[tile_offset(label) + i]; // NaN where it has overflowed
  if (wanted->distances) wanted->distances[row] = isnan(distance) ? INFINITY : fmax(distance, 0);
  if (wanted->dimensions) wanted->dimensions[row] = batch->dimensions[i];
  if (wanted->scores) write_scores(batch, job->components, i, wanted->scores + row * form.rank);
  for (int g = 0; wanted->posterior && g < form.groups; g++)
    wanted->posterior[row * form.groups + g] = batch->posterior[tile_offset(g) + i];
}

static void assign_block(void *context, size_t first, size_t count, int worker, double *sums) {
  const Job *job = context;
  const Kernels *kernel = kernels();
  Form form = job->components->form;
  Batch *batch = &job->batches[worker];
  _Alignas(64) double labels[TILE_ROWS], log_certainty[TILE_ROWS], entropy[TILE_ROWS];
  for (batch_open(batch, first, count); batch_next(batch, form);) {
    int rows = batch->tile.rows;
    batch_expect(batch, job->components, batch->rows->known, LOWEST_LOG);
    kernel->summarize(rows, form.groups, batch->logs, batch->posterior, batch->log_density, labels,
                      log_certainty, entropy);
    sums[LOGLIK] += kernel->dot(rows, batch->row_weights, batch->log_density);
    sums[LOG_CERTAINTY] += kernel->dot(rows, batch->row_weights, log_certainty);
    sums[ENTROPY] += kernel->dot(rows, batch->row_weights, entropy);
    for (int i = 0; i < batch->count; i++) {
      const double *weights = batch->rows->weights;
      sums[SIZES + (int)labels[i]] += weights ? weights[batch->index[i]] : 1;
      write_row(job, batch, i, (int)labels[i]);
    }
    if (job->wanted->imputed) write_imputed(batch, form.groups, job->wanted->imputed);
  }
}

Status components_assign(Run *run, const Rows *rows, const Components *components,
                         Assignment *assignment) {
  SCOPED Arena arena = {0};
  size_t groups = components->form.groups;
  BlockSum plan = block_sum_plan(run, &arena, &rows->data, SIZES + groups);
  Job job = {components, batches_new(&arena, plan.workers, rows, components->form), assignment};
  double *sums = arena_doubles(&arena, SIZES + groups);
  if (arena.failed) return run_out_of_memory(run);
  Status status = block_sum_run(run, &plan, assign_block, &job, sums);
  assignment->loglik = sums[LOGLIK];
  assignment->log_certainty = sums[LOG_CERTAINTY];
  assignment->entropy = sums[ENTROPY];
  if (assignment->sizes) memcpy(assignment->sizes, sums + SIZES, groups * sizeof *sums);
  return status;
}

Status mixture_assign(Run *run, const Rows *rows, const Mixture *mixture, Assignment *assignment) {
  SCOPED Arena arena = {0};
  Components components = components_new(&arena, mixture->form, rows_have_missing(rows));
  if (arena.failed) return run_out_of_memory(run);
  int singular = components_prepare(&components, mixture);
  if (singular >= 0)
    return run_fail(run, STATUS_INVALID, "the covariance of component %d is not positive definite",
                    singular + 1);
  return components_assign(run, rows, &components, assignment);
}
