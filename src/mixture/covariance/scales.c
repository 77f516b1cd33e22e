#include "mixture/covariance/scales.h"

#include "numeric/linalg.h"
#include <math.h>
#include <string.h>

static double average(int count, const double *values) {
  double sum = 0;
  for (int j = 0; j < count; j++) sum += values[j];
  return sum / count;
}

static void pool_volumes(int groups, const double *weights, double *volumes) {
  double pooled = 0;
  for (int g = 0; g < groups; g++) pooled += weights[g] * volumes[g];
  for (int g = 0; g < groups; g++) volumes[g] = pooled;
}

static void fit_spheres(const Model *model, size_t p, const double *weights, const double *targets,
                        double *fitted, double *volumes) {
  for (int g = 0; g < model->groups; g++) volumes[g] = average((int)p, targets + g * p);
  if (model->volume == LEVEL_SHARED) pool_volumes(model->groups, weights, volumes);
  for (int g = 0; g < model->groups; g++)
    for (size_t j = 0; j < p; j++) fitted[g * p + j] = volumes[g];
}

static void fit_free_shapes(const Model *model, size_t p, const double *weights,
                            const double *targets, double *fitted, double *volumes) {
  memcpy(fitted, targets, model->groups * p * sizeof *fitted);
  if (model->volume == LEVEL_FREE) return;
  double pooled = 0;
  for (int g = 0; g < model->groups; g++) {
    volumes[g] = exp(log_product((int)p, targets + g * p, 1) / (double)p);
    pooled += weights[g] * volumes[g];
  }
  for (int g = 0; g < model->groups; g++)
    for (size_t j = 0; j < p; j++) fitted[g * p + j] *= pooled / volumes[g];
}

static void pool_shape(int groups, size_t p, const double *weights, const double *targets,
                       const double *volumes, double *shape) {
  memset(shape, 0, p * sizeof *shape);
  for (int g = 0; g < groups; g++)
    for (size_t j = 0; j < p; j++) shape[j] += weights[g] / volumes[g] * targets[g * p + j];
}

// Returns the largest relative change.
static double refit_volumes(int groups, size_t p, const double *targets, const double *shape,
                            double *volumes) {
  double change = 0;
  for (int g = 0; g < groups; g++) {
    double volume = 0;
    for (size_t j = 0; j < p; j++) volume += targets[g * p + j] / shape[j];
    volume /= (double)p;
    change = fmax(change, fabs(volume / volumes[g] - 1));
    volumes[g] = volume;
  }
  return change;
}

static void fit_one_shape(const Model *model, size_t p, const double *weights,
                          const double *targets, int rounds, double *fitted, double *volumes) {
  int groups = model->groups;
  bool is_free = model->volume == LEVEL_FREE;
  double *shape = volumes + groups;
  for (int g = 0; g < groups; g++) volumes[g] = is_free ? average((int)p, fitted + g * p) : 1;
  for (int round = 0; round < rounds; round++) {
    pool_shape(groups, p, weights, targets, volumes, shape);
    if (!is_free || !(refit_volumes(groups, p, targets, shape, volumes) > SETTLED_VOLUMES)) break;
  }
  for (int g = 0; g < groups; g++)
    for (size_t j = 0; j < p; j++) fitted[g * p + j] = volumes[g] * shape[j];
}

// docs/methods.md: Eigen-decomposed covariances.
void scales_fit(const Model *model, int p, const double *weights, const double *targets, int rounds,
                double *fitted, double *work) {
  if (model->shape == LEVEL_NONE)
    fit_spheres(model, p, weights, targets, fitted, work);
  else if (model->shape == LEVEL_FREE)
    fit_free_shapes(model, p, weights, targets, fitted, work);
  else
    fit_one_shape(model, p, weights, targets, rounds, fitted, work);
}
