#include "data/levels.h"

#include "numeric/stream.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

// The last cell with each hash is remembered, which spares nearly every search.
enum { HASH_BITS = 8, SLOTS = 1 << HASH_BITS };

static size_t slot_of(double value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return (bits ^ bits >> 32) * GOLDEN_MULTIPLIER >> (64 - HASH_BITS);
}

static void forget(double *remembered) {
  for (int slot = 0; slot < SLOTS; slot++) remembered[slot] = NAN;
}

// The first level that is not below the value.
static size_t place_of(const Levels *levels, double value) {
  size_t low = 0, high = levels->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (levels->values[middle] < value)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static void insert(Levels *levels, double value) {
  size_t place = place_of(levels, value);
  if (place < levels->count && levels->values[place] == value) return;
  memmove(levels->values + place + 1, levels->values + place,
          (levels->count - place) * sizeof value);
  levels->values[place] = value + 0.0; // as -0 equals 0
  levels->count++;
}

static void join(void *earlier, const void *later, size_t size) {
  (void)size;
  Levels *levels = earlier;
  const Levels *more = later;
  for (size_t k = 0; k < more->count && levels->count <= MOST_LEVELS; k++)
    insert(levels, more->values[k]);
}

void levels_find(const double *cells, size_t rows, Shard shard, size_t most, Levels *levels) {
  double remembered[SLOTS];
  forget(remembered);
  *levels = (Levels){0};
  for (size_t i = 0; i < rows && levels->count <= most; i++) {
    size_t slot = slot_of(cells[i]);
    if (remembered[slot] == cells[i] || isnan(cells[i])) continue;
    remembered[slot] = cells[i];
    insert(levels, cells[i]);
  }
  shard_reduce(shard, levels, sizeof *levels, join);
  if (levels->count > most) levels->count = most + 1;
}

size_t levels_encode(const Levels *levels, const double *codes, const double *otherwise,
                     const double *cells, size_t rows, double *encoded) {
  double remembered[SLOTS], remembered_codes[SLOTS];
  size_t others = 0;
  forget(remembered);
  for (size_t i = 0; i < rows; i++) {
    double cell = cells[i];
    size_t slot = slot_of(cell);
    if (remembered[slot] == cell) {
      encoded[i] = remembered_codes[slot];
      continue;
    }
    size_t place = place_of(levels, cell);
    if (place < levels->count && levels->values[place] == cell) {
      remembered[slot] = cell;
      remembered_codes[slot] = codes[place];
      encoded[i] = codes[place];
    } else {
      others += !isnan(cell);
      encoded[i] = otherwise && !isnan(cell) ? *otherwise : cell;
    }
  }
  return others;
}
