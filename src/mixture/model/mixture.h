// The parameters of a mixture, and what can be done to them without knowing its densities.
#pragma once

#include "base/arena.h"
#include "mixture/model/form.h"

typedef struct {
  Form form;
  double *values; // form.size numbers, of which the weights are the first
} Mixture;

// Test arena->failed afterwards.
Mixture mixture_new(Arena *arena, const Form *form);

// Both have the same form.
void mixture_copy(Mixture *to, const Mixture *from);

static inline double *mixture_weights(const Mixture *mixture) {
  return mixture->values;
}

// A component's value of the parameter with this name, or NULL if the mixture has none.
double *mixture_parameter(const Mixture *mixture, const char *name, int component);

// Writes to `values` the mixture whose group g is group picks[g] of `from`, weight and all.
Mixture mixture_pick(const Mixture *from, const int *picks, int groups, double *values);

// Copies a group, weight and all, between mixtures of the same terms. They may differ in their
// numbers of factors: the first are copied, and any others are left as they are.
void mixture_copy_group(Mixture *to, int target, const Mixture *from, int source);

// Column j of `to` becomes column order[j] of `from`. The order keeps each column in its block, and
// leaves columns of categories in place.
void mixture_permute_columns(Mixture *to, const Mixture *from, const int *order);

// Lists the groups: those before `first` as they are, and then the others by falling weight.
void mixture_order_by_weight(const Mixture *mixture, int first, int *order);

// Whether a group from `first` on differs from an earlier one in nothing but its weight.
bool mixture_has_twins(const Mixture *mixture, int first);
