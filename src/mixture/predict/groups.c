#include "mixture/predict/groups.h"

#include "parallel/blocks.h"
#include <string.h>

bool limits_exclude(const Limits *limits, const Dataset *data, size_t row) {
  for (int j = 0; j < limits->columns; j++)
    if (data->values[j][row] < limits->low[j] || data->values[j][row] > limits->high[j])
      return true;
  return false;
}

typedef struct {
  const Dataset *data;
  const double *weights, *posterior;
  const Grouping *grouping;
  const GroupAssignment *assignment;
} GroupJob;

static int32_t assign_row(const GroupJob *job, size_t row) {
  const Grouping *grouping = job->grouping;
  double *sums = job->assignment->posterior + row * grouping->width;
  memset(sums, 0, grouping->width * sizeof *sums);
  bool is_wild = limits_exclude(&grouping->limits, job->data, row);
  if (is_wild && grouping->width > grouping->groups) {
    sums[grouping->groups] = 1;
    return grouping->groups;
  }
  for (int c = 0; c < grouping->components; c++)
    sums[grouping->group_of[c]] += job->posterior[row * grouping->components + c];
  int32_t best = 0;
  for (int g = 1; g < grouping->width; g++) best = sums[g] > sums[best] ? g : best;
  return is_wild ? grouping->groups : best;
}

static void assign_block(void *context, size_t first, size_t count, int worker, double *sizes) {
  (void)worker;
  const GroupJob *job = context;
  for (size_t row = first; row < first + count; row++) {
    int32_t label = assign_row(job, row);
    job->assignment->labels[row] = label;
    sizes[label] += job->weights ? job->weights[row] : 1;
  }
}

Status groups_assign(Run *run, const Dataset *data, const double *weights, const double *posterior,
                     const Grouping *grouping, const GroupAssignment *assignment) {
  SCOPED Arena arena = {0};
  BlockSum plan = block_sum_plan(run, &arena, data, (size_t)grouping->groups + 1);
  if (arena.failed) return run_out_of_memory(run);
  GroupJob job = {.data = data,
                  .weights = weights,
                  .posterior = posterior,
                  .grouping = grouping,
                  .assignment = assignment};
  return block_sum_run(run, &plan, assign_block, &job, assignment->sizes);
}
