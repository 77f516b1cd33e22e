#include "mixture/search/clump.h"

#include "data/coreset.h"
#include "mixture/predict/assign.h"
#include "numeric/linalg.h"
#include "parallel/blocks.h"
#include <gsl/gsl_sf_gamma.h>
#include <gsl/gsl_sort_double.h>
#include <math.h>
#include <string.h>

// A group of 0.1% at 3.5 deviations in five columns gives about a hundred of so many drawn rows,
// and so a dozen of the centres.
enum { DRAWN_ROWS = 4000, CENTERS = 500 };

// A ball holds this many drawn rows, or enough for a covariance.
enum { LEAST_MEMBERS = 32, MEMBERS_PER_COLUMN = 3 };

// The log of the Poisson likelihood ratio that a clump needs. Chance gives one of the centres that
// much in fewer than one search in a thousand.
static const double LEAST_SURPRISE = 15;

// Log densities are counted in bins of this width, half of them on each side of their mean.
enum { BINS = 1024 };
static const double BIN_WIDTH = 0.25;

typedef struct {
  const Rows *rows;
  const Mixture *mixture;
  int columns;
  int32_t *labels;
  double *log_density; // NaN for a row that lacks a number
  double lowest;       // the log density of the first bin
  double total;        // the weight of the rows that have all numbers
  double log_level;    // a row of lower density is always drawn
  Drawn drawn;         // its cells are the numbers, and then the log density
} Scan;

static double *drawn_cells(const Scan *scan, size_t k) {
  return scan->drawn.values + k * scan->drawn.width + DRAWN_CELLS;
}

static bool lacks_number(const Rows *rows, size_t row) {
  if (!rows_have_missing(rows)) return false;
  for (int j = 0; j < rows_numbers(rows); j++)
    if (isnan(rows->data.values[j][row])) return true;
  return false;
}

static void add_to_bins(void *context, size_t first, size_t count, int worker, double *bins) {
  (void)worker;
  const Scan *scan = context;
  for (size_t row = first; row < first + count; row++) {
    if (lacks_number(scan->rows, row)) {
      scan->log_density[row] = NAN;
      continue;
    }
    double position = (scan->log_density[row] - scan->lowest) / BIN_WIDTH;
    int bin = position > 0 ? (int)fmin(position, BINS - 1) : 0;
    bins[bin] += rows_weight(scan->rows, row);
  }
}

// The highest level at which no more than DRAWN_ROWS are due.
static void set_level(Scan *scan, const double *bins) {
  double due[BINS], above = 0, below = 0;
  for (int bin = BINS - 1; bin >= 0; bin--) {
    due[bin] = above;
    above = (above + bins[bin]) * exp(-BIN_WIDTH);
  }
  scan->log_level = -INFINITY;
  for (int bin = 0; bin < BINS; bin++) {
    below += bins[bin];
    if (below + due[bin] <= DRAWN_ROWS) scan->log_level = scan->lowest + (bin + 0.5) * BIN_WIDTH;
  }
  scan->total = below;
}

// A wild row has a bounded say in where the bins lie.
static void add_log_densities(void *context, size_t first, size_t count, int worker, double *sums) {
  (void)worker;
  const Scan *scan = context;
  double reach = BINS * BIN_WIDTH * scan->columns;
  for (size_t row = first; row < first + count; row++)
    sums[0] += fmax(scan->log_density[row], -reach);
}

static Status measure_density(Run *run, Arena *arena, Scan *scan) {
  const Dataset *data = &scan->rows->data;
  scan->labels = arena_alloc(arena, data->rows, sizeof *scan->labels);
  scan->log_density = arena_doubles(arena, data->rows);
  BlockSum adding = block_sum_plan(run, arena, data, 1);
  BlockSum binning = block_sum_plan(run, arena, data, BINS);
  if (arena->failed) return run_out_of_memory(run);
  double bins[BINS] = {0}, sum = 0;
  Assignment assignment = {.labels = scan->labels, .log_density = scan->log_density};
  Status status = mixture_assign(run, scan->rows, scan->mixture, &assignment);
  if (!status) status = block_sum_run(run, &adding, add_log_densities, scan, &sum);
  scan->lowest = sum / (double)dataset_total_rows(data) - BINS * BIN_WIDTH / 2;
  if (!status) status = block_sum_run(run, &binning, add_to_bins, scan, bins);
  set_level(scan, bins);
  return status;
}

