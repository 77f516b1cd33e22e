#include "mixture/mixture.h"

#include <string.h>

Form model_form(const Model *model, int columns) {
  return (Form){model->groups, columns, model_is_dense(model), model->factors,
                model->tails != LEVEL_NONE};
}

size_t form_spread_size(Form form) {
  return (size_t)form.columns * (form.is_dense ? form.columns : 1 + form.rank);
}

size_t form_size(Form form) {
  return form.groups * (2 + form.columns + form_spread_size(form));
}

Mixture mixture_in(Form form, double *values) {
  if (!values) return (Mixture){.form = form};
  size_t groups = form.groups;
  return (Mixture){form, values, values + groups, values + 2 * groups,
                   values + groups * (2 + form.columns)};
}

Mixture mixture_new(Arena *arena, Form form) {
  return mixture_in(form, arena_doubles(arena, form_size(form)));
}

void mixture_copy(Mixture *to, const Mixture *from) {
  memcpy(to->weights, from->weights, form_size(from->form) * sizeof(double));
}

double mixture_covariance(const Mixture *mixture, int group, int i, int j) {
  const double *spread = mixture_spread(mixture, group);
  size_t p = mixture->form.columns;
  if (mixture->form.is_dense) return i > j ? spread[i * p + j] : spread[j * p + i];
  double sum = i == j ? spread[i] : 0;
  for (int k = 1; k <= mixture->form.rank; k++) sum += spread[k * p + i] * spread[k * p + j];
  return sum;
}
