#include "dp/gibbs/partitions.h"

#include "metrics/expected_loss.h"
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

static int count_groups(const Partitions *draws, size_t draw) {
  const uint16_t *labels = draws->labels + draw * draws->rows;
  uint16_t largest = 0;
  for (size_t i = 0; i < draws->rows; i++) largest = labels[i] > largest ? labels[i] : largest;
  return largest + 1;
}

static size_t spaced(size_t index, size_t count, size_t total) {
  return (2 * index + 1) * total / (2 * count);
}

static bool place_row(Loss *loss, size_t row, double *costs) {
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
    costs[g] = f[size + 1] - f[size] - 2 * joint / (double)loss->draws;
  }
  for (int g = 0; g < loss->groups; g++)
    if (costs[g] < costs[best] - LEAST_GAIN) best = g;
  if (best == from) return false;
  loss_move_row(loss, row, best);
  return true;
}

static bool merge_groups(Loss *loss) {
  bool changed = false;
  for (int a = 0; a < loss->groups; a++)
    for (int b = 0; b < a; b++) {
      if (loss->sizes[a] < 2 || loss->sizes[b] < 2) continue; // place_row moves single rows
      if (loss_merge_cost(loss, a, b) > -LEAST_GAIN) continue;
      loss_merge(loss, a, b);
      changed = true;
    }
  return changed;
}

static Status descend(Run *run, Loss *loss) {
  SCOPED Arena arena = {0};
  double *costs = arena_doubles(&arena, loss->groups);
  if (!costs) return run_out_of_memory(run);
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t i = 0; i < loss->rows; i++) {
      changed |= place_row(loss, i, costs);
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

// Over `count` evenly spaced draws.
static Loss loss_of_draws(Arena *arena, const Partitions *draws, size_t count, int groups) {
  size_t rows = draws->rows;
  Loss loss = loss_new(arena, rows, count);
  if (arena->failed) return loss;
  for (size_t s = 0; s < count; s++) {
    size_t draw = spaced(s, count, draws->count);
    for (size_t i = 0; i < rows; i++)
      loss.row_lines[i * count + s] = (int32_t)loss.lines + draws->labels[draw * rows + i];
    loss.lines += count_groups(draws, draw);
  }
  loss_allocate_estimate(arena, &loss, groups);
  return loss;
}

// Descends from the best few of the candidate draws, and then from one cluster of all the rows.
static Status search(Run *run, Loss *loss, const Partitions *draws, int32_t *labels) {
  double values[CANDIDATES], least = INFINITY;
  for (size_t c = 0; c < CANDIDATES; c++) {
    start_at(loss, draws, c);
    loss_tabulate(loss);
    values[c] = loss_value(loss);
  }
  for (int round = 0; round <= DESCENTS; round++) {
    size_t best = 0;
    for (size_t c = 0; c < CANDIDATES; c++) best = values[c] < values[best] ? c : best;
    values[best] = INFINITY;
    start_at(loss, draws, best);
    if (round == DESCENTS) memset(loss->labels, 0, loss->rows * sizeof *loss->labels);
    loss_tabulate(loss);
    if (round == DESCENTS && loss_value(loss) > least + HOPELESS_LOSS * (double)loss->rows) break;
    Status status = descend(run, loss);
    if (status) return status;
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
  size_t count = (size_t)fmin(fmin(wanted, affordable), (double)draws->count);
  if (count < 2) {
    // Under one draw the best estimate is that draw.
    start_at(&(Loss){.rows = draws->rows, .labels = labels}, draws, CANDIDATES - 1);
    return STATUS_OK;
  }
  Loss loss = loss_of_draws(&arena, draws, count, *groups);
  return arena.failed ? run_out_of_memory(run) : search(run, &loss, draws, labels);
}
