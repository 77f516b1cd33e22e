// The parameters of a mixture, in one run of numbers.
#pragma once

#include "base/arena.h"
#include "mixture/model/model.h"

typedef struct {
  int groups, columns;
  bool is_dense; // a covariance is a full matrix, or else noise + loadings x loadings'
  int rank;      // the number of loadings; 0 leaves a diagonal
  bool is_t;
} Form;

typedef struct {
  Form form;
  double *weights; // all the numbers start here
  double *df;      // read only if form.is_t
  double *means;   // one row for each group
  double *spreads; // for each group: a covariance, or the noise and then `rank` rows of loadings
} Mixture;

Form model_form(const Model *model, int columns);

// The numbers in one group's spread, and in a whole mixture.
static inline size_t form_spread_size(Form form) {
  return (size_t)form.columns * (form.is_dense ? form.columns : 1 + form.rank);
}

static inline size_t form_size(Form form) {
  return form.groups * (2 + form.columns + form_spread_size(form));
}

// A mixture stored in values[0 .. form_size(form) - 1].
Mixture mixture_in(Form form, double *values);
Mixture mixture_new(Arena *arena, Form form);

// Both have the same form.
void mixture_copy(Mixture *to, const Mixture *from);

static inline double *mixture_mean(const Mixture *mixture, int group) {
  return mixture->means + (size_t)group * mixture->form.columns;
}

static inline double *mixture_spread(const Mixture *mixture, int group) {
  return mixture->spreads + group * form_spread_size(mixture->form);
}

static inline double *mixture_loadings(const Mixture *mixture, int group) {
  return mixture_spread(mixture, group) + mixture->form.columns;
}

// Entry (i, j) of a component's covariance, in any form. O(rank).
double mixture_covariance(const Mixture *mixture, int group, int i, int j);

// Both have the same form, except for the number of groups.
void mixture_copy_component(Mixture *to, int to_group, const Mixture *from, int from_group);

// Column j of `to` becomes column order[j] of `from`.
void mixture_permute_columns(Mixture *to, const Mixture *from, const int *order);

// Orders the components from `first` on by falling weight.
void mixture_sort_by_weight(Mixture *mixture, int first);
