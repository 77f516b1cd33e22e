#include "mixture/density/missing.h"

#include "base/unroll.h"
#include "numeric/linalg.h"
#include <math.h>
#include <string.h>

static double *conditional(const Batch *batch, int group, const Stretch *stretch) {
  return batch->conditionals + group * batch->slots + stretch->slot;
}

// Inverts in place by Gauss-Jordan sweeps, and writes the pivots. These matrices are tiny and many,
// so a call to a kernel would cost more than the arithmetic.
INLINE void sweep(size_t order, double *restrict matrix, double *restrict pivots) {
  for_unrolled (size_t k = 0; k < order; k++) {
    double *row = matrix + k * order, inverse = 1 / (pivots[k] = row[k]);
    row[k] = 1;
    for_unrolled (size_t j = 0; j < order; j++) row[j] *= inverse;
    for_unrolled (size_t i = 0; i < order; i++) {
      if (i == k) continue;
      double *other = matrix + i * order, factor = other[k];
      other[k] = 0;
      for_unrolled (size_t j = 0; j < order; j++) other[j] -= factor * row[j];
    }
  }
}

// Each of these two fills a stretch's gaps, which hold the mean, and returns the log determinant of
// their conditional covariance.
static double complete_dense(const Component *c, const Stretch *s, Tile tile, double *covariance,
                             double *work) {
  size_t p = tile.columns, m = s->missing;
  for (size_t a = 0; a < m; a++)
    for (size_t b = 0; b < m; b++)
      covariance[a * m + b] = c->precision[s->columns[a] * p + s->columns[b]];
  sweep(m, covariance, work);
  double log_det = -log_product(s->missing, work, 1);
  tile.values += s->first;
  tile.rows = s->count;
  kernels()->fill_gaps(tile, c->mean, c->precision, s->missing, s->columns, covariance, work);
  return log_det;
}

// Of a missing cell on the scores of the cells that are present.
INLINE void find_slopes(const Component *c, size_t p, size_t q, int column, const double *inverse,
                        double *slopes) {
  for (size_t k = 0; k < q; k++) {
    double slope = 0;
    for (size_t l = 0; l < q; l++) slope += inverse[k * q + l] * c->projector[l * p + column];
    slopes[k] = slope * c->noise[column];
  }
}

// With v the projector's column, H = I - sum over the gaps of noise v v' takes their place.
INLINE double complete_low_rank(const Component *c, const Stretch *s, Tile tile, int rank,
                                const double *scores, double *restrict inverse,
                                double *restrict work) {
  size_t p = tile.columns, q = rank;
  for (size_t k = 0; k < q; k++)
    for (size_t l = 0; l < q; l++) inverse[k * q + l] = k == l;
  for (const int *j = s->columns; j < s->columns + s->missing; j++)
    for (size_t k = 0; k < q; k++)
      for (size_t l = 0; l < q; l++)
        inverse[k * q + l] -= c->noise[*j] * c->projector[k * p + *j] * c->projector[l * p + *j];
  sweep(q, inverse, work);
  for (int a = 0; a < s->missing; a++) work[q + a] = c->inverse_noise[s->columns[a]];
  double log_det = -log_product(rank + s->missing, work, 1);

  for (const int *j = s->columns; j < s->columns + s->missing; j++) {
    double *slopes = work, *cells = tile_column(tile, *j);
    find_slopes(c, p, q, *j, inverse, slopes);
    for (int i = s->first; i < s->first + s->count; i++) {
      double shift = 0;
      for (size_t k = 0; k < q; k++) shift += slopes[k] * scores[k * TILE_STRIDE + i];
      cells[i] += shift;
    }
  }
  return log_det;
}

INLINE void complete(Batch *batch, const Components *components, int group, int rank) {
  const Component *c = &components->each[group];
  const Stretch *end = batch->stretches + batch->stretch_count;
  Form form = components->form;
  Tile tile = batch_tile(batch, group);
  double *scores = batch_scores(batch, form, group);
  kernels()->fill_with_means(batch->tile, c->mean, tile.values);
  if (form.rank)
    kernels()->low_rank_distances(tile, c->mean, c->inverse_noise, form.rank, c->projector,
                                  batch->offsets, scores);
  for (const Stretch *s = batch->stretches; s < end; s++) {
    double *kept = conditional(batch, group, s);
    double log_det = form.is_dense ? complete_dense(c, s, tile, kept, batch->work)
                                   : complete_low_rank(c, s, tile, rank, scores, kept, batch->work);
    double offset = log_det / 2 + c->normalizers[form.columns - s->missing];
    for (int i = s->first; i < s->first + s->count; i++) batch->offsets[i] = offset;
  }
}

static void add_dense(const Stretch *s, size_t p, double weight, const double *covariance,
                      double *scatter) {
  for (int a = 0; a < s->missing; a++)
    for (int b = 0; b <= a; b++)
      scatter[s->columns[a] * p + s->columns[b]] += weight * covariance[a * s->missing + b];
}

INLINE void add_low_rank(const Component *c, const Stretch *s, size_t p, size_t q, double weight,
                         const double *inverse, double *slopes, double *squares) {
  double *projection = squares + p;
  for (const int *j = s->columns; j < s->columns + s->missing; j++) {
    double noise = c->noise[*j], variance = noise;
    find_slopes(c, p, q, *j, inverse, slopes);
    for (size_t k = 0; k < q; k++) {
      projection[k * p + *j] += weight * slopes[k];
      variance += noise * slopes[k] * c->projector[k * p + *j];
    }
    squares[*j] += weight * variance;
  }
}

INLINE void add_covariance(const Batch *batch, const Components *components, int group, int rank,
                           const double *weights, double *moments) {
  Form form = components->form;
  for (const Stretch *s = batch->stretches; s < batch->stretches + batch->stretch_count; s++) {
    double weight = 0;
    for (int i = s->first; i < s->first + s->count; i++) weight += weights[i];
    if (weight == 0) continue;
    const double *kept = conditional(batch, group, s);
    if (form.is_dense)
      add_dense(s, form.columns, weight, kept, moments);
    else
      add_low_rank(&components->each[group], s, form.columns, rank, weight, kept, batch->work,
                   moments);
  }
}

// The common ranks get loops of a known length.
enum { COMMON_RANKS = 5 };

void missing_complete(Batch *batch, const Components *components, int group) {
  int rank = components->form.rank;
  for_unrolled (int common = 0; common < COMMON_RANKS; common++)
    if (rank == common) complete(batch, components, group, common);
  if (rank >= COMMON_RANKS) complete(batch, components, group, rank);
}

void missing_add_covariance(const Batch *batch, const Components *components, int group,
                            const double *weights, double *moments) {
  int rank = components->form.rank;
  for_unrolled (int common = 0; common < COMMON_RANKS; common++)
    if (rank == common) add_covariance(batch, components, group, common, weights, moments);
  if (rank >= COMMON_RANKS) add_covariance(batch, components, group, rank, weights, moments);
}
