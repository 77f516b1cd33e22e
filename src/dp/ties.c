#include "dp/ties.h"

#include "dp/access.h"
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

enum {
  SKETCHED_ROWS = 2048,
  PROBED_ROWS = 64,
  FEWEST_ORIGINALS = 16,  // fewer distinct rows than this are the clusters
  MOST_ORIGINALS = 16384, // and no chain finds its way to a cluster for each of more
};

// A bootstrap sample keeps 63% of its rows, and is not yet a danger.
static const double REPEATED_SHARE = 0.55;

// Spoils the values. The step is the gaps' lowest decile, since a rounding that was converted to
// other units, or a few finer readings, leave some gaps far smaller.
static Sketch sketch_sorted(double *sorted, size_t count, int columns) {
  size_t last = count - 1, gaps = 0;
  Sketch sketch = {(sorted[last / 2] + sorted[last - last / 2]) / 2,
                   sorted[last - last / 4] - sorted[last / 4], INFINITY, false};
  for (size_t i = 0; i < last; i++)
    if (sorted[i + 1] > sorted[i]) sorted[gaps++] = sorted[i + 1] - sorted[i];
  if (gaps == 0) return sketch;
  sketch.step = gsl_stats_select(sorted, 1, gaps, gaps / 10);
  // A cluster's rows outweigh the prior on its variance from 2 columns + 2 on.
  double levels = (double)gaps + 1;
  sketch.is_coarse = (double)count / levels >= fmin(levels, 2.0 * columns + 2);
  return sketch;
}

const Sketch *sketch_columns(Arena *arena, const Dataset *data) {
  Sketch *sketches = arena_alloc(arena, data->columns, sizeof *sketches);
  // Through the mean, a wild cell would round the others to one value.
  Dataset uncentered = *data;
  uncentered.center = arena_doubles(arena, data->columns);
  if (arena->failed) return NULL;
  Dataset sample = rows_sample(arena, &uncentered, SKETCHED_ROWS);
  for (int j = 0; j < data->columns && !arena->failed; j++) {
    double *values = (double *)sample.values[j]; // the sample is a copy
    gsl_sort(values, 1, sample.rows);
    sketches[j] = sketch_sorted(values, sample.rows, data->columns);
    sketches[j].median -= data->center[j] / data->scale[j];
  }
  return sketches;
}

static uint64_t hash_row(const Dataset *data, size_t row) {
  uint64_t hash = 0, bits = 0;
  for (int j = 0; j < data->columns; j++) {
    double value = data->values[j][row] + 0.0; // as -0 equals 0
    memcpy(&bits, &value, sizeof bits);
    hash = (hash ^ hash >> 29 ^ bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
  }
  return hash;
}

// Whether two rows are within `steps` of each column's step.
static bool are_near(const Dataset *data, size_t a, size_t b, const Sketch *sketches,
                     double steps) {
  for (int j = 0; j < data->columns; j++) {
    double gap = fabs(data->values[j][a] - data->values[j][b]);
    if (gap > 0 && (!sketches || gap > steps * sketches[j].step * data->scale[j])) return false;
  }
  return true;
}

// Returns the number of distinct rows, whose first appearances go in `firsts`, or `most` + 1 as
// soon as they are more. `slots` is a hash table of 2 x `most` + 2 zeros.
static size_t number_rows(const Dataset *data, size_t most, size_t *slots, size_t *firsts,
                          int32_t *originals) {
  size_t count = 0, slot_count = 2 * most + 2;
  for (size_t i = 0; i < data->rows && count <= most; i++) {
    size_t slot = (size_t)((unsigned __int128)hash_row(data, i) * slot_count >> 64);
    while (slots[slot] && !are_near(data, firsts[slots[slot] - 1], i, NULL, 0))
      slot = (slot + 1) % slot_count;
    if (!slots[slot]) {
      firsts[count++] = i;
      slots[slot] = count;
    }
    originals[i] = (int32_t)(slots[slot] - 1);
  }
  return count;
}

// Rounding makes rows equal only where they are crowded, and then the next cells are taken too.
static bool are_crowded(const Dataset *data, const Sketch *sketches, const size_t *firsts,
                        size_t count) {
  int crowded = 0;
  for (size_t probe = 0; probe < PROBED_ROWS; probe++) {
    size_t row = firsts[probe * count / PROBED_ROWS], other = 0;
    while (other < count &&
           (firsts[other] == row || !are_near(data, row, firsts[other], sketches, 1.5)))
      other++;
    crowded += other < count;
  }
  return 2 * crowded >= PROBED_ROWS;
}

Status ties_find_repeats(Run *run, const Dataset *data, int32_t *originals, bool *are_repeats) {
  SCOPED Arena arena = {0};
  size_t most = (size_t)fmin(MOST_ORIGINALS, REPEATED_SHARE * (double)data->rows);
  size_t *slots = arena_alloc(&arena, 2 * most + 2, sizeof *slots);
  size_t *firsts = arena_alloc(&arena, most + 1, sizeof *firsts);
  if (arena.failed) return run_out_of_memory(run);
  size_t count = number_rows(data, most, slots, firsts, originals);
  *are_repeats = count >= FEWEST_ORIGINALS && count <= most;
  if (!*are_repeats) return STATUS_OK;
  const Sketch *sketches = sketch_columns(&arena, data);
  if (arena.failed) return run_out_of_memory(run);
  *are_repeats = !are_crowded(data, sketches, firsts, count);
  return STATUS_OK;
}