static Status draw_evenly_in_space(Run *run, Arena *arena, Scan *scan, Stream stream) {
  int p = scan->columns;
  Rows rows = {.data = scan->rows->data, .weights = scan->rows->weights, .known = scan->labels};
  const double **values = arena_alloc(arena, p + 1, sizeof *values);
  double *center = arena_doubles(arena, p + 1), *scale = arena_doubles(arena, p + 1);
  if (arena->failed) return run_out_of_memory(run);
  for (int j = 0; j < p; j++) {
    values[j] = rows.data.values[j];
    center[j] = rows.data.center[j];
    scale[j] = rows.data.scale[j];
  }
  values[p] = scan->log_density;
  scale[p] = 1;
  rows.data.columns = p + 1;
  rows.data.values = values;
  rows.data.center = center;
  rows.data.scale = scale;
  return coreset_draw_evenly(run, arena, &rows, scan->log_density, scan->log_level, stream,
                             &scan->drawn);
}

static int drawn_label(const Scan *scan, size_t k) {
  return (int)scan->drawn.values[k * scan->drawn.width + DRAWN_LABEL];
}

// Far rows would decide the shape, so each counts as its direction from its component's mean.
static void add_direction(int p, const double *cells, const double *mean, double *scatter) {
  double squared_length = 0;
  for (int j = 0; j < p; j++) squared_length += (cells[j] - mean[j]) * (cells[j] - mean[j]);
  if (squared_length == 0) return;
  for (int j = 0; j < p; j++)
    for (int i = 0; i <= j; i++)
      scatter[(size_t)j * p + i] += (cells[j] - mean[j]) * (cells[i] - mean[i]) / squared_length;
}

// Makes the components round, on the whole. `means` is zeroed, with a count after each mean.
static bool find_whitener(const Scan *scan, double *means, double *whitener) {
  int p = scan->columns;
  for (size_t k = 0; k < scan->drawn.count; k++) {
    double *mean = means + (size_t)drawn_label(scan, k) * (p + 1);
    mean[p]++;
    for (int j = 0; j < p; j++) mean[j] += (drawn_cells(scan, k)[j] - mean[j]) / mean[p];
  }
  for (size_t k = 0; k < scan->drawn.count; k++)
    add_direction(p, drawn_cells(scan, k), means + (size_t)drawn_label(scan, k) * (p + 1),
                  whitener);
  if (!cholesky(p, whitener)) return false;
  triangle_invert(p, whitener);
  return true;
}

static void whiten(int p, const double *whitener, double *cells) {
  for (int j = p - 1; j >= 0; j--) {
    double sum = 0;
    for (int i = 0; i <= j; i++) sum += whitener[(size_t)j * p + i] * cells[i];
    cells[j] = sum;
  }
}

// That of a whitened ball of radius 1, in standardized units.
static double log_unit_volume(const Clump *clump) {
  double half = clump->columns / 2.0;
  return half * log(M_PI) - gsl_sf_lngamma(half + 1) -
         cholesky_log_det(clump->columns, clump->whitener) / 2;
}

// Of the ball that reaches from a drawn row to so many others. `work` holds twice the drawn rows.
static double find_squared_radius(const Scan *scan, size_t center, size_t members, double *work) {
  size_t count = scan->drawn.count;
  const double *from = drawn_cells(scan, center);
  for (size_t k = 0; k < count; k++) {
    const double *to = drawn_cells(scan, k);
    double sum = 0;
    for (int j = 0; j < scan->columns; j++) sum += (to[j] - from[j]) * (to[j] - from[j]);
    work[k] = sum;
  }
  double *nearest = work + count;
  gsl_sort_smallest(nearest, members + 1, work, 1, count);
  return nearest[members];
}

