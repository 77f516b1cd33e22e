#include "metrics/consensus.h"

#include "parallel/threads.h"
#include <math.h>
#include <string.h>

Loss consensus_loss(Arena *arena, const Partition *voters, const double *weights, size_t count) {
  Loss loss = loss_new(arena, voters[0].rows, count);
  size_t lines = 0;
  for (size_t m = 0; m < count; m++) lines += voters[m].groups;
  double *line_weights = arena_doubles(arena, lines);
  if (arena->failed) return loss;
  loss.line_weights = line_weights;
  loss.total_weight = 0;
  for (size_t m = 0; m < count; m++) {
    for (size_t i = 0; i < loss.rows; i++)
      loss.row_lines[i * count + m] = (int32_t)loss.lines + voters[m].labels[i];
    for (int32_t g = 0; g < voters[m].groups; g++) line_weights[loss.lines++] = weights[m];
    loss.total_weight += weights[m];
  }
  return loss;
}

static Loss loss_of_estimate(Arena *arena, const Loss *votes, Partition estimate) {
  Loss loss = *votes;
  loss_allocate_estimate(arena, &loss, estimate.groups);
  if (arena->failed) return loss;
  memcpy(loss.labels, estimate.labels, loss.rows * sizeof *loss.labels);
  loss_tabulate(&loss);
  return loss;
}

// The cost of joining a to b, for b < a, is at costs[a * groups + b]; infinite once either is gone.
static double *pair_cost(double *costs, int groups, int a, int b) {
  return a > b ? &costs[(size_t)a * groups + b] : &costs[(size_t)b * groups + a];
}

static void take_step(Loss *loss, double *costs, MergePath *path, int step) {
  int groups = loss->groups, from = 1, to = 0;
  for (int a = 0; a < groups; a++)
    for (int b = 0; b < a; b++) {
      if (!(*pair_cost(costs, groups, a, b) < *pair_cost(costs, groups, from, to))) continue;
      from = a;
      to = b;
    }
  path->from[step] = from;
  path->to[step] = to;
  path->values[step + 1] = path->values[step] + *pair_cost(costs, groups, from, to);
  loss_merge(loss, from, to);
  for (int g = 0; g < groups; g++) {
    *pair_cost(costs, groups, from, g) = INFINITY;
    double *cost = pair_cost(costs, groups, to, g);
    if (g != to && isfinite(*cost)) *cost = loss_merge_cost(loss, to, g);
  }
}

typedef struct {
  const Loss *votes;
  MergePath *paths;
} MergeJob;

// docs/methods.md: The vote.
static Status follow_path(Run *run, void *context, size_t index, int worker) {
  (void)worker;
  SCOPED Arena arena = {0};
  const MergeJob *job = context;
  MergePath *path = &job->paths[index];
  int groups = path->start.groups;
  Loss loss = loss_of_estimate(&arena, job->votes, path->start);
  double *costs = arena_doubles(&arena, (size_t)groups * groups);
  if (arena.failed) return run_out_of_memory(run);
  path->values[0] = loss_value(&loss);
  for (int a = 0; a < groups; a++) {
    if (run_poll(run)) return STATUS_CANCELLED;
    for (int b = 0; b < a; b++) *pair_cost(costs, groups, a, b) = loss_merge_cost(&loss, a, b);
  }
  for (int step = 0; step + 1 < groups; step++) take_step(&loss, costs, path, step);
  return STATUS_OK;
}

Status consensus_merge(Run *run, const Loss *votes, MergePath *paths, size_t count) {
  return parallel_for(run, NULL, count, follow_path, &(MergeJob){.votes = votes, .paths = paths});
}

// docs/methods.md: The vote.
Status consensus_support(Run *run, const Loss *votes, Partition estimate, double *support) {
  SCOPED Arena arena = {0};
  Loss loss = loss_of_estimate(&arena, votes, estimate);
  double *line_sizes = arena_doubles(&arena, loss.lines);
  if (arena.failed) return run_out_of_memory(run);
  for (size_t k = 0; k < loss.lines * loss.groups; k++)
    line_sizes[k / loss.groups] += loss.cells[k];
  for (size_t i = 0; i < loss.rows; i++) {
    double sum = 0;
    for (size_t m = 0; m < loss.draws; m++) {
      size_t line = loss.row_lines[i * loss.draws + m];
      int32_t together = loss.cells[line * loss.groups + loss.labels[i]];
      sum += loss.line_weights[line] * together / line_sizes[line];
    }
    support[i] = sum / loss.total_weight;
  }
  return STATUS_OK;
}
