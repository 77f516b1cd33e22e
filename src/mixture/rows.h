// The rows that a mixture is fitted to or applied to, with all that is known about them.
#pragma once

#include "base/arena.h"
#include "base/dataset.h"
#include <stdint.h>

// Within each block the complete rows come first, and then the others, grouped by which of their
// cells are missing.
typedef struct {
  uint16_t *order;  // at each position: the row's offset in its block, and perhaps NEW_PATTERN
  uint16_t *wholes; // for each block: how many rows are complete
  int most_missing; // in any one row
} Patterns;

enum { NEW_PATTERN = 1 << 15 };

typedef struct {
  Dataset data;
  const double *weights; // frequencies, or NULL
  const int32_t *known;  // each row's component or -1, or NULL
  int known_classes;     // `known` is below this
  Patterns patterns;     // its `order` is NULL if no cell is missing
} Rows;

// Fills rows->patterns. O(rows x columns), and a sort within each block.
Status rows_find_patterns(Run *run, Arena *arena, Rows *rows);

static inline bool rows_have_missing(const Rows *rows) {
  return rows->patterns.order != NULL;
}
