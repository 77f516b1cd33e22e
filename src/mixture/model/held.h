// Parameters that are held at given values. The model's constraints tie none of them to a free one.
#pragma once

#include "mixture/model/mixture.h"

typedef struct Held {
  Mixture mixture; // NaN where a parameter is free
  double count;    // how many fewer parameters the model has
  int ordered;     // the values tell so many of the first groups from the others
} Held;

// A term's part of the values, or NULL if the model holds none.
static inline double *held_values(const Model *model, const Term *term) {
  return model->held ? model->held->mixture.values + term->offset : NULL;
}

// Copies those of a term's numbers that are held. `held` may be NULL.
void held_copy(const double *held, size_t count, const double *from, double *to);

// Finds the group of `free` that is most like each held one; the groups before `first` stay.
// Returns whether any has moved. O(groups^2 x a group's numbers) a round.
bool held_match(const Held *held, const Mixture *free, int first, int *picks);
