#include "mixture/density/components.h"

#include "kernels/kernels.h"
#include "numeric/linalg.h"
#include <math.h>
#include <string.h>

static double *take(double **memory, size_t count) {
  *memory += count;
  return *memory - count;
}

Components components_new(Arena *arena, Form form, bool for_missing_cells) {
  size_t p = form.columns, q = form.rank, square = form.is_dense ? p * p : 0;
  size_t each = 2 * p + square + 2 * q * q + q * p + (for_missing_cells ? square + p + 1 : 0);
  Components components = {form, arena_alloc(arena, form.groups, sizeof(Component)),
                           arena_doubles(arena, q * p + form.groups * each)};
  if (arena->failed) return components;
  double *memory = components.work + q * p;
  for (Component *c = components.each; c < components.each + form.groups; c++) {
    c->sharpness = take(&memory, p);
    if (form.is_dense) {
      c->whitener = take(&memory, square);
      c->shift = take(&memory, p);
    } else {
      c->inverse_noise = take(&memory, p);
      c->root = take(&memory, q * q);
      c->inverse_root = take(&memory, q * q);
      c->projector = take(&memory, q * p);
    }
    if (!for_missing_cells) continue;
    c->precision = take(&memory, square);
    c->normalizers = take(&memory, p + 1);
  }
  return components;
}

// Each of these two returns the covariance's log determinant, or NaN.
static double prepare_dense(Component *c, int p, const double *covariance) {
  memcpy(c->whitener, covariance, (size_t)p * p * sizeof *covariance);
  double log_det = kernels()->whiten(p, c->whitener);
  kernels()->whitener_sums(p, c->whitener, c->mean, c->shift, c->sharpness);
  if (c->precision) triangle_gram(p, c->whitener, c->precision);
  return log_det;
}

static double prepare_low_rank(Component *c, int p, int q, const double *spread, double *scaled) {
  const double *loadings = spread + p;
  c->noise = spread;
  for (int j = 0; j < p; j++) c->sharpness[j] = c->inverse_noise[j] = 1 / spread[j];
  double log_det = log_product(p, spread, 1);
  if (q == 0) return log_det;

  for (size_t k = 0; k < (size_t)q * p; k += p)
    for (int j = 0; j < p; j++) scaled[k + j] = loadings[k + j] * c->inverse_noise[j];
  kernels()->row_products(q, p, scaled, loadings, c->root);
  for (int k = 0; k < q; k++) c->root[k * q + k] += 1;
  if (!cholesky(q, c->root)) return NAN;
  triangle_clear_above(q, c->root);
  memcpy(c->inverse_root, c->root, (size_t)q * q * sizeof *c->root);
  triangle_invert(q, c->inverse_root);
  kernels()->multiply(q, q, p, by_rows(c->inverse_root, q), scaled, c->projector);
  for (size_t k = 0; k < (size_t)q * p; k += p)
    for (int j = 0; j < p; j++) c->sharpness[j] -= c->projector[k + j] * c->projector[k + j];
  return log_det + cholesky_log_det(q, c->root);
}

static double log_normalizer(bool is_t, double df, int dimension) {
  if (!is_t) return -0.5 * dimension * log(2 * M_PI);
  int sign = 0;
  return lgamma_r((df + dimension) / 2, &sign) - lgamma_r(df / 2, &sign) -
         0.5 * dimension * log(M_PI * df);
}

int components_prepare(Components *components, const Mixture *mixture) {
  Form form = components->form = mixture->form;
  int p = form.columns;
  for (int g = 0; g < form.groups; g++) {
    Component *c = &components->each[g];
    const double *spread = mixture_spread(mixture, g);
    c->mean = mixture_mean(mixture, g);
    c->df = mixture->df[g];
    double log_det = form.is_dense ? prepare_dense(c, p, spread)
                                   : prepare_low_rank(c, p, form.rank, spread, components->work);
    if (!isfinite(log_det)) return g;
    double whole = log_normalizer(form.is_t, c->df, p);
    c->log_constant = log(mixture->weights[g]) - log_det / 2 + whole;
    for (int present = 0; c->normalizers && present <= p; present++)
      c->normalizers[present] = log_normalizer(form.is_t, c->df, present) - whole;
  }
  return -1;
}
