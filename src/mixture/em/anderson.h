// Anderson acceleration of a fixed-point iteration (Walker and Ni 2011), turned to climb: where the
// secant model points back toward a saddle, it lengthens the plain step instead.
#pragma once

#include "base/arena.h"

enum { ANDERSON_DEPTH = 5 };

typedef struct {
  int size;
  const double *inverse_units; // makes the coordinates' residuals comparable
  int count, newest;
  bool has_last;
  double stretch;
  double *last_image, *last_residual, *residual;
  double *image_changes, *residual_changes; // ANDERSON_DEPTH rows each
  double gram[ANDERSON_DEPTH][ANDERSON_DEPTH];
} Anderson;

// Test arena->failed afterwards.
Anderson anderson_new(Arena *arena, int size, const double *inverse_units);

void anderson_restart(Anderson *anderson);

// The last extrapolation was no gain.
void anderson_reject(Anderson *anderson);

// Given a point and its image under the iteration, replaces the image by a better guess at the
// fixed point. O(size x depth).
void anderson_extrapolate(Anderson *anderson, const double *point, double *image);
