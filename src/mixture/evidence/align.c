#include "mixture/evidence/align.h"

#include "mixture/covariance/ellipsoids.h"
#include <gsl/gsl_linalg.h>
#include <string.h>

// A swap must gain this fraction, so that rounding makes none.
static const double LEAST_GAIN = 1e-9;

// overlaps[a x components + b] is the weight that the fit's a shares with the refit's b.
static void find_overlaps(const Rows *rows, int components, const double *wanted,
                          const double *posterior, double *overlaps) {
  for (int a = 0; a < components; a++)
    for (int b = 0; b < components; b++) {
      double sum = 0;
      for (size_t i = 0; i < rows->data.rows; i++)
        sum += rows->weights[i] * wanted[i * components + a] * posterior[i * components + b];
      overlaps[a * components + b] = sum;
    }
}

static bool swap_if_better(const double *overlaps, size_t components, int a, int b, int *picks) {
  int first = picks[a], second = picks[b];
  double kept = overlaps[a * components + first] + overlaps[b * components + second];
  double swapped = overlaps[a * components + second] + overlaps[b * components + first];
  if (!(swapped > (1 + LEAST_GAIN) * kept)) return false;
  picks[a] = second;
  picks[b] = first;
  return true;
}

static bool swap_round(const Form *form, const double *overlaps, int first, int *picks) {
  bool has_swapped = false;
  for (int a = first; a < form->groups; a++)
    for (int b = a + 1; b < form->groups; b++)
      has_swapped |= swap_if_better(overlaps, form->components, a, b, picks);
  return has_swapped;
}

static void reorder_posterior(const Form *form, size_t rows, const int *picks, double *work,
                              double *posterior) {
  for (double *row = posterior; row < posterior + rows * form->components;
       row += form->components) {
    memcpy(work, row, form->groups * sizeof *row);
    for (int g = 0; g < form->groups; g++) row[g] = work[picks[g]];
  }
}

// docs/methods.md: The bootstrap.
Status align_groups(Run *run, const Rows *rows, const double *wanted, int first, double *posterior,
                    Mixture *refit) {
  SCOPED Arena arena = {0};
  const Form *form = &refit->form;
  double *overlaps = arena_doubles(&arena, (size_t)form->components * form->components);
  int *picks = arena_alloc(&arena, form->groups, sizeof *picks);
  double *values = arena_doubles(&arena, form->size);
  if (arena.failed) return run_out_of_memory(run);
  find_overlaps(rows, form->components, wanted, posterior, overlaps);
  for (int g = 0; g < form->groups; g++) picks[g] = g;
  int rounds = 0;
  while (swap_round(form, overlaps, first, picks)) rounds++;
  if (rounds == 0) return STATUS_OK;
  Mixture picked = mixture_pick(refit, picks, form->groups, values);
  mixture_copy(refit, &picked);
  reorder_posterior(form, rows->data.rows, picks, overlaps, posterior);
  return STATUS_OK;
}

// With wanted loadings' = U S V', the nearest rotation is U V'. Loadings are q rows of p, and
// `work` holds q (3 q + 2 + p) numbers.
static void turn_toward(int q, int p, const double *wanted, double *work, double *loadings) {
  size_t square = (size_t)q * q;
  double *u = work, *v = u + square, *rotation = v + square, *turned = rotation + square;
  gsl_matrix_view left = gsl_matrix_view_array(u, q, q), right = gsl_matrix_view_array(v, q, q);
  gsl_vector_view values = gsl_vector_view_array(turned + (size_t)q * p, q);
  gsl_vector_view scratch = gsl_vector_view_array(turned + (size_t)q * p + q, q);
  for (size_t a = 0; a < (size_t)q; a++)
    for (size_t b = 0; b < (size_t)q; b++)
      u[a * q + b] = kernels()->dot(p, wanted + a * p, loadings + b * p);
  if (gsl_linalg_SV_decomp(&left.matrix, &right.matrix, &values.vector, &scratch.vector)) return;
  for (size_t a = 0; a < (size_t)q; a++)
    for (size_t b = 0; b < (size_t)q; b++)
      rotation[a * q + b] = kernels()->dot(q, u + a * q, v + b * q);
  kernels()->multiply(q, q, p, by_rows(rotation, q), loadings, turned);
  memcpy(loadings, turned, (size_t)q * p * sizeof *turned);
}

// docs/methods.md: The bootstrap.
Status align_loadings(Run *run, const Mixture *fit, Mixture *refit) {
  if (!form_find(&fit->form, "loadings")) return STATUS_OK;
  SCOPED Arena arena = {0};
  Ellipsoids wanted = ellipsoids_of(fit), own = ellipsoids_of(refit);
  size_t q = own.rank, p = own.columns;
  double *work = arena_doubles(&arena, q * (3 * q + 2 + p));
  if (!work) return run_out_of_memory(run);
  for (int g = 0; g < own.groups; g++) {
    double *loadings = ellipsoid_loadings(&own, g);
    bool is_held = memcmp(loadings, ellipsoid_loadings(&wanted, g), q * p * sizeof(double)) == 0;
    if (!is_held)
      turn_toward(own.rank, own.columns, ellipsoid_loadings(&wanted, g), work, loadings);
  }
  return STATUS_OK;
}
