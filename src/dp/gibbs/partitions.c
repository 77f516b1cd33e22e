#include "dp/gibbs/partitions.h"

#include "base/arena.h"
#include <math.h>
#include <string.h>

enum {
  CANDIDATES = 12,   // evenly spaced draws, which are scored as starts
  DESCENTS = 2,      // from the best of them
  SPARE_GROUPS = 2,  // empty at the start, for rows that belong with no others
  FEWEST_DRAWS = 48, // in the expectation, however many rows there are
  MOST_DRAWS = 6000, // all that the default chains give
  CHEAP_GROUPS = 32, // past these, comparing each pair of groups costs more than placing the rows
};

// What bounds the draws in the expectation: their labels, and the cells of their cross-tables.
static const double LABEL_BUDGET = 1e6, CELL_BUDGET = 1.6e7;

// A smaller gain may be rounding, on which a descent could cycle.
static const double LEAST_GAIN = 1e-9;

// In nats a row: a single cluster that is this much worse than the best is not worth a descent.
static const double HOPELESS_LOSS = 0.05;

// With f(m) = m log m, rows x the expected loss is a constant plus the sum of f over the estimate's
// sizes, less twice the mean over the draws of the sum of f over their cross-table with it.
typedef struct {
  size_t rows, draws;
  int groups;         // the columns of a cross-table
  size_t lines;       // of all the cross-tables: one for each cluster of each draw
  int32_t *row_lines; // for each row, its line in each draw
  int32_t *cells, *sizes, *labels;
  double *f, *costs;
} Loss;

static int count_groups(const Partitions *draws, size_t draw) {
  const uint16_t *labels = draws->labels + draw * draws->rows;
  uint16_t largest = 0;
  for (size_t i = 0; i < draws->rows; i++) largest = labels[i] > largest ? labels[i] : largest;
  return largest + 1;
}

static size_t spaced(size_t index, size_t count, size_t total) {
  return (2 * index + 1) * total / (2 * count);
}

static void shift_row(Loss *loss, size_t row, int sign) {
  const int32_t *lines = loss->row_lines + row * loss->draws;
  int32_t *column = loss->cells + loss->labels[row];
  for (size_t s = 0; s < loss->draws; s++) column[(size_t)lines[s] * loss->groups] += sign;
  loss->sizes[loss->labels[row]] += sign;
}

static void move_row(Loss *loss, size_t row, int to) {
  shift_row(loss, row, -1);
  loss->labels[row] = to;
  shift_row(loss, row, 1);
}

static void tabulate(Loss *loss) {
  memset(loss->cells, 0, loss->lines * loss->groups * sizeof *loss->cells);
  memset(loss->sizes, 0, loss->groups * sizeof *loss->sizes);
  for (size_t i = 0; i < loss->rows; i++) shift_row(loss, i, 1);
}

// docs/dirichlet-methods.md: Point estimate and prediction.
static double loss_value(const Loss *loss) {
  double own = 0, joint = 0;
  for (int g = 0; g < loss->groups; g++) own += loss->f[loss->sizes[g]];
  for (size_t i = 0; i < loss->lines * loss->groups; i++) joint += loss->f[loss->cells[i]];
  return own - 2 * joint / (double)loss->draws;
}

static bool place_row(Loss *loss, size_t row) {
  const double *f = loss->f;
  const int32_t *lines = loss->row_lines + row * loss->draws;
  int from = loss->labels[row], best = from;
  for (int g = 0; g < loss->groups; g++) {
    int own = g == from;
    const int32_t *column = loss->cells + g;
    double joint = 0;
    size_t draws = loss->sizes[g] > 0 ? loss->draws : 0; // an empty group adds f(1) - f(0) = 0
    for (size_t s = 0; s < draws; s++) {
      int32_t cell = column[(size_t)lines[s] * loss->groups] - own;
      joint += f[cell + 1] - f[cell];
    }
    int size = loss->sizes[g] - own;
    loss->costs[g] = f[size + 1] - f[size] - 2 * joint / (double)loss->draws;
  }
  for (int g = 0; g < loss->groups; g++)
    if (loss->costs[g] < loss->costs[best] - LEAST_GAIN) best = g;
  if (best == from) return false;
  move_row(loss, row, best);
  return true;
}

static double merge_cost(const Loss *loss, int a, int b) {
  const double *f = loss->f;
  double joint = 0;
  for (size_t line = 0; line < loss->lines; line++) {
    const int32_t *cells = loss->cells + line * loss->groups;
    joint += f[cells[a] + cells[b]] - f[cells[a]] - f[cells[b]];
  }
  int m = loss->sizes[a], n = loss->sizes[b];
  return f[m + n] - f[m] - f[n] - 2 * joint / (double)loss->draws;
}

