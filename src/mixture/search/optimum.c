#include "mixture/search/optimum.h"

#include <math.h>
#include <string.h>

// A run that is given up this close to the optimum was on its way there.
static const double NEAR_OPTIMUM = 5 * SAME_OPTIMUM;

Optimum optimum_new(Arena *arena, const Form *form, int max_iterations, size_t sample_rows,
                    bool keeps_origin) {
  // A mixture and then its labels, two to a double.
  size_t part = form->size + (sample_rows + 1) / 2, parts = keeps_origin ? 2 : 1;
  size_t size = sizeof(OptimumHead) + (parts * part + max_iterations) * sizeof(double);
  OptimumHead *head = arena_alloc(arena, 1, size);
  if (!head) return (Optimum){0};
  head->result.outcome.status = fit_flaw(FIT_OUTRUN);
  double *values = (double *)(head + 1), *origin = keeps_origin ? values + part : NULL;
  return (Optimum){.head = head,
                   .size = size,
                   .mixture = {.form = *form, .values = values},
                   .trace = values + parts * part,
                   .labels = (int32_t *)(values + form->size),
                   .origin = {.form = *form, .values = origin},
                   .origin_labels = origin ? (int32_t *)(origin + form->size) : NULL};
}

void optimum_set_origin(Optimum *optimum, const Start *start, size_t sample_rows) {
  const int32_t *labels = start->memberships.labels;
  optimum->head->origin_stream = start->stream;
  optimum->head->origin_has_parameters = start->warm_start;
  optimum->head->origin_has_labels = labels;
  if (start->warm_start) mixture_copy(&optimum->origin, start->warm_start);
  if (labels) memcpy(optimum->origin_labels, labels, sample_rows * sizeof *labels);
}

Start optimum_origin(const Optimum *optimum) {
  const OptimumHead *head = optimum->head;
  return (Start){.warm_start = head->origin_has_parameters ? &optimum->origin : NULL,
                 .memberships.labels = head->origin_has_labels ? optimum->origin_labels : NULL,
                 .stream = head->origin_stream};
}

void optimum_copy(Optimum *to, const Optimum *from) {
  const double *end = from->trace + from->head->result.outcome.iterations;
  memcpy(to->head, from->head, (const char *)end - (const char *)from->head);
}

double optimum_objective(const Optimum *optimum) {
  return optimum_has_score(optimum) ? optimum->head->result.outcome.objective : -INFINITY;
}

bool optimum_compare(Optimum *optimum, const Outcome *outcome, int starts, int hits) {
  SearchResult *result = &optimum->head->result;
  double gain = outcome->objective - optimum_objective(optimum);
  bool has_score = fit_has_score(outcome->status);
  result->starts += starts;
  if (!has_score && result->outcome.status.kind == FIT_OUTRUN)
    result->outcome.status = outcome->status;
  if (!has_score && outcome->status.kind != FIT_OUTRUN) return false;
  if (has_score && gain > SAME_OPTIMUM) result->hits = 0;
  if (fabs(gain) < NEAR_OPTIMUM || (has_score && gain > 0)) result->hits += hits;
  if (!has_score || gain <= 0) return false;
  result->outcome = *outcome;
  return true;
}

bool optimum_try_partition(Optimum *optimum, uint64_t partition) {
  TriedPartitions *tried = &optimum->head->tried;
  if (partition == optimum->head->partition) return false;
  for (size_t i = 0; i < tried->count && i < REMEMBERED_PARTITIONS; i++)
    if (tried->hashes[i] == partition) return false;
  tried->hashes[tried->count % REMEMBERED_PARTITIONS] = partition;
  tried->count++;
  return true;
}
