#include "table/thinning.h"

#include "base/arena.h"
#include "numeric/stream.h"

typedef struct {
  size_t row;
  double priority; // 0 while the bin is empty
} Bin;

static bool find_bin(const ThinningAxis *axis, size_t row, size_t *bin) {
  // Halves, as the whole range may overflow.
  double fraction = (axis->values[row] / 2 - axis->low / 2) / (axis->high / 2 - axis->low / 2);
  if (!(fraction >= 0 && fraction <= 1)) return false;
  *bin = fraction < 1 ? (size_t)(fraction * (double)axis->bins) : axis->bins - 1;
  return true;
}

Status thinning_mark(Run *run, const Thinning *thinning, bool *is_drawn) {
  SCOPED Arena arena = {0};
  size_t bin_count = thinning->x.bins * thinning->y.bins;
  Bin *bins = arena_alloc(&arena, bin_count, sizeof *bins);
  double *sizes = arena_doubles(&arena, thinning->group_count + 1);
  if (arena.failed) return run_out_of_memory(run);
  for (size_t i = 0; i < thinning->rows; i++) sizes[thinning->groups[i] + 1]++;
  Stream stream = stream_from_seed(0);
  for (size_t i = 0, x = 0, y = 0; i < thinning->rows; i++) {
    double draw = stream_uniform(&stream);
    if (!find_bin(&thinning->x, i, &x) || !find_bin(&thinning->y, i, &y)) continue;
    is_drawn[i] = draw * sizes[thinning->groups[i] + 1] < (double)thinning->fewest;
    Bin *bin = &bins[y * thinning->x.bins + x];
    if (1 - draw > bin->priority) *bin = (Bin){.row = i, .priority = 1 - draw};
  }
  for (size_t c = 0; c < bin_count; c++)
    if (bins[c].priority > 0) is_drawn[bins[c].row] = true;
  return run_poll(run);
}
