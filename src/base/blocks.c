#include "base/blocks.h"

#include "base/parallel.h"
#include <string.h>

enum { CHUNKS_PER_THREAD = 32, LINE_DOUBLES = 8 };

typedef struct {
  const BlockSum *plan;
  BlockStep step;
  void *context;
  double *total;
} Job;

static size_t divide_up(size_t a, size_t b) {
  return (a + b - 1) / b;
}

static size_t slot_size(const BlockSum *plan) {
  return divide_up(plan->width, LINE_DOUBLES) * LINE_DOUBLES;
}

BlockSum block_sum_plan(const Run *run, Arena *arena, const Dataset *data, size_t width) {
  size_t blocks = divide_up(data->rows, BLOCK_ROWS);
  BlockSum plan = {.rows = data->rows, .width = width, .chunk_span = 1};
  plan.workers = blocks > 1 ? run->threads : 1;
  size_t most_chunks = plan.workers > 1 ? (size_t)plan.workers * CHUNKS_PER_THREAD : 1;
  for (; divide_up(blocks, plan.chunk_span) > most_chunks; plan.depth++) plan.chunk_span *= 2;
  plan.chunk_count = blocks ? divide_up(blocks, plan.chunk_span) : 1;
  plan.chunk_sums = arena_doubles(arena, (plan.chunk_count - 1) * slot_size(&plan));
  plan.stacks = arena_doubles(arena, plan.workers * plan.depth * slot_size(&plan));
  return plan;
}

static void add(double *restrict sums, const double *restrict more, size_t width) {
  for (size_t i = 0; i < width; i++) sums[i] += more[i];
}

static Status sum_subtree(Run *run, const Job *job, int worker, size_t block, size_t span,
                          double *sums, double *stack) {
  const BlockSum *plan = job->plan;
  if (span == 1) {
    size_t first = block * BLOCK_ROWS, rest = plan->rows - first;
    memset(sums, 0, plan->width * sizeof *sums);
    job->step(job->context, first, rest < BLOCK_ROWS ? rest : BLOCK_ROWS, worker, sums);
    return run_poll(run);
  }
  size_t middle = block + span / 2;
  Status status = sum_subtree(run, job, worker, block, span / 2, sums, stack);
  if (status || middle * BLOCK_ROWS >= plan->rows) return status;
  status = sum_subtree(run, job, worker, middle, span / 2, stack, stack + slot_size(plan));
  add(sums, stack, plan->width);
  return status;
}

static double *chunk_slot(const Job *job, size_t chunk) {
  return chunk ? job->plan->chunk_sums + (chunk - 1) * slot_size(job->plan) : job->total;
}

static Status sum_chunk(Run *run, void *context, size_t chunk, int worker) {
  const Job *job = context;
  const BlockSum *plan = job->plan;
  return sum_subtree(run, job, worker, chunk * plan->chunk_span, plan->chunk_span,
                     chunk_slot(job, chunk), plan->stacks + worker * plan->depth * slot_size(plan));
}

Status block_sum_run(Run *run, const BlockSum *plan, BlockStep step, void *context, double *total) {
  Job job = {plan, step, context, total};
  if (plan->chunk_count == 1) return sum_chunk(run, &job, 0, 0);
  Status status = parallel_for(run, NULL, plan->chunk_count, sum_chunk, &job);
  for (size_t stride = 1; stride < plan->chunk_count; stride *= 2)
    for (size_t i = 0; i + stride < plan->chunk_count; i += 2 * stride)
      add(chunk_slot(&job, i), chunk_slot(&job, i + stride), plan->width);
  return status;
}