static bool merge_groups(Loss *loss) {
  bool changed = false;
  for (int a = 0; a < loss->groups; a++)
    for (int b = 0; b < a; b++) {
      if (loss->sizes[a] < 2 || loss->sizes[b] < 2) continue; // place_row moves single rows
      if (merge_cost(loss, a, b) > -LEAST_GAIN) continue;
      for (size_t i = 0; i < loss->rows; i++)
        if (loss->labels[i] == a) move_row(loss, i, b);
      changed = true;
    }
  return changed;
}

static Status descend(Run *run, Loss *loss) {
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = 0; i < loss->rows; i++) {
      changed |= place_row(loss, i);
      if (run_poll(run)) return STATUS_CANCELLED;
    }
    changed |= merge_groups(loss);
  }
  return STATUS_OK;
}

static void start_at(Loss *loss, const Partitions *draws, size_t candidate) {
  const uint16_t *labels =
      draws->labels + spaced(candidate, CANDIDATES, draws->count) * draws->rows;
  for (size_t i = 0; i < loss->rows; i++) loss->labels[i] = labels[i];
}

static void allocate(Arena *arena, Loss *loss, const Partitions *draws) {
  size_t rows = loss->rows;
  loss->row_lines = arena_alloc(arena, rows * loss->draws, sizeof(int32_t));
  loss->sizes = arena_alloc(arena, loss->groups, sizeof(int32_t));
  loss->labels = arena_alloc(arena, rows, sizeof(int32_t));
  loss->f = arena_doubles(arena, rows + 2);
  loss->costs = arena_doubles(arena, loss->groups);
  if (arena->failed) return;
  for (size_t m = 1; m < rows + 2; m++) loss->f[m] = (double)m * log((double)m);
  for (size_t s = 0; s < loss->draws; s++) {
    size_t draw = spaced(s, loss->draws, draws->count);
    for (size_t i = 0; i < rows; i++)
      loss->row_lines[i * loss->draws + s] = (int32_t)loss->lines + draws->labels[draw * rows + i];
    loss->lines += count_groups(draws, draw);
  }
  loss->cells = arena_alloc(arena, loss->lines * loss->groups, sizeof(int32_t));
}

// Descends from the best few of the candidate draws, and then from one cluster of all the rows.
static Status search(Run *run, Loss *loss, const Partitions *draws, int32_t *labels) {
  double values[CANDIDATES], least = INFINITY;
  for (size_t c = 0; c < CANDIDATES; c++) {
    start_at(loss, draws, c);
    tabulate(loss);
    values[c] = loss_value(loss);
  }
  for (int round = 0; round <= DESCENTS; round++) {
    size_t best = 0;
    for (size_t c = 0; c < CANDIDATES; c++) best = values[c] < values[best] ? c : best;
    values[best] = INFINITY;
    start_at(loss, draws, best);
    if (round == DESCENTS) memset(loss->labels, 0, loss->rows * sizeof *loss->labels);
    tabulate(loss);
    if (round == DESCENTS && loss_value(loss) > least + HOPELESS_LOSS * (double)loss->rows) break;
    if (descend(run, loss)) return STATUS_CANCELLED;
    double value = loss_value(loss);
    if (value < least - LEAST_GAIN) memcpy(labels, loss->labels, loss->rows * sizeof *labels);
    least = fmin(least, value);
  }
  return STATUS_OK;
}

// docs/dirichlet-methods.md: Point estimate and prediction.
Status partitions_estimate(Run *run, const Partitions *draws, int32_t *labels, int *groups) {
  SCOPED Arena arena = {0};
  *groups = 0;
  for (size_t c = 0; c < CANDIDATES; c++) {
    int count = count_groups(draws, spaced(c, CANDIDATES, draws->count)) + SPARE_GROUPS;
    if (count > *groups) *groups = count;
  }
  double wanted = fmin(MOST_DRAWS, fmax(FEWEST_DRAWS, LABEL_BUDGET / (double)draws->rows));
  double affordable = CELL_BUDGET / *groups / *groups / fmax(1, (double)*groups / CHEAP_GROUPS);
  Loss loss = {.rows = draws->rows,
               .draws = (size_t)fmin(fmin(wanted, affordable), (double)draws->count),
               .groups = *groups};
  if (loss.draws < 2) {
    // Under one draw the best estimate is that draw.
    loss.labels = labels;
    start_at(&loss, draws, CANDIDATES - 1);
    return STATUS_OK;
  }
  allocate(&arena, &loss, draws);
  return arena.failed ? run_out_of_memory(run) : search(run, &loss, draws, labels);
}
