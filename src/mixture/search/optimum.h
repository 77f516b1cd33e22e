// The best fit found so far for one model, in one run of bytes that can go to another rank or a
// file.
#pragma once

#include "mixture/em/em.h"

// Optima whose objectives differ by less than this count as one.
static const double SAME_OPTIMUM = 0.02;

// What a model's search has come to.
typedef struct {
  Outcome outcome;
  int starts, hits; // how many independent starts were run, and how many reached this optimum
  double log_certainty, entropy;
} SearchResult;

enum { REMEMBERED_PARTITIONS = 48 };

// The partitions of other models that a model has lately started from.
typedef struct {
  size_t count;
  uint64_t hashes[REMEMBERED_PARTITIONS];
} TriedPartitions;

typedef struct {
  SearchResult result;
  uint64_t partition; // the hash of its labels
  TriedPartitions tried;
  Stream origin_stream;
  bool origin_has_parameters, origin_has_labels;
} OptimumHead;

typedef struct {
  OptimumHead *head; // all the bytes start here
  size_t size;
  Mixture mixture;
  double *trace;
  int32_t *labels; // of the sample
  // The start of its run, if it keeps that.
  Mixture origin;
  int32_t *origin_labels;
} Optimum;

// One without a score. Test arena->failed afterwards.
Optimum optimum_new(Arena *arena, const Form *form, int max_iterations, size_t sample_rows,
                    bool keeps_origin);

// For an optimum that keeps its origin. The warm start has the optimum's form.
void optimum_set_origin(Optimum *optimum, const Start *start, size_t sample_rows);
Start optimum_origin(const Optimum *optimum);

// Both were made with the same arguments.
void optimum_copy(Optimum *to, const Optimum *from);

// Minus infinity if it has no score.
double optimum_objective(const Optimum *optimum);

// The objective, and what an unfinished fit may yet add to it.
static inline double optimum_ceiling(const Optimum *optimum) {
  return optimum_objective(optimum) + optimum->head->result.outcome.headroom;
}

static inline bool optimum_has_score(const Optimum *optimum) {
  return fit_has_score(optimum->head->result.outcome.status);
}

static inline bool optimum_is_unfinished(const Optimum *optimum) {
  return optimum->head->result.outcome.status.kind == FIT_UNFINISHED;
}

// Counts `starts` starts with this outcome, and returns whether it is better than the optimum's. If
// so it becomes the optimum's outcome, and the caller supplies the rest.
bool optimum_compare(Optimum *optimum, const Outcome *outcome, int starts, int hits);

// Whether the partition is new to the optimum; from now on it is not.
bool optimum_try_partition(Optimum *optimum, uint64_t partition);
