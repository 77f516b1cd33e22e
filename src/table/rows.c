#include "table/rows.h"

#include "base/arena.h"
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 11, DIGIT_VALUES = 1 << DIGIT_BITS }; // a digit's counts fit the first cache

typedef struct {
  uint64_t key;
  size_t row;
} Keyed;

// An integer that sorts as the number does.
static uint64_t sortable(double value) {
  if (isnan(value)) return UINT64_MAX;
  value += 0.0; // -0 is 0
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits >> 63 ? -bits : bits | 1ULL << 63;
}

static void sort_by_digit(const Keyed *from, Keyed *to, size_t count, int shift) {
  size_t starts[DIGIT_VALUES + 1] = {0};
  for (size_t i = 0; i < count; i++) starts[(from[i].key >> shift) % DIGIT_VALUES + 1]++;
  for (int digit = 0; digit < DIGIT_VALUES; digit++) starts[digit + 1] += starts[digit];
  for (size_t i = 0; i < count; i++) to[starts[(from[i].key >> shift) % DIGIT_VALUES]++] = from[i];
}

Status rows_sort(Run *run, const double *keys, bool descending, size_t *order, size_t count) {
  SCOPED Arena arena = {0};
  Keyed *from = arena_alloc(&arena, count, sizeof *from);
  Keyed *to = arena_alloc(&arena, count, sizeof *to);
  if (arena.failed) return run_out_of_memory(run);
  uint64_t varying = 0;
  for (size_t i = 0; i < count; i++) {
    from[i] =
        (Keyed){.key = sortable(descending ? -keys[order[i]] : keys[order[i]]), .row = order[i]};
    varying |= from[i].key ^ from[0].key;
  }
  for (int shift = 0; shift < 64 && varying >> shift; shift += DIGIT_BITS) {
    shift += __builtin_ctzll(varying >> shift);
    sort_by_digit(from, to, count, shift);
    Keyed *sorted = to;
    to = from;
    from = sorted;
  }
  for (size_t i = 0; i < count; i++) order[i] = from[i].row;
  return run_poll(run);
}

static int compare_texts(const void *first, const void *second) {
  const Text *a = *(const Text *const *)first;
  const Text *b = *(const Text *const *)second;
  int order = memcmp(a->start, b->start, a->size < b->size ? a->size : b->size);
  return order ? order : (a->size > b->size) - (a->size < b->size);
}

Status texts_rank(Run *run, const Text *texts, size_t count, double *ranks) {
  SCOPED Arena arena = {0};
  const Text **sorted = arena_alloc(&arena, count, sizeof(const Text *));
  if (arena.failed) return run_out_of_memory(run);
  for (size_t i = 0; i < count; i++) sorted[i] = texts + i;
  qsort(sorted, count, sizeof(const Text *), compare_texts);
  for (size_t i = 0; i < count; i++) ranks[sorted[i] - texts] = (double)i;
  return STATUS_OK;
}

static long double sum_of(const double *values, size_t count) {
  long double sum = 0;
  for (size_t i = 0; i < count; i++) sum += values[i];
  return sum;
}

double statistic_of(Statistic statistic, double *values, size_t count) {
  if (count == 0) return statistic == STATISTIC_SUM ? 0 : NAN;
  double mean = (double)(sum_of(values, count) / count);
  switch (statistic) {
  case STATISTIC_MEAN:
    return mean;
  case STATISTIC_SD:
    return count > 1 ? gsl_stats_sd_m(values, 1, count, mean) : NAN;
  case STATISTIC_MEDIAN:
    return gsl_stats_median(values, 1, count);
  case STATISTIC_MIN:
    return gsl_stats_min(values, 1, count);
  case STATISTIC_MAX:
    return gsl_stats_max(values, 1, count);
  default:
    return (double)sum_of(values, count);
  }
}

double quantile_of(double fraction, double *values, size_t count) {
  if (count == 0) return NAN;
  double place = fraction * (double)(count - 1);
  size_t rank = (size_t)place;
  double below = gsl_stats_select(values, 1, count, rank), beyond = place - (double)rank;
  if (beyond == 0) return below;
  double above = gsl_stats_select(values, 1, count, rank + 1);
  return below == above ? below : (1 - beyond) * below + beyond * above;
}
