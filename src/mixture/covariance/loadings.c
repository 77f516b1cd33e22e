#include "mixture/covariance/loadings.h"

#include "kernels/kernels.h"
#include "mixture/covariance/ellipsoids.h"
#include "numeric/linalg.h"
#include <math.h>

static void copy_upright(size_t count, const double *from, double *to) {
  double largest = 0;
  for (size_t j = 0; j < count; j++)
    if (fabs(from[j]) > fabs(largest)) largest = from[j];
  for (size_t j = 0; j < count; j++) to[j] = largest < 0 ? -from[j] : from[j];
}

Status loadings_turn_to_axes(Run *run, Mixture *mixture) {
  if (!form_find(&mixture->form, "loadings")) return STATUS_OK;
  Ellipsoids all = ellipsoids_of(mixture);
  size_t p = all.columns, q = all.rank;
  SCOPED Arena arena = {0};
  double *axes = arena_doubles(&arena, q * q), *lengths = arena_doubles(&arena, q);
  double *turned = arena_doubles(&arena, q * p);
  double *work = arena_doubles(&arena, symmetric_eigen_work((int)q));
  if (arena.failed) return run_out_of_memory(run);
  for (int g = 0; g < all.groups; g++) {
    double *loadings = ellipsoid_loadings(&all, g);
    kernels()->row_products((int)q, (int)p, loadings, loadings, axes);
    if (!symmetric_eigen((int)q, axes, lengths, work)) continue;
    kernels()->multiply((int)q, (int)q, (int)p, by_rows(axes, (int)q), loadings, turned);
    for (size_t k = 0; k < q; k++) copy_upright(p, turned + (q - 1 - k) * p, loadings + k * p);
  }
  return STATUS_OK;
}

Mixture loadings_redraw(const Mixture *from, int first, int end, Stream *stream, double *values) {
  Mixture to = {.form = from->form, .values = values};
  mixture_copy(&to, from);
  Ellipsoids old = ellipsoids_of(from), all = ellipsoids_of(&to);
  size_t p = all.columns;
  for (int j = 0; j < all.columns; j++) {
    for (int g = first; g < end; g++)
      ellipsoid_covariance(&all, g)[j] = ellipsoid_entry(&old, g, j, j) / 2;
    double size = sqrt(ellipsoid_covariance(&all, first)[j] / all.rank);
    for (int k = 0; k < all.rank; k++) {
      double loading = size * stream_normal(stream);
      for (int g = first; g < end; g++) ellipsoid_loadings(&all, g)[k * p + j] = loading;
    }
  }
  return to;
}
