#include "mixture/search/views.h"

#include "data/anchors.h"
#include "kernels/kernels.h"
#include "numeric/linalg.h"
#include <cblas.h>
#include <math.h>

enum { MOST_COMPONENTS = 30, POWER_STEPS = 3 };

static View view_new(Arena *arena, const Problem *sample, int columns) {
  size_t rows = sample->rows.data.rows, tiles = divide_up(rows, TILE_ROWS);
  return (View){(int)rows, columns, arena_doubles(arena, rows * columns),
                arena_doubles(arena, tiles * tile_offset(columns)), sample->rows.weights};
}

static Tile view_tile(const View *view, int first) {
  int rest = view->rows - first;
  return (Tile){view->tiles + first / TILE_ROWS * tile_offset(view->columns),
                tile_padded(tile_count(rest)), view->columns};
}

static void fill_tiles(const View *view) {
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
    cblas_dscal(length, norm > 1e-100 ? 1 / norm : 0, row, 1);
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

// docs/methods.md: The search.
Status views_build(Run *run, Arena *arena, const Problem *sample, Stream stream,
                   View views[VIEW_COUNT]) {
  SCOPED Arena scratch = {0};
  int m = (int)sample->rows.data.rows, p = sample->rows.data.columns;
  int k = (int)fmin(fmin(p, MOST_COMPONENTS), fmax(2, m / 8.0));
  for (int kind = 0; kind < VIEW_COUNT; kind++)
    views[kind] = view_new(arena, sample, kind == VIEW_SCALED ? p : k);
  double *basis = arena_doubles(&scratch, (size_t)k * p);
  double *axes = arena_doubles(&scratch, (size_t)k * k);
  double *values = arena_doubles(&scratch, k + symmetric_eigen_work(k));
  if (arena->failed || scratch.failed) return run_out_of_memory(run);

  for (int j = 0; j < p; j++) {
    const double *cells = sample->rows.data.values[j];
    for (size_t i = 0; i < (size_t)m; i++)
      views[VIEW_SCALED].points[i * p + j] = isnan(cells[i]) ? 0 : scaled_cell(sample, j, cells[i]);
  }
  double *between = views[VIEW_BETWEEN].points, *whitened = views[VIEW_WHITENED].points;
  project_on_leading(&views[VIEW_SCALED], k, &stream, basis, between);
  cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, k, m, 1, between, k, 0, axes, k);
  symmetric_eigen(k, axes, values, values + k);
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, m, k, k, 1, between, k, axes, k, 0, whitened,
              k);
  for (int j = 0; j < k; j++) {
    double factor = values[j] > 1e-12 * values[k - 1] ? pow(values[j], -0.25) : 0;
    for (size_t i = j; i < (size_t)m * k; i += k) {
      between[i] = whitened[i] * factor;
      whitened[i] = between[i] * factor;
    }
  }
  for (int kind = 0; kind < VIEW_COUNT; kind++) fill_tiles(&views[kind]);
  return STATUS_OK;
}

void view_nearest(const View *view, const double *centers, int first, int end, double *distances,
                  int32_t *labels) {
  for (int i = 0; i < view->rows; i += TILE_ROWS)
    kernels()->nearest_squared(view_tile(view, i), centers, first, end, distances + i, labels + i);
}
