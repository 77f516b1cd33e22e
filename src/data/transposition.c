#include "data/transposition.h"

#include "parallel/threads.h"

// A tile's rows stay in the cache while its columns are written; a step is worth a thread's while.
enum { TILE_ROWS = 64, STEP_ROWS = 64 * TILE_ROWS };

typedef struct {
  const double *cells;
  size_t rows;
  int width;
  double **columns;
} Transposition;

static size_t lesser(size_t a, size_t b) {
  return a < b ? a : b;
}

static Status copy_rows(Run *run, void *context, size_t index, int worker) {
  (void)run;
  (void)worker;
  const Transposition *job = context;
  size_t end = lesser((index + 1) * STEP_ROWS, job->rows);
  for (size_t first = index * STEP_ROWS; first < end; first += TILE_ROWS) {
    size_t tile_end = lesser(first + TILE_ROWS, end);
    for (int j = 0; j < job->width; j++)
      for (size_t i = first; i < tile_end; i++) job->columns[j][i] = job->cells[i * job->width + j];
  }
  return STATUS_OK;
}

Status transposition_run(Run *run, const double *cells, size_t rows, int width, double **columns) {
  Transposition job = {.cells = cells, .rows = rows, .width = width, .columns = columns};
  return parallel_for(run, NULL, (rows + STEP_ROWS - 1) / STEP_ROWS, copy_rows, &job);
}
