// The best fit found so far for one cell, in one run of bytes that can go to another rank or a
// file.
#pragma once

#include "mixture/em/em.h"

// What a cell's search has come to.
typedef struct {
  Outcome outcome;
  int starts, hits; // how many starts were run, and how many reached this optimum
  double log_certainty, entropy;
} Summary;

enum { REMEMBERED_PARTITIONS = 48 };

// The partitions of other cells that a cell has lately started from.
typedef struct {
  size_t count;
  uint64_t hashes[REMEMBERED_PARTITIONS];
} Tried;

typedef struct {
  Summary summary;
  uint64_t partition; // the hash of its labels
  Tried tried;
  Stream origin_stream;
  bool origin_has_donor, origin_has_labels;
} RecordHead;

typedef struct {
  RecordHead *head; // all the bytes start here
  size_t size;
  Mixture mixture;
  double *trace;
  int32_t *labels; // of the sample
  // The start of its run, if it keeps that.
  Mixture origin_donor;
  int32_t *origin_labels;
} Record;

// A record without a score. Test arena->failed afterwards.
Record record_new(Arena *arena, Form form, int max_iterations, size_t sample_rows,
                  bool keeps_origin);

// For a record that keeps its origin. The start's donor has the record's form.
void record_set_origin(Record *record, const Start *start, size_t sample_rows);
Start record_origin(const Record *record);

// Both were made with the same arguments.
void record_copy(Record *to, const Record *from);

// Minus infinity if it has no score.
double record_loglik(const Record *record);

// Counts `starts` starts with this outcome, and returns whether it is better than the record's. If
// so it becomes the record's outcome, and the caller supplies the rest.
bool record_compare(Record *record, const Outcome *outcome, int starts, int hits);

// Whether the partition is new to the record; from now on it is not.
bool record_try_partition(Record *record, uint64_t partition);

// Optima that differ by less than this in log-likelihood count as one.
static const double SAME_OPTIMUM = 0.02;
