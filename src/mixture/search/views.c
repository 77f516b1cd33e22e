#include "mixture/search/views.h"

#include "data/anchors.h"
#include "kernels/kernels.h"
#include "numeric/linalg.h"
#include <cblas.h>
#include <math.h>

// Groups differ along the leading components, and a few power steps find those well enough for a
// start. Whitening needs several rows for each, or it makes all rows equally far apart.
enum { MOST_COMPONENTS = 30, POWER_STEPS = 3, ROWS_PER_COMPONENT = 8 };

// A component with less than this fraction of the first one's variance is rounding error.
static const double NO_VARIANCE = 1e-12;

// A shorter row cannot be scaled up.
static const double NO_LENGTH = 1e-100;

View view_new(Arena *arena, int rows, int columns, const double *weights) {
  size_t tiles = divide_up(rows, TILE_ROWS);
  return (View){.rows = rows,
                .columns = columns,
                .points = arena_doubles(arena, (size_t)rows * columns),
                .tiles = arena_doubles(arena, tiles * tile_offset(columns)),
                .weights = weights};
}

static Tile view_tile(const View *view, int first) {
  int rest = view->rows - first;
  return (Tile){view->tiles + first / TILE_ROWS * tile_offset(view->columns),
                tile_padded(tile_count(rest)), view->columns};
}

void view_fill_tiles(const View *view) {
  for (int i = 0; i < view->rows; i++)
    for (int j = 0; j < view->columns; j++)
      tile_column(view_tile(view, i - i % TILE_ROWS), j)[i % TILE_ROWS] = view_point(view, i)[j];
}

// Gram-Schmidt on rows, twice over for accuracy. A row in the span of those before becomes 0.
static void orthonormalize(int count, int length, double *rows) {
  for (double *row = rows; row < rows + (size_t)count * length; row += length) {
    for (int round = 0; round < 2; round++)
      for (const double *done = rows; done < row; done += length)
        cblas_daxpy(length, -cblas_ddot(length, row, 1, done, 1), done, 1, row, 1);
    double norm = cblas_dnrm2(length, row, 1);
    cblas_dscal(length, norm > NO_LENGTH ? 1 / norm : 0, row, 1);
  }
}

// The points in an orthonormal basis of about their k leading components, by subspace iteration.
static void project_on_leading(const View *scaled, int k, Stream *stream, double *basis,
                               double *projected) {
  int m = scaled->rows, p = scaled->columns;
  for (size_t i = 0; i < (size_t)k * p; i++) basis[i] = stream_normal(stream);
  for (int steps = k < p ? POWER_STEPS : 0;; steps--) {
    orthonormalize(k, p, basis);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, m, k, p, 1, scaled->points, p, basis, p, 0,
                projected, k);
    if (steps == 0) return;
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, k, p, m, 1, projected, k, scaled->points,
                p, 0, basis, p);
  }
}

// Rows that will be transformed are viewed by a first guess at that.
static double scaled_cell(const Problem *sample, int column, double cell) {
  bool has_anchor = sample->anchors && column < rows_numbers(&sample->rows);
  if (has_anchor && sample->anchors[column].curve.power == 0)
    return anchor_score(&sample->anchors[column], cell);
  return cell / sqrt(sample->variance[column]);
}

// A column of categories becomes an indicator of each level.
static int count_scaled_columns(const Rows *rows) {
  int count = 0;
  for (int j = 0; j < rows->data.columns; j++)
    count += rows->levels && rows->levels[j] ? rows->levels[j] : 1;
  return count;
}

// Centres a column of the view, where missing cells become 0, and returns its variance.
static double center_column(const View *view, int column) {
  double total = 0, sum = 0, squares = 0;
  double *first = view->points + column;
  size_t step = view->columns;
  for (int i = 0; i < view->rows; i++) {
    if (isnan(first[i * step])) continue;
    total += view->weights[i];
    sum += view->weights[i] * first[i * step];
  }
  for (int i = 0; i < view->rows; i++) {
    first[i * step] = isnan(first[i * step]) ? 0 : first[i * step] - sum / total;
    squares += view->weights[i] * first[i * step] * first[i * step];
  }
  return total > 0 ? squares / total : 0;
}

// Writes indicators, or the square roots of counts, which even out their variances. Together they
// get the variance of one z-score. Returns how many columns that takes.
static int place_other_column(const View *view, const double *cells, int levels, int first) {
  int width = levels ? levels : 1;
  double variance = 0;
  for (int k = 0; k < width; k++) {
    for (size_t i = 0; i < (size_t)view->rows; i++) {
      double cell = cells[i];
      view->points[i * view->columns + first + k] = levels && !isnan(cell) ? cell == k : sqrt(cell);
    }
    variance += center_column(view, first + k);
  }
  if (variance == 0) return width;
  for (int k = first; k < first + width; k++)
    cblas_dscal(view->rows, 1 / sqrt(variance), view->points + k, view->columns);
  return width;
}

static void fill_scaled(const Problem *sample, const View *view) {
  const Rows *rows = &sample->rows;
  int next = rows_numbers(rows);
  for (int j = 0; j < next; j++) {
    const double *cells = rows->data.values[j];
    for (size_t i = 0; i < rows->data.rows; i++)
      view->points[i * view->columns + j] = isnan(cells[i]) ? 0 : scaled_cell(sample, j, cells[i]);
  }
  for (int j = next; j < rows->data.columns; j++)
    next += place_other_column(view, rows->data.values[j], rows->levels[j], next);
}

// docs/methods.md: The search.
Status views_build(Run *run, Arena *arena, const Problem *sample, Stream stream,
                   View views[VIEW_COUNT]) {
  SCOPED Arena scratch = {0};
  int m = (int)sample->rows.data.rows, p = count_scaled_columns(&sample->rows);
  int k = (int)fmin(fmin(p, MOST_COMPONENTS), fmax(2, (double)m / ROWS_PER_COMPONENT));
  for (int kind = 0; kind < VIEW_COUNT; kind++)
    views[kind] = view_new(arena, m, kind == VIEW_SCALED ? p : k, sample->rows.weights);
  double *basis = arena_doubles(&scratch, (size_t)k * p);
  double *axes = arena_doubles(&scratch, (size_t)k * k);
  double *values = arena_doubles(&scratch, k + symmetric_eigen_work(k));
  if (arena->failed || scratch.failed) return run_out_of_memory(run);

  fill_scaled(sample, &views[VIEW_SCALED]);
  double *between = views[VIEW_BETWEEN].points, *whitened = views[VIEW_WHITENED].points;
  project_on_leading(&views[VIEW_SCALED], k, &stream, basis, between);
  cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, k, m, 1, between, k, 0, axes, k);
  symmetric_eigen(k, axes, values, values + k);
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, m, k, k, 1, between, k, axes, k, 0, whitened,
              k);
  for (int j = 0; j < k; j++) {
    double factor = values[j] > NO_VARIANCE * values[k - 1] ? pow(values[j], -0.25) : 0;
    for (size_t i = j; i < (size_t)m * k; i += k) {
      between[i] = whitened[i] * factor;
      whitened[i] = between[i] * factor;
    }
  }
  for (int kind = 0; kind < VIEW_COUNT; kind++) view_fill_tiles(&views[kind]);
  return STATUS_OK;
}

void view_nearest(const View *view, const double *centers, int first, int end, double *distances,
                  int32_t *labels) {
  for (int i = 0; i < view->rows; i += TILE_ROWS)
    kernels()->nearest_squared(view_tile(view, i), centers, first, end, distances + i, labels + i);
}
