#include "dp/gibbs/rounded.h"

#include "data/dataset.h"
#include "dp/blocked/parameters.h"
#include <math.h>
#include <string.h>

// Two values say nothing of a variance: the draws would gather at their border, ever more tightly.
static bool has_third_value(const double *cells, size_t rows) {
  double low = INFINITY, high = -INFINITY;
  for (size_t i = 0; i < rows; i++) {
    if (isnan(cells[i]) || cells[i] == low || cells[i] == high) continue;
    if (low < high) return true;
    low = fmin(low, cells[i]);
    high = fmax(high, cells[i]);
  }
  return false;
}

Rounded *rounded_new(Arena *arena, const Dataset *given, const double *widths,
                     const Dataset *start) {
  Rounded *rounded = arena_alloc(arena, 1, sizeof *rounded);
  double **draws = arena_alloc(arena, given->columns, sizeof *draws);
  const double **columns = arena_alloc(arena, start->columns, sizeof *columns);
  if (arena->failed) return NULL;
  *rounded = (Rounded){.given = given, .widths = widths, .draws = draws, .drawn = *start};
  rounded->drawn.values = columns;
  memcpy(columns, start->values, start->columns * sizeof *columns);
  for (int j = 0; j < given->columns; j++) {
    if (widths[j] == 0 || !has_third_value(given->values[j], given->rows)) continue;
    draws[j] = arena_doubles(arena, given->rows);
    if (!draws[j]) return NULL;
    memcpy(draws[j], columns[j], given->rows * sizeof(double));
    columns[j] = draws[j];
  }
  return rounded;
}

// A slice step for a Gaussian of mean 0 that is cut to an interval. Unlike an inverse of the
// distribution function, it works however far out the interval lies.
static double slice(double value, double precision, double low, double high, Stream *stream) {
  double reach = sqrt(value * value - 2 * stream_log_uniform(stream) / precision);
  low = fmax(low, -reach);
  high = fmin(high, reach);
  return low + (high - low) * stream_uniform(stream);
}

// The row less what its cluster and its scores lead one to expect.
static void read_residuals(Chain *chain, const Ellipsoid *own, size_t row) {
  const Prior *prior = &chain->clusters.prior;
  size_t p = prior->columns, q = prior->rank;
  dataset_read_row(chain->data, row, chain->row);
  for (size_t j = 0; j < p; j++) chain->row[j] -= own->mean[j];
  for (size_t h = 0; h < q; h++) {
    double score = chain->clusters.marks.scores[row * q + h];
    for (size_t j = 0; j < p; j++) chain->row[j] -= score * own->covariance[(1 + h) * p + j];
  }
}

// Given the row's other cells, a cell is Gaussian. This is its distance from that mean.
static double conditional_residual(const Prior *prior, const Ellipsoid *own,
                                   const double *residuals, int column) {
  if (!prior->is_dense) return residuals[column];
  const double *line = own->precision + column * prior->stride;
  return kernels()->dot((int)prior->stride, line, residuals) / line[column];
}

// docs/dirichlet-methods.md: Rounded cells.
static void draw_row(Chain *chain, const Ellipsoid *own, size_t row) {
  const Prior *prior = &chain->clusters.prior;
  const Dataset *given = chain->rounded->given;
  double scale = chain->blocked ? chain->blocked->scales[row] : 1;
  read_residuals(chain, own, row);
  for (int j = 0; j < prior->columns; j++) {
    double *draws = chain->rounded->draws[j], width = chain->rounded->widths[j];
    if (!draws || isnan(draws[row])) continue;
    double residual = conditional_residual(prior, own, chain->row, j);
    double low = residual + (given->values[j][row] - draws[row]) / given->scale[j] - width / 2;
    double precision = scale * own->precision[prior_diagonal(prior, j)];
    double change = slice(residual, precision, low, low + width, &chain->stream) - residual;
    chain->row[j] += change;
    draws[row] += change * given->scale[j];
    if (chain->blocked) chain->blocked->cells[j * given->rows + row] += change;
  }
}

Status rounded_draw(Run *run, Chain *chain) {
  SCOPED Arena arena = {0};
  const Clusters *clusters = &chain->clusters;
  Ellipsoid *each = arena_alloc(&arena, clusters->count, sizeof *each);
  if (!each) return run_out_of_memory(run);
  for (int c = 0; c < clusters->count; c++)
    each[c] =
        parameters_draw_ellipsoid(&arena, &clusters->prior, &clusters->each[c], &chain->stream);
  if (arena.failed) return run_out_of_memory(run);
  for (size_t i = 0; i < chain->data->rows; i++) draw_row(chain, &each[chain->labels[i]], i);
  return chain_rebuild(run, chain, clusters->count);
}
