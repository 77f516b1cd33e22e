#include "metrics/expected_loss.h"

#include <math.h>
#include <string.h>

Loss loss_new(Arena *arena, size_t rows, size_t draws) {
  Loss loss = {.rows = rows,
               .draws = draws,
               .total_weight = (double)draws,
               .row_lines = arena_alloc(arena, rows * draws, sizeof(int32_t)),
               .f = arena_doubles(arena, rows + 2)};
  if (arena->failed) return loss;
  for (size_t m = 1; m < rows + 2; m++) loss.f[m] = (double)m * log((double)m);
  return loss;
}

void loss_allocate_estimate(Arena *arena, Loss *loss, int groups) {
  loss->groups = groups;
  loss->sizes = arena_alloc(arena, groups, sizeof(int32_t));
  loss->labels = arena_alloc(arena, loss->rows, sizeof(int32_t));
  loss->cells = arena_alloc(arena, loss->lines * groups, sizeof(int32_t));
}

static void shift_row(Loss *loss, size_t row, int sign) {
  const int32_t *lines = loss->row_lines + row * loss->draws;
  int32_t *column = loss->cells + loss->labels[row];
  for (size_t s = 0; s < loss->draws; s++) column[(size_t)lines[s] * loss->groups] += sign;
  loss->sizes[loss->labels[row]] += sign;
}

void loss_move_row(Loss *loss, size_t row, int to) {
  shift_row(loss, row, -1);
  loss->labels[row] = to;
  shift_row(loss, row, 1);
}

void loss_tabulate(Loss *loss) {
  memset(loss->cells, 0, loss->lines * loss->groups * sizeof *loss->cells);
  memset(loss->sizes, 0, loss->groups * sizeof *loss->sizes);
  for (size_t i = 0; i < loss->rows; i++) shift_row(loss, i, 1);
}

static double line_weight(const Loss *loss, size_t line) {
  return loss->line_weights ? loss->line_weights[line] : 1;
}

// docs/dirichlet-methods.md: Point estimate and prediction.
double loss_value(const Loss *loss) {
  double own = 0, joint = 0;
  for (int g = 0; g < loss->groups; g++) own += loss->f[loss->sizes[g]];
  for (size_t line = 0; line < loss->lines; line++) {
    const int32_t *cells = loss->cells + line * loss->groups;
    for (int g = 0; g < loss->groups; g++) joint += line_weight(loss, line) * loss->f[cells[g]];
  }
  return own - 2 * joint / loss->total_weight;
}

double loss_merge_cost(const Loss *loss, int a, int b) {
  const double *f = loss->f;
  double joint = 0;
  for (size_t line = 0; line < loss->lines; line++) {
    const int32_t *cells = loss->cells + line * loss->groups;
    joint += line_weight(loss, line) * (f[cells[a] + cells[b]] - f[cells[a]] - f[cells[b]]);
  }
  int m = loss->sizes[a], n = loss->sizes[b];
  return f[m + n] - f[m] - f[n] - 2 * joint / loss->total_weight;
}

void loss_merge(Loss *loss, int from, int to) {
  for (size_t line = 0; line < loss->lines; line++) {
    int32_t *cells = loss->cells + line * loss->groups;
    cells[to] += cells[from];
    cells[from] = 0;
  }
  loss->sizes[to] += loss->sizes[from];
  loss->sizes[from] = 0;
  for (size_t i = 0; i < loss->rows; i++)
    if (loss->labels[i] == from) loss->labels[i] = to;
}
