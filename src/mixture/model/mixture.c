#include "mixture/model/mixture.h"

#include <string.h>

Form model_form(const Model *model, int columns) {
  return (Form){model->groups, columns, model_is_dense(model), model->factors,
                model->tails != LEVEL_NONE};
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

void mixture_copy_component(Mixture *to, int to_group, const Mixture *from, int from_group) {
  to->weights[to_group] = from->weights[from_group];
  to->df[to_group] = from->df[from_group];
  memcpy(mixture_mean(to, to_group), mixture_mean(from, from_group),
         from->form.columns * sizeof(double));
  memcpy(mixture_spread(to, to_group), mixture_spread(from, from_group),
         form_spread_size(from->form) * sizeof(double));
}

void mixture_permute_columns(Mixture *to, const Mixture *from, const int *order) {
  Form form = from->form;
  size_t p = form.columns;
  mixture_copy(to, from);
  for (int g = 0; g < form.groups; g++) {
    for (size_t j = 0; j < p; j++) mixture_mean(to, g)[j] = mixture_mean(from, g)[order[j]];
    for (size_t i = 0; i < form_spread_size(form) / p; i++)
      for (size_t j = 0; j < p; j++)
        mixture_spread(to, g)[i * p + j] = form.is_dense
                                               ? mixture_covariance(from, g, order[i], order[j])
                                               : mixture_spread(from, g)[i * p + order[j]];
  }
}

// Exchanges values[0 .. count - 1] with the `count` numbers before them.
static void swap_with_previous(double *values, size_t count) {
  for (double *value = values; value < values + count; value++) {
    double kept = *value;
    *value = *(value - count);
    *(value - count) = kept;
  }
}

void mixture_sort_by_weight(Mixture *mixture, int first) {
  for (int next = first + 1; next < mixture->form.groups; next++)
    for (int g = next; g > first && mixture->weights[g] > mixture->weights[g - 1]; g--) {
      swap_with_previous(mixture->weights + g, 1);
      swap_with_previous(mixture->df + g, 1);
      swap_with_previous(mixture_mean(mixture, g), mixture->form.columns);
      swap_with_previous(mixture_spread(mixture, g), form_spread_size(mixture->form));
    }
}
