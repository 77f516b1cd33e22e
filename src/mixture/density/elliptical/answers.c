#include "mixture/density/elliptical/answers.h"

#include "mixture/density/elliptical/missing.h"
#include "numeric/linalg.h"
#include <math.h>
#include <string.h>

static void write_scores(const TermPoint *point, const Batch *batch, const Residuals *scratch,
                         int i, double *scores) {
  const Factored *factored = point->cache;
  int rank = point->term.rank;
  memset(scores, 0, rank * sizeof *scores);
  for (int g = 0; g < point->term.components; g++) {
    const double *whitened = scores_of(scratch, &point->term, g) + i;
    const double *inverse_root = factored->precisions[g].inverse_root;
    double posterior = batch->posterior[tile_offset(g) + i];
    for (int k = 0; k < rank; k++)
      for (int l = 0; l <= k; l++)
        scores[l] += posterior * inverse_root[k * rank + l] * whitened[tile_offset(k)];
  }
}

static void write_imputed(const TermPoint *point, const Batch *batch, const Residuals *scratch,
                          double *const *imputed) {
  for (int i = 0; i < batch->count; i++)
    for (int gap = 0; gap < batch->gaps.counts[i]; gap++) {
      double value = 0;
      for (int g = 0; g < point->term.components; g++)
        value +=
            batch->posterior[tile_offset(g) + i] * missing_mean(point, batch, scratch, g, i, gap);
      imputed[batch_gap_column(batch, i, gap)][batch->index[i]] = value;
    }
}

void elliptical_answer(const TermPoint *point, const Batch *batch, void *scratch,
                       const double *labels, const Answers *answers) {
  const Residuals *residuals = scratch;
  if (answers->imputed && !point->term.is_transformed)
    write_imputed(point, batch, residuals, answers->imputed);
  if (!answers->distances && !answers->dimensions && !answers->scores) return;
  for (int i = 0; i < batch->count; i++) {
    size_t row = batch->index[i];
    double distance = residuals->distances[tile_offset((int)labels[i]) + i];
    bool has_overflowed = isnan(distance);
    if (answers->distances)
      answers->distances[row] += has_overflowed ? INFINITY : fmax(distance, 0);
    if (answers->dimensions) answers->dimensions[row] += batch->dimensions[i];
    if (answers->scores)
      write_scores(point, batch, residuals, i, answers->scores + row * point->term.rank);
  }
}

// Covariances become their Cholesky factors, and noise its square roots.
bool elliptical_prepare_draws(const Term *term, double *parameters) {
  Ellipsoids all = ellipsoids_in(term, parameters, NULL);
  for (int g = 0; g < all.groups; g++) {
    double *covariance = ellipsoid_covariance(&all, g);
    if (!all.is_dense)
      for (int j = 0; j < all.columns; j++) covariance[j] = sqrt(covariance[j]);
    else if (!cholesky(all.columns, covariance))
      return false;
  }
  return true;
}

static void multiply_by_root(const Ellipsoids *roots, int group, double *cells) {
  size_t p = roots->columns;
  const double *root = ellipsoid_covariance(roots, group);
  for (size_t j = p; j-- > 0;) {
    cells[j] *= roots->is_dense ? root[j * p + j] : root[j];
    if (!roots->is_dense) continue;
    for (size_t k = 0; k < j; k++) cells[j] += root[j * p + k] * cells[k];
  }
}

void elliptical_draw(const Term *term, const double *parameters, int group, double stretch,
                     Stream *stream, double *cells) {
  Ellipsoids roots = ellipsoids_in(term, (double *)parameters, NULL);
  size_t p = roots.columns;
  for (size_t j = 0; j < p; j++) cells[j] = stream_normal(stream);
  multiply_by_root(&roots, group, cells);
  for (int k = 0; k < roots.rank; k++) {
    double factor = stream_normal(stream);
    for (size_t j = 0; j < p; j++)
      cells[j] += factor * ellipsoid_loadings(&roots, group)[k * p + j];
  }
  for (size_t j = 0; j < p; j++) cells[j] = ellipsoid_mean(&roots, group)[j] + stretch * cells[j];
}
