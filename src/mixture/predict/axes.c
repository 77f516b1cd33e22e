#include "mixture/predict/axes.h"

#include "kernels/kernels.h"
#include "numeric/linalg.h"
#include <math.h>

static void copy_upright(size_t count, const double *from, double *to) {
  double largest = 0;
  for (size_t j = 0; j < count; j++)
    if (fabs(from[j]) > fabs(largest)) largest = from[j];
  for (size_t j = 0; j < count; j++) to[j] = largest < 0 ? -from[j] : from[j];
}

Status mixture_turn_to_axes(Run *run, Mixture *mixture) {
  size_t p = mixture->form.columns, q = mixture->form.rank;
  if (q == 0) return STATUS_OK;
  SCOPED Arena arena = {0};
  double *axes = arena_doubles(&arena, q * q), *lengths = arena_doubles(&arena, q);
  double *turned = arena_doubles(&arena, q * p);
  double *work = arena_doubles(&arena, symmetric_eigen_work((int)q));
  if (arena.failed) return run_out_of_memory(run);
  for (int g = 0; g < mixture->form.groups; g++) {
    double *loadings = mixture_loadings(mixture, g);
    kernels()->row_products((int)q, (int)p, loadings, loadings, axes);
    if (!symmetric_eigen((int)q, axes, lengths, work)) continue;
    kernels()->multiply((int)q, (int)q, (int)p, by_rows(axes, (int)q), loadings, turned);
    for (size_t k = 0; k < q; k++) copy_upright(p, turned + (q - 1 - k) * p, loadings + k * p);
  }
  return STATUS_OK;
}
