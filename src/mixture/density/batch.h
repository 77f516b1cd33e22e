// A batch is up to one tile of rows, with the E-step's results for each component. Everything that
// reads the data walks a block of rows batch by batch, while the tile is in the cache.
#pragma once

#include "data/rows.h"
#include "kernels/kernels.h"
#include "mixture/model/form.h"

typedef struct {
  const Rows *rows;
  size_t block_start, position, block_end; // the walk through the block

  int count;
  size_t index[TILE_ROWS]; // of each row in the data
  Tile tile;               // all the columns
  Tile numbers;            // the plain numbers among them
  double *row_weights;     // 0 for padding, and for a row without any cell
  double *dimensions;      // how many plain numbers are present

  // Tiles with one column for each component.
  double *logs;      // log p(row, component)
  double *posterior; // while statistics are added: the posterior times the row's weight
  double *log_density;

  Gaps gaps;             // among the plain numbers; no row has fewer than the one before it
  int *gap_starts;       // for each count below gaps.depth: the first row with more
  int32_t *band_columns; // room for all the plain numbers, for every BAND_ROWS rows
  Term covariance;       // the term that has one, which says how large a slot is
  size_t slots;          // the room that each component has for the bands

  void *scratch[MOST_TERMS]; // each term's own
} Batch;

// The order of the matrix that a component keeps for rows that lack so many numbers.
static inline size_t gaps_order(const Term *term, int missing) {
  return term->is_dense ? missing : term->rank;
}

static inline bool batch_has_gaps(const Batch *batch) {
  return batch->gaps.depth > 0;
}

// The column of one of a row's gaps.
static inline int batch_gap_column(const Batch *batch, int row, int gap) {
  return batch->gaps.columns[tile_offset(gap) + row];
}

// Sets up all but the scratch. Test arena->failed afterwards.
void batch_init(Batch *batch, Arena *arena, const Rows *rows, const Form *form);

// Starts a walk over the block of rows first .. first + count - 1.
void batch_open(Batch *batch, size_t first, size_t count);

// Loads the block's next rows. False when there are none.
bool batch_next(Batch *batch);

// A term's columns of the rows.
static inline Tile batch_cells(const Batch *batch, const Term *term) {
  return (Tile){.values = tile_column(batch->tile, term->first_column),
                .rows = batch->tile.rows,
                .columns = term->columns};
}
