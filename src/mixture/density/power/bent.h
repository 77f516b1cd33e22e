// What the power term's E-step and M-step share. The elliptical term always comes next, and
// describes the transformed numbers.
#pragma once

#include "mixture/density/density.h"
#include "numeric/box_cox.h"

// The term's parameters, each with a number for every column.
enum { POWER, ORIGIN, PIVOT, LOWER, UPPER };

static inline Curve curve_in(const Term *term, const double *values, int column) {
  const double *own = values + column;
  size_t p = term->columns;
  return (Curve){.power = own[POWER * p],
                 .origin = own[ORIGIN * p],
                 .pivot = own[PIVOT * p],
                 .lower = own[LOWER * p],
                 .upper = own[UPPER * p]};
}

static inline const TermPoint *next_point(const TermPoint *point) {
  return point + 1;
}

// A prior that blurs a rating scale does so by one step, which must then be as wide everywhere.
static inline bool is_power_held(const Model *model, int given_column) {
  return model->prior && model->prior->blur[given_column] > 0;
}

// A batch's plain numbers under some curves.
typedef struct {
  size_t position;      // the batch's, after its rows; 0 before the first
  double *parameters;   // the curves
  bool *is_any_outside; // for each column
  double *logs;         // a tile: log u
  double *bent, *rates; // tiles: the transformed cells, and their derivatives in the power
  double *log_jacobian;
} BentTile;

// The term's scratch.
typedef struct {
  BentTile *tiles, *current;
  size_t count;
} BentBatch;

static inline void *next_scratch(const Batch *batch, const BentBatch *own) {
  void *const *scratch = batch->scratch;
  while (*scratch != own) scratch++;
  return scratch[1];
}
