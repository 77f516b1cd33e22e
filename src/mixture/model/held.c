#include "mixture/model/held.h"

#include <math.h>

// A swap must gain this fraction, so that rounding makes none.
static const double LEAST_GAIN = 1e-9;

void held_copy(const double *held, size_t count, const double *from, double *to) {
  if (!held) return;
  for (size_t i = 0; i < count; i++)
    if (!isnan(held[i])) to[i] = from[i];
}

// On the scale of asinh, small numbers differ by their difference and large ones by their ratio.
static double misfit_in(const Term *term, const double *held, int slot, const double *free,
                        int group) {
  double sum = 0;
  for (const Parameter *parameter = term->parameters; parameter->name; parameter++) {
    Place place = term_place(term, parameter);
    const double *wanted = held + place.offset + slot * place.stride;
    const double *found = free + place.offset + group * place.stride;
    for (size_t i = 0; i < place.size; i++)
      if (!isnan(wanted[i])) sum += pow(asinh(wanted[i]) - asinh(found[i]), 2);
  }
  return sum;
}

static double misfit(const Held *held, int slot, const Mixture *free, int group) {
  const Form *form = &free->form;
  double sum = 0;
  for (const Term *term = form->terms; term < form->terms + form->term_count; term++)
    if (!term->is_background)
      sum += misfit_in(term, held->mixture.values + term->offset, slot, free->values + term->offset,
                       group);
  return sum;
}

static bool swap_if_better(const Held *held, const Mixture *free, int a, int b, int *picks) {
  int first = picks[a], second = picks[b];
  double kept = misfit(held, a, free, first) + misfit(held, b, free, second);
  double swapped = misfit(held, a, free, second) + misfit(held, b, free, first);
  if (!(swapped < (1 - LEAST_GAIN) * kept)) return false;
  picks[a] = second;
  picks[b] = first;
  return true;
}

bool held_match(const Held *held, const Mixture *free, int first, int *picks) {
  int groups = free->form.groups, rounds = 0;
  for (int g = 0; g < groups; g++) picks[g] = g;
  for (bool has_swapped = true; has_swapped; rounds++) {
    has_swapped = false;
    for (int a = first; a < groups; a++)
      for (int b = a + 1; b < groups; b++) has_swapped |= swap_if_better(held, free, a, b, picks);
  }
  return rounds > 1;
}
