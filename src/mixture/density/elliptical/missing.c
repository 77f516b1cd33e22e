#include "mixture/density/elliptical/missing.h"

#include "base/unroll.h"
#include "numeric/linalg.h"
#include <math.h>
#include <string.h>

static double *conditional(const Batch *batch, const Residuals *scratch, int group,
                           const Gaps *gaps) {
  return scratch->conditionals + group * batch->slots + gaps->slot;
}

// Inverts in place by Gauss-Jordan sweeps, and writes the pivots. These matrices are tiny and many,
// so a call to a kernel would cost more than the arithmetic.
INLINE void sweep(size_t order, double *restrict matrix, double *restrict pivots) {
  for_unrolled (size_t k = 0; k < order; k++) {
    double *row = matrix + k * order, inverse = 1 / row[k];
    pivots[k] = row[k];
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

// Each of these two fills some rows' gaps, which hold the mean, and returns the log determinant of
// their conditional covariance.
// docs/methods.md: Missing cells.
static double complete_dense(const Precision *c, const Gaps *s, Tile tile, double *covariance,
                             double *work) {
  size_t p = tile.columns, m = s->missing;
  for (size_t a = 0; a < m; a++)
    for (size_t b = 0; b < m; b++)
      covariance[a * m + b] = c->whole[s->columns[a] * p + s->columns[b]];
  sweep(m, covariance, work);
  double log_det = -log_product(s->missing, work, 1);
  tile.values += s->first;
  tile.rows = s->count;
  kernels()->fill_gaps(tile, c->mean, c->whole, s->missing, s->columns, covariance, work);
  return log_det;
}

// Of a missing cell on the scores of the cells that are present.
INLINE void find_slopes(const Precision *c, size_t p, size_t q, int column, const double *inverse,
                        double *slopes) {
  for (size_t k = 0; k < q; k++) {
    double slope = 0;
    for (size_t l = 0; l < q; l++) slope += inverse[k * q + l] * c->projector[l * p + column];
    slopes[k] = slope * c->noise[column];
  }
}

// With v the projector's column, H = I - sum over the gaps of noise v v' takes their place.
// docs/methods.md: Missing cells.
INLINE double complete_low_rank(const Precision *c, const Gaps *s, Tile tile, int rank,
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

INLINE void complete(const TermPoint *point, const Batch *batch, Residuals *scratch, int group,
                     int rank) {
  const Factored *factored = point->cache;
  const Precision *c = &factored->precisions[group];
  const double *normalizers = factored_normalizers(factored, &point->term, group);
  Tile tile = completed_tile(batch, scratch, group);
  double *scores = scores_of(scratch, &point->term, group);
  kernels()->fill_with_means(batch->numbers, c->mean, tile.values);
  if (rank)
    kernels()->low_rank_distances(tile, c->mean, c->inverse_noise, rank, c->projector,
                                  scratch->offsets, scores);
  for (const Gaps *s = batch->gaps; s < batch->gaps + batch->gaps_count; s++) {
    double *kept = conditional(batch, scratch, group, s);
    double log_det = point->term.is_dense
                         ? complete_dense(c, s, tile, kept, scratch->work)
                         : complete_low_rank(c, s, tile, rank, scores, kept, scratch->work);
    double offset = log_det / 2 + normalizers[tile.columns - s->missing];
    for (int i = s->first; i < s->first + s->count; i++) scratch->offsets[i] = offset;
  }
}

static void add_dense(const Gaps *s, size_t p, double weight, const double *covariance,
                      double *scatter) {
  for (int a = 0; a < s->missing; a++)
    for (int b = 0; b <= a; b++)
      scatter[s->columns[a] * p + s->columns[b]] += weight * covariance[a * s->missing + b];
}

INLINE void add_low_rank(const Precision *c, const Gaps *s, size_t p, size_t q, double weight,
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

INLINE void add_covariance(const TermPoint *point, const Batch *batch, Residuals *scratch,
                           int group, int rank, double *moments) {
  const Factored *factored = point->cache;
  const double *weights = batch->posterior + tile_offset(group);
  size_t p = point->term.columns;
  for (const Gaps *s = batch->gaps; s < batch->gaps + batch->gaps_count; s++) {
    double weight = 0;
    for (int i = s->first; i < s->first + s->count; i++) weight += weights[i];
    if (weight == 0) continue;
    const double *kept = conditional(batch, scratch, group, s);
    if (point->term.is_dense)
      add_dense(s, p, weight, kept, moments);
    else
      add_low_rank(&factored->precisions[group], s, p, rank, weight, kept, scratch->work, moments);
  }
}

// The common ranks get loops of a known length.
enum { COMMON_RANKS = 5 };

void missing_complete(const TermPoint *point, const Batch *batch, Residuals *scratch, int group) {
  int rank = point->term.rank;
  for_unrolled (int common = 0; common < COMMON_RANKS; common++)
    if (rank == common) complete(point, batch, scratch, group, common);
  if (rank >= COMMON_RANKS) complete(point, batch, scratch, group, rank);
}

// docs/methods.md: Missing cells.
void missing_add_covariance(const TermPoint *point, const Batch *batch, Residuals *scratch,
                            int group, double *moments) {
  int rank = point->term.rank;
  for_unrolled (int common = 0; common < COMMON_RANKS; common++)
    if (rank == common) add_covariance(point, batch, scratch, group, common, moments);
  if (rank >= COMMON_RANKS) add_covariance(point, batch, scratch, group, rank, moments);
}
