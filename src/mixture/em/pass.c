#include "mixture/em/pass.h"

// A posterior below exp(-50) = 2e-22 cannot move a sum, and costs time as a subnormal number.
static const double NEGLIGIBLE_LOG = -50;

typedef struct {
  const Pass *pass;
  const Point *point;
  Memberships held;
} PassJob;

Pass pass_new(const Run *run, Arena *arena, const Rows *rows, const Point *point) {
  Pass pass = {0};
  pass.plan = block_sum_plan(run, arena, &rows->data, point->statistics_size);
  pass.batches = batches_new(arena, pass.plan.workers, rows, &point->mixture.form);
  return pass;
}

static void leave_out_unlabelled(Batch *batch, const int32_t *labels) {
  for (int i = 0; i < batch->count; i++)
    if (labels[batch->index[i]] < 0) batch->row_weights[i] = 0;
}

static void replace_posterior(Batch *batch, int groups, const double *posterior) {
  for (int i = 0; i < batch->count; i++)
    for (int g = 0; g < groups; g++)
      batch->posterior[tile_offset(g) + i] = posterior[batch->index[i] * groups + g];
}

// Where a term's statistics are among sums that are laid out as the point's.
static double *sums_of(const Point *point, int term, double *sums) {
  return sums + (point->terms[term].statistics - point->statistics);
}

static void add_batch(const PassJob *job, Batch *batch, double *sums) {
  const Kernels *kernel = kernels();
  const Point *point = job->point;
  const Form *form = &point->mixture.form;
  Memberships held = job->held;
  point_expect(point, batch, held.labels ? held.labels : batch->rows->known, NEGLIGIBLE_LOG);
  if (held.labels) leave_out_unlabelled(batch, held.labels);
  if (held.posterior) replace_posterior(batch, form->components, held.posterior);
  sums[0] += kernel->dot(batch->tile.rows, batch->row_weights, batch->log_density);
  for (int g = 0; g < form->components; g++)
    kernel->weigh_posterior(batch->tile.rows, batch->row_weights, batch->posterior + tile_offset(g),
                            &tallies_in(sums)[g]);
  for (int t = 0; t < form->term_count; t++) {
    const Density *density = form->terms[t].density;
    // No venture starts from held memberships.
    if (!density->add_statistics || (density->venture && memberships_are_held(held))) continue;
    density->add_statistics(&point->terms[t], batch, batch->scratch[t], sums_of(point, t, sums));
  }
}

static void add_block(void *context, size_t first, size_t count, int worker, double *sums) {
  const PassJob *job = context;
  Batch *batch = &job->pass->batches[worker];
  batch_open(batch, first, count);
  while (batch_next(batch)) add_batch(job, batch, sums);
}

// docs/methods.md: The mixture and its E-step.
Status pass_run(Run *run, const Pass *pass, Memberships held, Point *point) {
  PassJob job = {.pass = pass, .point = point, .held = held};
  return block_sum_run(run, &pass->plan, add_block, &job, point->statistics);
}
