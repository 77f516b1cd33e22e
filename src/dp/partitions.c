#include "dp/partitions.h"

#include "base/arena.h"
#include "kernels/kernels.h"
#include "parallel/threads.h"
#include <math.h>
#include <string.h>

enum { CANDIDATES = 12, POLISHED = 2, SPARE_GROUPS = 2, FEWEST_DRAWS = 48, MOST_DRAWS = 6000 };

static const double LABEL_BUDGET = 1e6, CELL_BUDGET = 1.6e7, LEAST_GAIN = 1e-9;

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

static void tabulate(Loss *loss) {
  memset(loss->cells, 0, loss->lines * loss->groups * sizeof *loss->cells);
  memset(loss->sizes, 0, loss->groups * sizeof *loss->sizes);
  for (size_t i = 0; i < loss->rows; i++) shift_row(loss, i, 1);
}

static double loss_value(const Loss *loss) {
  double own = 0, shared = 0;
  for (int g = 0; g < loss->groups; g++) own += loss->f[loss->sizes[g]];
  for (size_t i = 0; i < loss->lines * loss->groups; i++) shared += loss->f[loss->cells[i]];
  return own - 2 * shared / (double)loss->draws;
}

static bool place_row(Loss *loss, size_t row) {
  const double *f = loss->f;
  const int32_t *lines = loss->row_lines + row * loss->draws;
  int from = loss->labels[row], best = from;
  for (int g = 0; g < loss->groups; g++) {
    int own = g == from;
    const int32_t *column = loss->cells + g;
    double shared = 0;
    for (size_t s = 0; s < loss->draws && loss->sizes[g] > 0; s++) {
      int32_t cell = column[(size_t)lines[s] * loss->groups] - own;
      shared += f[cell + 1] - f[cell];
    }
    int size = loss->sizes[g] - own;
    loss->costs[g] = f[size + 1] - f[size] - 2 * shared / (double)loss->draws;
  }
  for (int g = 0; g < loss->groups; g++)
    if (loss->costs[g] < loss->costs[best] - LEAST_GAIN) best = g;
  if (best == from) return false;
  shift_row(loss, row, -1);
  loss->labels[row] = best;
  shift_row(loss, row, 1);
  return true;
}

static double merge_cost(const Loss *loss, int a, int b) {
  const double *f = loss->f;
  double shared = 0;
  for (size_t line = 0; line < loss->lines; line++) {
    const int32_t *cells = loss->cells + line * loss->groups;
    shared += f[cells[a] + cells[b]] - f[cells[a]] - f[cells[b]];
  }
  int m = loss->sizes[a], n = loss->sizes[b];
  return f[m + n] - f[m] - f[n] - 2 * shared / (double)loss->draws;
}

static bool merge_groups(Loss *loss) {
  bool changed = false;
  for (int a = 0; a < loss->groups; a++)
    for (int b = 0; b < a && loss->sizes[a] > 1; b++) {
      if (loss->sizes[b] < 2 || merge_cost(loss, a, b) > -LEAST_GAIN) continue;
      for (size_t i = 0; i < loss->rows; i++) {
        if (loss->labels[i] != a) continue;
        shift_row(loss, i, -1);
        loss->labels[i] = b;
        shift_row(loss, i, 1);
      }
      changed = true;
    }
  return changed;
}

static Status polish(Run *run, Loss *loss) {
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

// Polishes the best few of the candidate draws, and then one cluster of all the rows.
static Status search(Run *run, Loss *loss, const Partitions *draws, int32_t *labels) {
  double values[CANDIDATES], least = INFINITY;
  for (size_t c = 0; c < CANDIDATES; c++) {
    start_at(loss, draws, c);
    tabulate(loss);
    values[c] = loss_value(loss);
  }
  for (int round = 0; round <= POLISHED; round++) {
    size_t best = 0;
    for (size_t c = 0; c < CANDIDATES; c++) best = values[c] < values[best] ? c : best;
    values[best] = INFINITY;
    start_at(loss, draws, best);
    if (round == POLISHED) memset(loss->labels, 0, loss->rows * sizeof *loss->labels);
    tabulate(loss);
    if (round == POLISHED && loss_value(loss) > least + 0.05 * (double)loss->rows) break;
    if (polish(run, loss)) return STATUS_CANCELLED;
    double value = loss_value(loss);
    if (value < least - LEAST_GAIN) memcpy(labels, loss->labels, loss->rows * sizeof *labels);
    least = fmin(least, value);
  }
  return STATUS_OK;
}

Status partitions_estimate(Run *run, const Partitions *draws, int32_t *labels, int *groups) {
  SCOPED Arena arena = {0};
  *groups = 0;
  for (size_t c = 0; c < CANDIDATES; c++) {
    int count = count_groups(draws, spaced(c, CANDIDATES, draws->count)) + SPARE_GROUPS;
    if (count > *groups) *groups = count;
  }
  double wanted = fmin(MOST_DRAWS, fmax(FEWEST_DRAWS, LABEL_BUDGET / (double)draws->rows));
  double affordable = CELL_BUDGET / *groups / *groups / fmax(1, *groups / 32.0);
  Loss loss = {draws->rows, (size_t)fmin(fmin(wanted, affordable), (double)draws->count),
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

typedef struct {
  size_t draws, count;
  const uint16_t *histories; // for each chosen row, its label in each draw
  double *shares;
} Pairs;

static size_t count_equal(const uint16_t *a, const uint16_t *b, size_t length) {
  size_t total = 0;
  for (size_t first = 0; first < length; first += UINT16_MAX) {
    size_t end = length - first < UINT16_MAX ? length : first + UINT16_MAX;
    uint16_t count = 0; // as narrow as the labels, so that a vector holds as many
    for (size_t s = first; s < end; s++) count += a[s] == b[s];
    total += count;
  }
  return total;
}

static Status share_row(Run *run, void *context, size_t i, int worker) {
  (void)run, (void)worker;
  const Pairs *job = context;
  for (size_t j = 0; j <= i; j++) {
    size_t together =
        count_equal(job->histories + i * job->draws, job->histories + j * job->draws, job->draws);
    job->shares[i * job->count + j] = job->shares[j * job->count + i] =
        (double)together / (double)job->draws;
  }
  return STATUS_OK;
}

Status partitions_coclustering(Run *run, const Partitions *draws, const size_t *chosen,
                               size_t count, double *shares) {
  SCOPED Arena arena = {0};
  uint16_t *histories = arena_alloc(&arena, count * draws->count, sizeof *histories);
  if (arena.failed) return run_out_of_memory(run);
  for (size_t i = 0; i < count; i++)
    for (size_t s = 0; s < draws->count; s++)
      histories[i * draws->count + s] = draws->labels[s * draws->rows + chosen[i]];
  Pairs job = {draws->count, count, histories, NULL};
  job.shares = shares;
  return parallel_for(run, "co-clustering", count, share_row, &job);
}

void memberships_coclustering(const double *posterior, int groups, const size_t *chosen,
                              size_t count, double *shares) {
  for (size_t i = 0; i < count; i++)
    for (size_t j = 0; j < count; j++) {
      double share =
          kernels()->dot(groups, posterior + chosen[i] * groups, posterior + chosen[j] * groups);
      *shares++ = chosen[i] == chosen[j] ? 1 : fmin(share, 1);
    }
}
