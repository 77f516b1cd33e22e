#include "mixture/model/mixture.h"

#include <math.h>
#include <string.h>

// What the rounding of a few iterations can leave between equal parameters, relatively.
static const double SAME_PARAMETER = 1e-11;

Mixture mixture_new(Arena *arena, const Form *form) {
  return (Mixture){.form = *form, .values = arena_doubles(arena, form->size)};
}

void mixture_copy(Mixture *to, const Mixture *from) {
  memcpy(to->values, from->values, from->form.size * sizeof(double));
}

double *mixture_parameter(const Mixture *mixture, const char *name, int component) {
  const Term *term = form_find(&mixture->form, name);
  if (!term) return NULL;
  Place place = term_place(term, term_find(term, name));
  return mixture->values + term->offset + place.offset + component * place.stride;
}

static void pick_values(const Term *from_term, const double *from, const int *picks,
                        const Term *to_term, double *to) {
  for (const Parameter *parameter = to_term->parameters; parameter->name; parameter++) {
    Place source = term_place(from_term, parameter), target = term_place(to_term, parameter);
    for (int g = 0; g < to_term->components; g++)
      memcpy(to + target.offset + g * target.stride,
             from + source.offset + picks[g] * source.stride, target.size * sizeof *to);
  }
}

Mixture mixture_pick(const Mixture *from, const int *picks, int groups, double *values) {
  Mixture to = {.form = form_with_groups(&from->form, groups), .values = values};
  for (int t = 0; t < to.form.term_count; t++) {
    const Term *source = &from->form.terms[t], *target = &to.form.terms[t];
    pick_values(source, from->values + source->offset, picks, target, values + target->offset);
  }
  return to;
}

void mixture_copy_group(Mixture *to, int target, const Mixture *from, int source) {
  for (int t = 0; t < to->form.term_count; t++) {
    const Term *own = &to->form.terms[t], *other = &from->form.terms[t];
    for (const Parameter *parameter = own->parameters; parameter->name; parameter++) {
      Place here = term_place(own, parameter), there = term_place(other, parameter);
      memcpy(to->values + own->offset + here.offset + target * here.stride,
             from->values + other->offset + there.offset + source * there.stride,
             (here.size < there.size ? here.size : there.size) * sizeof(double));
    }
  }
}

static void permute_value(const Term *term, Extent extent, size_t size, const int *order,
                          const double *from, double *to) {
  size_t p = term->columns;
  const int *own_order = order + term->first_column;
  for (size_t row = 0; row * p < size; row++)
    for (size_t j = 0; j < p; j++) {
      size_t across = own_order[j] - term->first_column;
      size_t down = extent == PER_COLUMN_PAIR ? (size_t)own_order[row] - term->first_column : row;
      bool is_above_diagonal = extent == PER_COLUMN_PAIR && across > down;
      to[row * p + j] = is_above_diagonal ? from[across * p + down] : from[down * p + across];
    }
}

void mixture_permute_columns(Mixture *to, const Mixture *from, const int *order) {
  mixture_copy(to, from);
  for (const Term *term = from->form.terms; term < from->form.terms + from->form.term_count; term++)
    for (const Parameter *parameter = term->parameters; parameter->name; parameter++) {
      Extent extent = parameter->extent;
      if (extent == ONE_NUMBER || extent == PER_LEVEL || extent == PER_COVARIATE) continue;
      Place place = term_place(term, parameter);
      for (int g = 0; g < term->components; g++) {
        size_t at = term->offset + place.offset + g * place.stride;
        permute_value(term, extent, place.size, order, from->values + at, to->values + at);
      }
    }
}

void mixture_order_by_weight(const Mixture *mixture, int first, int *order) {
  const double *weights = mixture_weights(mixture);
  for (int g = 0; g < mixture->form.groups; g++) {
    int place = g;
    for (; place > first && weights[g] > weights[order[place - 1]]; place--)
      order[place] = order[place - 1];
    order[place] = g;
  }
}

static bool are_twins_in(const Term *term, const double *values, int a, int b) {
  for (const Parameter *parameter = term->parameters; parameter->name; parameter++) {
    Place place = term_place(term, parameter);
    const double *x = values + place.offset + a * place.stride;
    const double *y = values + place.offset + b * place.stride;
    for (size_t i = 0; i < place.size; i++)
      if (fabs(x[i] - y[i]) > SAME_PARAMETER * (1 + fabs(x[i]))) return false;
  }
  return true;
}

static bool are_twins(const Mixture *mixture, int a, int b) {
  for (int t = 1; t < mixture->form.term_count; t++) {
    const Term *term = &mixture->form.terms[t];
    if (!are_twins_in(term, mixture->values + term->offset, a, b)) return false;
  }
  return true;
}

bool mixture_has_twins(const Mixture *mixture, int first) {
  for (int b = first; b < mixture->form.groups; b++)
    for (int a = 0; a < b; a++)
      if (are_twins(mixture, a, b)) return true;
  return false;
}
