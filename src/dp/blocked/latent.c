#include "dp/blocked/latent.h"

#include "dp/blocked/parameters.h"
#include "mixture/density/elliptical/missing.h"
#include "numeric/linalg.h"
#include <gsl/gsl_randist.h>
#include <math.h>
#include <string.h>

size_t latent_work(const Rows *rows, const Term *term) {
  size_t order = gaps_order(term, rows->patterns.most_missing);
  return order * order + rows->patterns.most_missing;
}

// The E-step's scores are root' times the factors', and those of a complete row have the covariance
// I. Otherwise it is the `covariance` that the E-step leaves. docs/dirichlet-methods.md: Factors.
static void expect_scores(Chain *chain, const TermPoint *point, const Batch *batch, int position,
                          double *covariance) {
  size_t row = batch->index[position], q = point->term.rank;
  int label = chain->labels[row];
  const double *inverse_root = ((const Factored *)point->cache)->precisions[label].inverse_root;
  const double *means = scores_of(batch->scratch[NUMBERS_TERM], &point->term, label) + position;
  double normals[MOST_FACTORS];
  if (covariance)
    parameters_draw_normal((int)q, covariance, &chain->stream, normals);
  else
    for (size_t h = 0; h < q; h++) normals[h] = stream_normal(&chain->stream);
  for (size_t h = 0; h < q; h++) {
    double mean = 0, deviation = 0;
    for (size_t l = h; l < q; l++) {
      mean += inverse_root[l * q + h] * means[tile_offset((int)l)];
      deviation += inverse_root[l * q + h] * normals[l];
    }
    chain->blocked->scores[row * q + h] = mean;
    chain->blocked->score_deviations[row * q + h] = deviation;
  }
}

static double draw_low_rank_gap(Chain *chain, const Ellipsoids *all, size_t row, int column) {
  int label = chain->labels[row];
  const double *loadings = ellipsoid_loadings(all, label) + column;
  double deviation = sqrt(ellipsoid_covariance(all, label)[column]) * stream_normal(&chain->stream);
  for (size_t h = 0; h < (size_t)all->rank; h++)
    deviation += loadings[h * all->columns] * chain->blocked->score_deviations[row * all->rank + h];
  return deviation;
}

static void expect_row(Chain *chain, const TermPoint *point, const Batch *batch, int position,
                       double *work) {
  const Residuals *residuals = batch->scratch[NUMBERS_TERM];
  size_t row = batch->index[position], n = chain->data->rows, m = batch->gaps.counts[position];
  int label = chain->labels[row];
  Ellipsoids all = ellipsoids_in(&point->term, point->parameters, NULL);
  double *deviations = work, *covariance = work + m;
  missing_covariance(batch, residuals, label, position, covariance);
  if (all.rank) expect_scores(chain, point, batch, position, covariance);
  if (all.is_dense)
    parameters_draw_normal((int)m, covariance, &chain->stream, deviations);
  else
    for (size_t a = 0; a < m; a++)
      deviations[a] =
          draw_low_rank_gap(chain, &all, row, batch_gap_column(batch, position, (int)a));
  for (size_t a = 0; a < m; a++) {
    size_t cell = batch_gap_column(batch, position, (int)a) * n + row;
    chain->blocked->cells[cell] = missing_mean(point, batch, residuals, label, position, (int)a);
    chain->blocked->deviations[cell] = deviations[a];
  }
}

void latent_expect(Chain *chain, const TermPoint *point, const Batch *batch, double *work) {
  for (int i = 0; i < batch->count; i++)
    if (batch->gaps.counts[i] > 0)
      expect_row(chain, point, batch, i, work);
    else if (point->term.rank && chain->labels[batch->index[i]] < point->term.components)
      expect_scores(chain, point, batch, i, NULL);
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

static void draw_scores(Blocked *blocked, size_t rank) {
  for (size_t i = 0; i < blocked->completed.rows; i++) {
    double stretch = 1 / sqrt(blocked->scales[i]);
    for (size_t h = i * rank; h < (i + 1) * rank; h++)
      blocked->scores[h] += stretch * blocked->score_deviations[h];
  }
}

void latent_draw_rows(Chain *chain) {
  draw_scales(chain);
  if (chain->blocked->scores) draw_scores(chain->blocked, chain->clusters.prior.rank);
  if (chain->blocked->deviations) draw_gaps(chain->blocked);
}
