// A batch is up to one tile of rows, with the E-step's results for each component. Everything that
// reads the data walks a block batch by batch, while the tile is in the cache.
#pragma once

#include "data/rows.h"
#include "kernels/kernels.h"
#include "mixture/density/components.h"

// Neighbouring rows of a batch that lack the same cells.
typedef struct {
  int first, count;
  int missing;
  const int *columns; // the missing ones, rising
  size_t slot;        // where each component keeps its matrix for these rows
} Stretch;

typedef struct {
  const Rows *rows;
  size_t block_start, position, block_end; // the walk through the block

  int count;
  size_t index[TILE_ROWS]; // of each row in the data
  Tile tile;
  double *row_weights; // 0 for padding, and for a row without any cell
  double *dimensions;  // how many cells are present

  // Tiles with one column for each component.
  double *distances, *log_terms, *logs, *posterior;
  double *scores; // `rank` columns for each component
  double *log_density;

  // For rows with missing cells.
  int stretch_count;
  Stretch stretches[TILE_ROWS];
  int *missing_columns;
  size_t slots; // the room that each component has in `conditionals`
  double *conditionals;
  double *completed; // for each component, the tile with conditional means in the gaps
  double *offsets;   // what the gaps add to a row's log density
  double *work;
} Batch;

// `count` batches, one for each worker. Test arena->failed afterwards.
Batch *batches_new(Arena *arena, int count, const Rows *rows, Form form);

// Starts a walk over the block of rows first .. first + count - 1.
void batch_open(Batch *batch, size_t first, size_t count);

// Loads the block's next rows. False when there are none.
bool batch_next(Batch *batch, Form form);

// The E-step: fills distances, scores, logs, posterior and log_density. A row with a label, in
// `labels` or -1, belongs to that component alone. A posterior below exp(cutoff) becomes 0.
void batch_expect(Batch *batch, const Components *components, const int32_t *labels, double cutoff);

// The batch's rows as the component sees them.
Tile batch_tile(const Batch *batch, int group);

static inline double *batch_scores(const Batch *batch, Form form, int group) {
  return batch->scores + tile_offset(group * form.rank);
}
