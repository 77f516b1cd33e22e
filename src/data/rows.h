// The rows that a mixture is fitted to or applied to, with all that is known about them.
#pragma once

#include "base/arena.h"
#include "data/dataset.h"
#include "kernels/kernels.h"
#include <stdint.h>

// Within each block the complete rows come first, and then the others, grouped by which of their
// plain numbers are missing.
typedef struct {
  uint16_t *order;  // at each position: the row's offset in its block, and perhaps NEW_PATTERN
  uint16_t *wholes; // for each block: how many rows are complete
  int most_missing; // in any one row
} Patterns;

enum { NEW_PATTERN = 1 << 15 };

enum { MOST_COVARIATES = 100 };

// Columns that go wherever the rows go, and that no component describes.
typedef struct {
  int count;
  const double *const *values;  // values[column][row]; NaN is missing
  int read;                     // so many of the first ones bear on a mixture's weights
  const double *center, *scale; // of those
} Covariates;

typedef struct {
  Dataset data;
  // Or NULL: complete plain numbers, row by row, in place of data.values. Only for mixture_assign.
  const double *matrix;
  Covariates covariates;
  int other_columns;     // so many of the last columns are not plain numbers
  bool needs_anchors;    // for a transformation of the plain numbers
  const int32_t *levels; // for every column, how many categories it has or 0; or NULL
  const double *weights; // frequencies, or NULL
  const int32_t *known;  // each row's component or -1, or NULL
  int known_classes;     // `known` is below this
  double *tiles;         // or NULL: the standardized rows once more, as consecutive tiles
  // The first so many other columns once more, a byte for a cell, tile by tile.
  int coded_columns;
  uint8_t *codes;
  Patterns patterns; // its `order` is NULL if no plain number is missing
  bool may_be_wild;  // a background will take the rows that have wild cells
} Rows;

// Fills rows->patterns. O(rows x columns), and a sort within each block.
Status rows_find_patterns(Run *run, Arena *arena, Rows *rows);

// Which rows are at the positions first .. first + count - 1 of one block, if cells are missing.
void rows_in_order(const Rows *rows, size_t first, int count, size_t *index);

// Fills rows->tiles, in the order of the patterns. For few rows that are passed over many times.
Status rows_keep_tiles(Run *run, Arena *arena, Rows *rows);

// Fills rows->codes, unless plain numbers are missing. For many rows, whose passes wait for memory.
Status rows_keep_codes(Run *run, Arena *arena, Rows *rows);

// Loads the rows from `first`, which starts a tile, in their order.
void rows_load_tile(const Rows *rows, size_t first, int count, double *values);

// Where a row's first cell is among rows->tiles.
static inline double *rows_tile_at(const Rows *rows, size_t row) {
  return rows->tiles + row / TILE_ROWS * tile_offset(rows->data.columns) + row % TILE_ROWS;
}

static inline double rows_weight(const Rows *rows, size_t row) {
  return rows->weights ? rows->weights[row] : 1;
}

static inline int rows_numbers(const Rows *rows) {
  return rows->data.columns - rows->other_columns;
}

static inline Dataset rows_of_numbers(const Rows *rows) {
  Dataset numbers = rows->data;
  numbers.columns = rows_numbers(rows);
  return numbers;
}

static inline bool rows_have_missing(const Rows *rows) {
  return rows->patterns.order != NULL;
}
