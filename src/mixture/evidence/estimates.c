#include "mixture/evidence/estimates.h"

#include "mixture/covariance/ellipsoids.h"
#include "mixture/density/covariates.h"
#include "mixture/density/power/bent.h"

static int count_numbers(const Form *form) {
  const Term *term = form_find(form, "mean");
  return term ? term->columns : 0;
}

void estimates_rescale(Mixture *mixture, const double *center, const double *scale) {
  if (count_numbers(&mixture->form) == 0) return;
  Ellipsoids all = ellipsoids_of(mixture);
  size_t p = all.columns;
  for (int g = 0; g < all.groups; g++) {
    double *mean = ellipsoid_mean(&all, g), *spread = ellipsoid_covariance(&all, g);
    for (size_t j = 0; j < p; j++) mean[j] = (center ? center[j] : 0) + scale[j] * mean[j];
    for (size_t row = 0; row * p < ellipsoid_size(&all); row++)
      for (size_t j = 0; j < p; j++) {
        double other = all.is_dense ? scale[row] : row == 0 ? scale[j] : 1;
        spread[row * p + j] *= scale[j] * other;
      }
  }
}

static void untransform_means(Mixture *mixture) {
  const Term *term = form_find(&mixture->form, "power");
  if (!term) return;
  for (int j = 0; j < term->columns; j++) {
    Curve curve = curve_in(term, mixture->values + term->offset, j);
    for (int g = 0; g < mixture->form.groups; g++) {
      double *mean = mixture_parameter(mixture, "mean", g) + j;
      *mean = curve_invert(&curve, *mean);
    }
  }
}

static void share_with_background(Mixture *mixture) {
  const double *weight = mixture_parameter(mixture, "background_weight", 0);
  if (!weight) return;
  for (int g = 0; g < mixture->form.groups; g++) mixture_weights(mixture)[g] *= 1 - *weight;
}

// Each of these three returns the end of what it has written.
static double *write_category_moments(const Mixture *mixture, int group, const double *values,
                                      double *to) {
  const Term *term = form_find(&mixture->form, "probabilities");
  if (!term) return to;
  const double *chances = mixture_parameter(mixture, "probabilities", group);
  for (int j = 0; j < term->columns; j++) {
    double mean = 0, variance = 0;
    for (int k = 0; k < term->levels[j]; k++) mean += chances[k] * values[k];
    for (int k = 0; k < term->levels[j]; k++)
      variance += chances[k] * (values[k] - mean) * (values[k] - mean);
    *to++ = mean;
    *to++ = variance;
    chances += term->levels[j];
    values += term->levels[j];
  }
  return to;
}

static double *write_count_moments(const Mixture *mixture, int group, double *to) {
  const Term *term = form_find(&mixture->form, "count_mean");
  if (!term) return to;
  const double *means = mixture_parameter(mixture, "count_mean", group);
  const double *dispersions = mixture_parameter(mixture, "dispersion", group);
  for (int j = 0; j < term->columns; j++) {
    *to++ = means[j];
    *to++ = means[j] + dispersions[j] * means[j] * means[j];
  }
  return to;
}

static double *write_covariance(const Mixture *mixture, int group, double *to) {
  Ellipsoids all = ellipsoids_of(mixture);
  for (int i = 0; i < all.columns; i++)
    for (int j = 0; j < all.columns; j++) *to++ = ellipsoid_entry(&all, group, i, j);
  return to;
}

static void write_derived(const Mixture *mixture, const Derived *derived, double *to) {
  for (int g = 0; g < mixture->form.groups; g++) {
    to = write_category_moments(mixture, g, derived->level_values, to);
    to = write_count_moments(mixture, g, to);
  }
  if (!derived->has_covariances) return;
  for (int g = 0; g < mixture->form.groups; g++) to = write_covariance(mixture, g, to);
}

static Status take_estimates(Run *run, const void *context, const Refit *refit, double *numbers) {
  SCOPED Arena arena = {0};
  const Rows *given = &refit->origin->given.rows;
  Mixture mixture = {.form = refit->mixture->form, .values = numbers};
  int *columns = arena_alloc(&arena, mixture.form.columns, sizeof *columns);
  if (!columns) return run_out_of_memory(run);
  for (int j = 0; j < mixture.form.columns; j++)
    columns[refit->origin->problem.column_order[j]] = j;
  mixture_permute_columns(&mixture, refit->mixture, columns);
  covariates_report(&mixture, &given->covariates);
  share_with_background(&mixture);
  untransform_means(&mixture);
  estimates_rescale(&mixture, given->data.center, given->data.scale);
  write_derived(&mixture, context, numbers + mixture.form.size);
  return STATUS_OK;
}

Measure estimates_measure(const Form *form, const Derived *derived) {
  size_t p = count_numbers(form);
  size_t each = 2 * (form->columns - p) + (derived->has_covariances ? p * p : 0);
  return (Measure){
      .count = form->size + form->groups * each, .take = take_estimates, .context = derived};
}
