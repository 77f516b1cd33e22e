#include "mixture/search/record.h"

#include <math.h>
#include <string.h>

Record record_new(Arena *arena, Form form, int max_iterations, size_t sample_rows,
                  bool keeps_origin) {
  // A mixture and then its labels, two to a double.
  size_t numbers = form_size(form), part = numbers + (sample_rows + 1) / 2;
  size_t size = sizeof(RecordHead) + ((1 + keeps_origin) * part + max_iterations) * sizeof(double);
  RecordHead *head = arena_alloc(arena, 1, size);
  if (!head) return (Record){0};
  head->summary.outcome.verdict = (Verdict){VERDICT_OUTRUN, -1, 0};
  double *values = (double *)(head + 1), *origin = keeps_origin ? values + part : NULL;
  return (Record){head,
                  size,
                  mixture_in(form, values),
                  values + (1 + keeps_origin) * part,
                  (int32_t *)(values + numbers),
                  mixture_in(form, origin),
                  origin ? (int32_t *)(origin + numbers) : NULL};
}

void record_set_origin(Record *record, const Start *start, size_t sample_rows) {
  const int32_t *labels = start->memberships.labels;
  record->head->origin_stream = start->stream;
  record->head->origin_has_donor = start->donor;
  record->head->origin_has_labels = labels;
  if (start->donor) mixture_copy(&record->origin_donor, start->donor);
  if (labels) memcpy(record->origin_labels, labels, sample_rows * sizeof *labels);
}

Start record_origin(const Record *record) {
  const RecordHead *head = record->head;
  return (Start){head->origin_has_donor ? &record->origin_donor : NULL,
                 {.labels = head->origin_has_labels ? record->origin_labels : NULL},
                 head->origin_stream};
}

void record_copy(Record *to, const Record *from) {
  const double *end = from->trace + from->head->summary.outcome.iterations;
  memcpy(to->head, from->head, (const char *)end - (const char *)from->head);
}

double record_loglik(const Record *record) {
  const Outcome *outcome = &record->head->summary.outcome;
  return verdict_has_score(outcome->verdict) ? outcome->loglik : -INFINITY;
}

bool record_compare(Record *record, const Outcome *outcome, int starts, int hits) {
  Summary *summary = &record->head->summary;
  double gain = outcome->loglik - record_loglik(record);
  bool has_score = verdict_has_score(outcome->verdict);
  summary->starts += starts;
  if (!has_score && summary->outcome.verdict.kind == VERDICT_OUTRUN)
    summary->outcome.verdict = outcome->verdict;
  if (!has_score && outcome->verdict.kind != VERDICT_OUTRUN) return false;
  if (has_score && gain > SAME_OPTIMUM) summary->hits = 0;
  if (fabs(gain) < 5 * SAME_OPTIMUM || (has_score && gain > 0)) summary->hits += hits;
  if (!has_score || gain <= 0) return false;
  summary->outcome = *outcome;
  return true;
}

bool record_try_partition(Record *record, uint64_t partition) {
  Tried *tried = &record->head->tried;
  if (partition == record->head->partition) return false;
  for (size_t i = 0; i < tried->count && i < REMEMBERED_PARTITIONS; i++)
    if (tried->hashes[i] == partition) return false;
  tried->hashes[tried->count++ % REMEMBERED_PARTITIONS] = partition;
  return true;
}
