#include "table/thinning.h"

#include "base/arena.h"
#include "numeric/stream.h"

typedef struct {
  size_t row;
  double priority; // 0 while the cell is empty
} Cell;

static bool find_cell(const ThinningAxis *axis, size_t row, size_t *cell) {
  // Halves, as the whole range may overflow.
  double share = (axis->values[row] / 2 - axis->low / 2) / (axis->high / 2 - axis->low / 2);
  if (!(share >= 0 && share <= 1)) return false;
  *cell = share < 1 ? (size_t)(share * (double)axis->cells) : axis->cells - 1;
  return true;
}

Status thinning_mark(Run *run, const Thinning *thinning, bool *is_drawn) {
  SCOPED Arena arena = {0};
  size_t cell_count = thinning->x.cells * thinning->y.cells;
  Cell *cells = arena_alloc(&arena, cell_count, sizeof *cells);
  double *sizes = arena_doubles(&arena, thinning->group_count + 1);
  if (arena.failed) return run_out_of_memory(run);
  for (size_t i = 0; i < thinning->rows; i++) sizes[thinning->groups[i] + 1]++;
  Stream stream = stream_from_seed(0);
  for (size_t i = 0, x = 0, y = 0; i < thinning->rows; i++) {
    double draw = stream_uniform(&stream);
    if (!find_cell(&thinning->x, i, &x) || !find_cell(&thinning->y, i, &y)) continue;
    is_drawn[i] = draw * sizes[thinning->groups[i] + 1] < (double)thinning->fewest;
    Cell *cell = &cells[y * thinning->x.cells + x];
    if (1 - draw > cell->priority) *cell = (Cell){i, 1 - draw};
  }
  for (size_t c = 0; c < cell_count; c++)
    if (cells[c].priority > 0) is_drawn[cells[c].row] = true;
  return run_poll(run);
}
