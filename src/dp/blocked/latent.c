#include "dp/blocked/latent.h"

#include "dp/blocked/parameters.h"
#include "mixture/density/elliptical/distances.h"
#include "numeric/linalg.h"
#include <gsl/gsl_randist.h>
#include <math.h>
#include <string.h>

size_t latent_work(const Rows *rows, const Term *term) {
  size_t order = gaps_order(term, rows->patterns.most_missing);
  return order * (order + 1) + rows->patterns.most_missing;
}

static void expect_row(Chain *chain, const TermPoint *point, const Batch *batch, const Gaps *gaps,
                       int position, double *work) {
  const Residuals *residuals = batch->scratch[NUMBERS_TERM];
  size_t row = batch->index[position], n = chain->data->rows, m = gaps->missing;
  int label = chain->labels[row];
  Ellipsoids all = ellipsoids_in(&point->term, point->parameters, NULL);
  double *deviations = work;
  if (all.is_dense) {
    double *covariance = work + m;
    memcpy(covariance, residuals->conditionals + label * batch->slots + gaps->slot,
           m * m * sizeof *work);
    parameters_draw_normal(gaps->missing, covariance, &chain->stream, deviations);
  } else {
    for (size_t a = 0; a < m; a++)
      deviations[a] =
          sqrt(ellipsoid_covariance(&all, label)[gaps->columns[a]]) * stream_normal(&chain->stream);
  }
  Tile means = completed_tile(batch, residuals, label);
  for (size_t a = 0; a < m; a++) {
    size_t cell = gaps->columns[a] * n + row;
    chain->blocked->cells[cell] = tile_column(means, gaps->columns[a])[position];
    chain->blocked->deviations[cell] = deviations[a];
  }
}

void latent_expect_gaps(Chain *chain, const TermPoint *point, const Batch *batch, double *work) {
  for (const Gaps *gaps = batch->gaps; gaps < batch->gaps + batch->gaps_count; gaps++)
    for (int i = gaps->first; i < gaps->first + gaps->count; i++)
      expect_row(chain, point, batch, gaps, i, work);
}

// Adds each row's log density under this tail to its cluster's sum.
static void add_tail_logs(const Chain *chain, int tail, double *sums) {
  const Blocked *blocked = chain->blocked;
  const double *normalizers = blocked->normalizers + (size_t)tail * (chain->data->columns + 1);
  _Alignas(64) double logs[TILE_ROWS], unused[TILE_ROWS];
  for (size_t first = 0; first < chain->data->rows; first += TILE_ROWS) {
    int count = tile_count(chain->data->rows - first);
    const double *dimensions = blocked->dimensions + first;
    kernels()->fill(tile_padded(count), 0, logs);
    kernels()->add_t_logs(tile_padded(count), TAIL_DF[tail], dimensions, blocked->distances + first,
                          unused, logs);
    for (int i = 0; i < count; i++)
      sums[chain->labels[first + i]] += logs[i] + normalizers[(int)dimensions[i]];
  }
}

// docs/dirichlet-methods.md: Tails, gaps and categories.
Status latent_draw_tails(Run *run, Chain *chain) {
  if (!chain->clusters.prior.has_tails) return STATUS_OK;
  SCOPED Arena arena = {0};
  size_t count = chain->clusters.count;
  double *sums = arena_doubles(&arena, TAILS * count);
  if (!sums) return run_out_of_memory(run);
  for (int t = 0; t < TAILS; t++) add_tail_logs(chain, t, sums + t * count);
  for (size_t c = 0; c < count; c++) {
    double highest = -INFINITY, chances[TAILS], total = 0;
    for (int t = 0; t < TAILS; t++) highest = fmax(highest, sums[t * count + c]);
    if (!isfinite(highest)) return prior_breakdown(run, &chain->clusters.prior);
    for (int t = 0; t < TAILS; t++) {
      chances[t] = TAIL_CHANCES[t] * exp(sums[t * count + c] - highest);
      total += chances[t];
    }
    chain->clusters.each[c].tail = (int)stream_choose(&chain->stream, chances, TAILS, total);
  }
  return STATUS_OK;
}

static void draw_scales(Chain *chain) {
  Blocked *blocked = chain->blocked;
  gsl_rng generator = stream_gsl(&chain->stream);
  for (size_t i = 0; i < chain->data->rows; i++) {
    int tail = chain->clusters.each[chain->labels[i]].tail;
    double df = TAIL_DF[tail];
    blocked->scales[i] = tail == GAUSSIAN_TAIL
                             ? 1
                             : gsl_ran_gamma(&generator, (df + blocked->dimensions[i]) / 2,
                                             2 / (df + blocked->distances[i]));
  }
}

// A cell that is present has no deviation.
static void draw_gaps(Blocked *blocked) {
  size_t n = blocked->completed.rows;
  for (size_t i = 0; i < n; i++) {
    if (blocked->dimensions[i] == blocked->completed.columns) continue;
    double stretch = 1 / sqrt(blocked->scales[i]);
    for (size_t j = 0; j < (size_t)blocked->completed.columns; j++)
      blocked->cells[j * n + i] += stretch * blocked->deviations[j * n + i];
  }
}

void latent_draw_rows(Chain *chain) {
  draw_scales(chain);
  if (chain->blocked->deviations) draw_gaps(chain->blocked);
}
