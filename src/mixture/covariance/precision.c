#include "mixture/covariance/precision.h"

#include "kernels/kernels.h"
#include "numeric/linalg.h"
#include <math.h>
#include <string.h>

static double *take(double **memory, size_t count) {
  *memory += count;
  return *memory - count;
}

Precision *precisions_new(Arena *arena, const Term *term, bool keeps_whole) {
  size_t p = term->columns, q = term->rank, square = term->is_dense ? p * p : 0;
  size_t each = 2 * p + square + q * q + q * p + (keeps_whole ? square : 0);
  Precision *all = arena_alloc(arena, term->components, sizeof *all);
  double *work = arena_doubles(arena, q * p + term->components * each);
  if (arena->failed) return all;
  double *memory = work + q * p;
  for (Precision *own = all; own < all + term->components; own++) {
    own->diagonal = take(&memory, p);
    if (term->is_dense) {
      own->whitener = take(&memory, square);
      own->shift = take(&memory, p);
      if (keeps_whole) own->whole = take(&memory, square);
    } else {
      own->inverse_noise = take(&memory, p);
      own->inverse_root = take(&memory, q * q);
      own->projector = take(&memory, q * p);
      own->work = work;
    }
  }
  return all;
}

static double factor_dense(Precision *own, int p, const double *covariance) {
  memcpy(own->whitener, covariance, (size_t)p * p * sizeof *covariance);
  double log_det = kernels()->whiten(p, own->whitener);
  kernels()->whitener_sums(p, own->whitener, own->mean, own->shift, own->diagonal);
  if (own->whole) kernels()->whitener_gram(p, own->whitener, own->whole);
  return log_det;
}

// By the Woodbury identity.
// docs/methods.md: Factor-analytic covariances.
static double factor_low_rank(Precision *own, int p, int q, const double *noise) {
  const double *loadings = noise + p;
  double *scaled = own->work;
  own->noise = noise;
  for (int j = 0; j < p; j++) own->inverse_noise[j] = 1 / noise[j];
  memcpy(own->diagonal, own->inverse_noise, p * sizeof(double));
  double log_det = log_product(p, noise, 1);
  if (q == 0) return log_det;

  for (size_t k = 0; k < (size_t)q * p; k += p)
    for (int j = 0; j < p; j++) scaled[k + j] = loadings[k + j] * own->inverse_noise[j];
  kernels()->row_products(q, p, scaled, loadings, own->inverse_root);
  for (int k = 0; k < q; k++) own->inverse_root[k * q + k] += 1;
  log_det += kernels()->whiten(q, own->inverse_root);
  kernels()->multiply(q, q, p, by_rows(own->inverse_root, q), scaled, own->projector);
  kernels()->column_products(q, p, own->projector, own->projector, own->work);
  for (int j = 0; j < p; j++) own->diagonal[j] -= own->work[j];
  return log_det;
}

double precision_factor(Precision *precision, const Ellipsoids *all, int group) {
  const double *covariance = ellipsoid_covariance(all, group);
  precision->mean = ellipsoid_mean(all, group);
  precision->log_det = all->is_dense
                           ? factor_dense(precision, all->columns, covariance)
                           : factor_low_rank(precision, all->columns, all->rank, covariance);
  return precision->log_det;
}
