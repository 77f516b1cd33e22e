#include "mixture/search/background.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

// In deviations. Rows this far out are still far from all others.
static const double FARTHEST = 20;

// A row's isolation is its mean distance from the nearest of some random rows. With one
// row in ten, that is about the distance of its tenth neighbour.
enum { DRAWS = 8, ROWS_PER_LANDMARK = 10, MOST_LANDMARKS = 100 };

// Every model takes the first. Too large a background does little harm, as the groups grow back.
static const double FRACTIONS[] = {0.3, 0.05, 0.6, 0.15, 0.8};

// A new group is centred on one of so many rows: the one whose few nearest rows are nearest.
enum { CENTER_TRIALS = 24, CROWD = 5 };

// It starts with enough rows for a covariance, or up to this many times more.
static const double MOST_GROWTH = 4;

Problem background_tame(Arena *arena, const Problem *sample) {
  Problem tame = *sample;
  const Dataset *data = &sample->rows.data;
  const double **columns = arena_alloc(arena, data->columns, sizeof *columns);
  double *cells = arena_doubles(arena, data->rows * data->columns);
  if (arena->failed) return tame;
  for (int j = 0; j < data->columns; j++, cells += data->rows) {
    double limit =
        j < rows_numbers(&sample->rows) ? FARTHEST * sqrt(sample->variance[j]) : INFINITY;
    for (size_t i = 0; i < data->rows; i++) {
      double cell = data->values[j][i];
      cells[i] = fabs(cell) > limit ? copysign(limit, cell) : cell;
    }
    columns[j] = cells;
  }
  tame.rows.data.values = columns;
  return tame;
}

static double total_weight(const View *view) {
  double total = 0;
  for (int i = 0; i < view->rows; i++) total += view->weights[i];
  return total;
}

static void add_isolation(Arena *arena, const View *view, Stream *stream, double *isolation) {
  int count = (int)fmin(MOST_LANDMARKS, 1 + (double)view->rows / ROWS_PER_LANDMARK);
  size_t p = view->columns, padded = tile_padded(view->rows);
  double *landmarks = arena_doubles(arena, count * p), *distances = arena_doubles(arena, padded);
  int32_t *nearest = arena_alloc(arena, padded, sizeof *nearest);
  if (arena->failed) return;
  double total = total_weight(view);
  for (int k = 0; k < count; k++) {
    int row = (int)stream_choose(stream, view->weights, view->rows, total);
    memcpy(landmarks + k * p, view_point(view, row), p * sizeof(double));
  }
  for (size_t i = 0; i < padded; i++) distances[i] = INFINITY;
  view_nearest(view, landmarks, 0, count, distances, nearest);
  for (int i = 0; i < view->rows; i++) isolation[i] += sqrt(distances[i]);
}

// docs/methods.md: Uniform noise.
Status background_rank_rows(Run *run, const Rows *rows, const View *view, Stream stream,
                            double *ranks) {
  SCOPED Arena arena = {0};
  double *isolation = arena_doubles(&arena, view->rows);
  size_t *order = arena_alloc(&arena, view->rows, sizeof *order);
  for (int draw = 0; draw < DRAWS; draw++) add_isolation(&arena, view, &stream, isolation);
  if (arena.failed) return run_out_of_memory(run);
  gsl_sort_index(order, isolation, 1, view->rows);
  double total = total_weight(view), before = 0;
  for (int k = view->rows - 1; k >= 0; k--) {
    size_t row = order[k];
    ranks[row] = rows->known && rows->known[row] >= 0 ? 1 : before / total;
    before += view->weights[row];
  }
  return STATUS_OK;
}

double background_fraction(int start) {
  return FRACTIONS[start % (sizeof FRACTIONS / sizeof *FRACTIONS)];
}

static double squared_distance(const View *view, int a, int b) {
  double sum = 0;
  for (int j = 0; j < view->columns; j++)
    sum += pow(view_point(view, a)[j] - view_point(view, b)[j], 2);
  return sum;
}

// A random row with this label, or -1.
static int choose_row(const View *view, const int32_t *labels, int label, Stream *stream) {
  int members = 0, chosen = -1;
  for (int i = 0; i < view->rows; i++) {
    if (labels[i] != label) continue;
    members++;
    if (stream_below(stream, members) == 0) chosen = i;
  }
  return chosen;
}

// Of the background's rows: the squared distance from `center` within which `count` of them lie, or
// all of them. `work` gets each one's, and holds as many numbers again.
static double radius_of(const View *view, const int32_t *labels, int label, int center, int count,
                        double *work) {
  double *sorted = work + view->rows;
  int members = 0;
  for (int i = 0; i < view->rows; i++) {
    if (labels[i] != label) continue;
    work[i] = squared_distance(view, i, center);
    sorted[members++] = work[i];
  }
  return gsl_stats_select(sorted, 1, members, (count < members ? count : members) - 1);
}

// The most crowded of some random rows with this label, or -1.
static int choose_center(const View *view, const int32_t *labels, int label, Stream *stream,
                         double *work) {
  int best = -1;
  double least = INFINITY;
  for (int trial = 0; trial < CENTER_TRIALS; trial++) {
    int row = choose_row(view, labels, label, stream);
    if (row < 0) break;
    double radius = radius_of(view, labels, label, row, CROWD, work);
    if (radius < least) best = row;
    least = fmin(least, radius);
  }
  return best;
}

bool background_recruit(const View *view, int groups, Stream *stream, int32_t *labels,
                        double *work) {
  int center = choose_center(view, labels, groups, stream, work);
  if (center < 0) return false;
  int count = (int)((view->columns + CROWD) * pow(MOST_GROWTH, stream_uniform(stream)));
  double radius = radius_of(view, labels, groups, center, count, work);
  for (int i = 0; i < view->rows; i++)
    if (labels[i] == groups && work[i] > radius) labels[i]++;
  return true;
}