// The mixture expects total x volume x min(density, level) drawn rows in a ball.
static double surprise_of(const Scan *scan, const double *distances, double squared_radius,
                          double log_volume) {
  double members = 0, relative_density = 0;
  for (size_t k = 0; k < scan->drawn.count; k++) {
    if (distances[k] > squared_radius) continue;
    members++;
    relative_density += exp(fmin(drawn_cells(scan, k)[scan->columns] - scan->log_level, 0));
  }
  double log_due = log(scan->total * relative_density / members) + scan->log_level + log_volume;
  if (log_due >= log(members)) return 0;
  return members * (log(members) - log_due - 1) + exp(log_due);
}

static void choose_ball(const Scan *scan, size_t members, double *work, Clump *clump) {
  double most = LEAST_SURPRISE, log_unit = log_unit_volume(clump);
  for (size_t center = 0; center < scan->drawn.count; center += divide_up(DRAWN_ROWS, CENTERS)) {
    double squared_radius = find_squared_radius(scan, center, members, work);
    if (squared_radius == 0) continue; // copies of one row are no group
    double log_volume = log_unit + scan->columns * log(squared_radius) / 2;
    double surprise = surprise_of(scan, work, squared_radius, log_volume);
    if (!(surprise > most)) continue;
    most = surprise;
    clump->is_found = true;
    clump->squared_radius = squared_radius;
    memcpy(clump->center, drawn_cells(scan, center), scan->columns * sizeof(double));
  }
}

// docs/methods.md: Rare groups.
Status clump_find(Run *run, Arena *arena, const Rows *rows, const Mixture *mixture, Stream stream,
                  Clump *clump) {
  SCOPED Arena scratch = {0};
  int p = rows_numbers(rows);
  size_t members = (size_t)fmax(LEAST_MEMBERS, MEMBERS_PER_COLUMN * p);
  *clump = (Clump){.columns = p};
  if (p == 0 || members * 2 > DRAWN_ROWS) return STATUS_OK;
  Scan scan = {.rows = rows, .mixture = mixture, .columns = p};
  Status status = measure_density(run, &scratch, &scan);
  if (!status) status = draw_evenly_in_space(run, &scratch, &scan, stream);
  if (status || scan.drawn.count <= members) return status;

  clump->center = arena_doubles(arena, p);
  clump->whitener = arena_doubles(arena, (size_t)p * p);
  double *means = arena_doubles(&scratch, (size_t)mixture->form.components * (p + 1));
  double *work = arena_doubles(&scratch, 2 * scan.drawn.count);
  if (arena->failed || scratch.failed) return run_out_of_memory(run);
  if (!find_whitener(&scan, means, clump->whitener)) return STATUS_OK;
  for (size_t k = 0; k < scan.drawn.count; k++) whiten(p, clump->whitener, drawn_cells(&scan, k));
  choose_ball(&scan, members, work, clump);
  return STATUS_OK;
}

static bool clump_holds(const Clump *clump, const Dataset *data, size_t row) {
  double sum = 0;
  for (int j = 0; j < clump->columns; j++) {
    double cell = 0;
    for (int i = 0; i <= j; i++)
      cell += clump->whitener[(size_t)j * clump->columns + i] * dataset_cell(data, row, i);
    sum += (cell - clump->center[j]) * (cell - clump->center[j]);
    if (!(sum <= clump->squared_radius)) return false;
  }
  return true;
}

void clump_recruit(const Clump *clump, const Rows *rows, int groups, int32_t *labels) {
  for (size_t i = 0; i < rows->data.rows; i++) {
    if (labels[i] == groups) labels[i]++;
    bool is_known = rows->known && rows->known[i] >= 0;
    if (!is_known && clump_holds(clump, &rows->data, i)) labels[i] = groups;
  }
}
