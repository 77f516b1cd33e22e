#include "mixture/em/anderson.h"

#include "kernels/kernels.h"
#include "numeric/linalg.h"
#include <math.h>
#include <string.h>

// Successive changes are nearly parallel, so their regression needs a ridge.
static const double RIDGE = 1e-4;

// Near a saddle, extrapolation heads back to it. Where it makes less than this fraction of the
// plain step's progress, the plain step is stretched in its place.
static const double LEAST_PROGRESS = 0.5;

// An overshoot costs a pass, so a stretch grows more slowly than it shrinks.
static const double STRETCH_GROWTH = 1.6, STRETCH_DECAY = 2, MOST_STRETCH = 30;

Anderson anderson_new(Arena *arena, int size, const double *inverse_units) {
  Anderson anderson = {.size = size, .inverse_units = inverse_units};
  anderson.last_image = arena_doubles(arena, size);
  anderson.last_residual = arena_doubles(arena, size);
  anderson.residual = arena_doubles(arena, size);
  anderson.image_changes = arena_doubles(arena, (size_t)ANDERSON_DEPTH * size);
  anderson.residual_changes = arena_doubles(arena, (size_t)ANDERSON_DEPTH * size);
  return anderson;
}

void anderson_restart(Anderson *anderson) {
  anderson->has_last = false;
  anderson_reject(anderson);
}

void anderson_reject(Anderson *anderson) {
  anderson->count = 0;
  anderson->newest = -1;
  anderson->stretch = 1;
}

static void remember(Anderson *a, const double *image) {
  a->newest = (a->newest + 1) % ANDERSON_DEPTH;
  if (a->count < ANDERSON_DEPTH) a->count++;
  double *image_change = a->image_changes + (size_t)a->newest * a->size;
  double *residual_change = a->residual_changes + (size_t)a->newest * a->size;
  for (int i = 0; i < a->size; i++) {
    image_change[i] = image[i] - a->last_image[i];
    residual_change[i] = a->residual[i] - a->last_residual[i];
  }
  for (int k = 0; k < a->count; k++) {
    const double *other = a->residual_changes + (size_t)k * a->size;
    a->gram[k][a->newest] = kernels()->dot(a->size, residual_change, other);
    a->gram[a->newest][k] = a->gram[k][a->newest];
  }
}

// The mix of past changes that best cancels the residual, by ridge regression.
static bool solve(const Anderson *a, double *mix) {
  double system[ANDERSON_DEPTH * ANDERSON_DEPTH];
  for (int k = 0; k < a->count; k++) {
    memcpy(system + (size_t)k * a->count, a->gram[k], a->count * sizeof *system);
    system[k * a->count + k] *= 1 + RIDGE;
    mix[k] = kernels()->dot(a->size, a->residual, a->residual_changes + (size_t)k * a->size);
  }
  if (!cholesky(a->count, system)) return false;
  cholesky_solve(a->count, system, mix);
  return true;
}

// Returns the inner product of the corrected step with the plain one.
static double correct(const Anderson *a, const double *mix, const double *point, double *image,
                      double *work) {
  kernels()->multiply(1, a->count, a->size, by_rows(mix, 0), a->image_changes, work);
  for (int i = 0; i < a->size; i++) {
    image[i] -= work[i];
    work[i] = (image[i] - point[i]) * a->inverse_units[i];
  }
  return kernels()->dot(a->size, work, a->residual);
}

static void stretch_plain_step(Anderson *a, const double *point, double *image) {
  a->stretch = fmin(a->stretch * STRETCH_GROWTH, MOST_STRETCH);
  for (int i = 0; i < a->size; i++)
    image[i] = point[i] + a->stretch * (a->last_image[i] - point[i]);
}

// docs/methods.md: Acceleration and stopping.
void anderson_extrapolate(Anderson *a, const double *point, double *image) {
  int size = a->size;
  for (int i = 0; i < size; i++) a->residual[i] = (image[i] - point[i]) * a->inverse_units[i];
  if (a->has_last) remember(a, image);
  double mix[ANDERSON_DEPTH];
  double *spare = a->last_residual;
  bool is_solved = a->count > 0 && solve(a, mix);
  memcpy(a->last_image, image, size * sizeof *image);
  if (is_solved) {
    double progress = correct(a, mix, point, image, spare);
    if (progress < LEAST_PROGRESS * kernels()->dot(size, a->residual, a->residual))
      stretch_plain_step(a, point, image);
    else
      a->stretch = fmax(1, a->stretch / STRETCH_DECAY);
  }
  a->last_residual = a->residual;
  a->residual = spare;
  a->has_last = true;
}
