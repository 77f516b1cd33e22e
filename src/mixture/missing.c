#include "mixture/missing.h"

#include "base/linalg.h"
#include <math.h>
#include <string.h>

static double *conditional(const Batch *batch, int group, const Stretch *stretch) {
  return batch->conditionals + group * batch->slots + stretch->slot;
}

// Writes the inverse of `matrix`, which is spoiled, and returns its log determinant.
static double invert(int order, double *matrix, double *inverse) {
  double log_det = kernels()->whiten(order, matrix);
  triangle_gram(order, matrix, inverse);
  return log_det;
}

// Each of these two fills a stretch's gaps, which hold the mean, and returns the log determinant of
// their conditional covariance.
static double complete_dense(const Component *c, const Stretch *s, Tile tile, double *covariance,
                             double *work) {
  size_t p = tile.columns, m = s->missing;
  for (size_t a = 0; a < m; a++)
    for (size_t b = 0; b < m; b++)
      work[a * m + b] = c->precision[s->columns[a] * p + s->columns[b]];
  double log_det = -invert(s->missing, work, covariance);
  tile.values += s->first;
  tile.rows = s->count;
  kernels()->fill_gaps(tile, c->mean, c->precision, s->missing, s->columns, covariance, work);
  return log_det;
}

// With v the projector's column, H = I - sum over the gaps of noise v v' takes their place.
static double complete_low_rank(const Component *c, const Stretch *s, Tile tile, int rank,
                                const double *scores, double *inverse, double *work) {
  size_t p = tile.columns, q = rank;
  for (size_t k = 0; k < q * q; k++) work[k] = k % (q + 1) == 0;
  for (const int *j = s->columns; j < s->columns + s->missing; j++)
    for (size_t k = 0; k < q; k++)
      for (size_t l = 0; l < q; l++)
        work[k * q + l] -= c->noise[*j] * c->projector[k * p + *j] * c->projector[l * p + *j];
  double log_det = -invert(rank, work, inverse);
  for (int a = 0; a < s->missing; a++) work[a] = c->noise[s->columns[a]];
  log_det += log_product(s->missing, work, 1);

  for (const int *j = s->columns; j < s->columns + s->missing; j++)
    for (size_t k = 0; k < q; k++) {
      double slope = 0, *cells = tile_column(tile, *j);
      for (size_t l = 0; l < q; l++) slope += inverse[k * q + l] * c->projector[l * p + *j];
      slope *= c->noise[*j];
      for (int i = s->first; i < s->first + s->count; i++)
        cells[i] += slope * scores[k * TILE_STRIDE + i];
    }
  return log_det;
}

void missing_complete(Batch *batch, const Components *components, int group) {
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
    double log_det = form.is_dense
                         ? complete_dense(c, s, tile, kept, batch->work)
                         : complete_low_rank(c, s, tile, form.rank, scores, kept, batch->work);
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

static void add_low_rank(const Component *c, const Stretch *s, size_t p, size_t q, double weight,
                         const double *inverse, double *squares) {
  double *projection = squares + p;
  for (const int *j = s->columns; j < s->columns + s->missing; j++) {
    double noise = c->noise[*j], variance = noise;
    for (size_t k = 0; k < q; k++) {
      double slope = 0;
      for (size_t l = 0; l < q; l++) slope += inverse[k * q + l] * c->projector[l * p + *j];
      projection[k * p + *j] += weight * noise * slope;
      variance += noise * noise * slope * c->projector[k * p + *j];
    }
    squares[*j] += weight * variance;
  }
}

void missing_add_covariance(const Batch *batch, const Components *components, int group,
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
      add_low_rank(&components->each[group], s, form.columns, form.rank, weight, kept, moments);
  }
}
