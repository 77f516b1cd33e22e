// The Jacobi sweep that turns axes toward the principal axes of one or several scatter matrices.
#pragma once

#include "kernels/matrices.h"

// Row j holds axis j and then its image under each scatter, each padded to whole vectors.
typedef struct {
  int groups, vectors;
  Vector *rows;
} Axes;

INLINE Vector *axis_row(Axes axes, size_t j) {
  return axes.rows + j * (axes.groups + 1) * axes.vectors;
}

INLINE Vector lane_products(int vectors, const Vector *a, const Vector *b) {
  Vector sum = a[0] * b[0];
  for_unrolled (int v = 1; v < vectors; v++) sum += a[v] * b[v];
  return sum;
}

// Below this the cost does not depend on the angle, and its square would come near underflow.
static const double FLAT_COST = 1e-100;

// Turning axes j and k by t changes the cost by (along cos 2t + across sin 2t - along) / 2.
INLINE void rotate_pair(Axes axes, size_t p, size_t j, size_t k, const double *costs) {
  Vector *a = axis_row(axes, j), *b = axis_row(axes, k);
  Vector along_sum = {0}, across_sum = {0};
  int n = axes.vectors;
  for (int g = 0, image = n; g < axes.groups; g++, image += n, costs += p) {
    double contrast = costs[j] - costs[k];
    along_sum += contrast * (lane_products(n, a + image, a) - lane_products(n, b + image, b));
    across_sum += contrast * lane_products(n, a + image, b);
  }
  double along = lane_sum(along_sum), across = 2 * lane_sum(across_sum);
  double radius = sqrt(along * along + across * across);
  if (!(radius > FLAT_COST)) return;
  double larger = radius + fabs(along);
  double inverse = 1 / sqrt(2 * radius * larger);
  double cosine = inverse * (along <= 0 ? larger : fabs(across));
  double sine = inverse * (along <= 0 ? -across : copysign(larger, -across));
  for (int v = 0; v < (axes.groups + 1) * n; v++) {
    Vector x = a[v], y = b[v];
    a[v] = cosine * x + sine * y;
    b[v] = cosine * y - sine * x;
  }
}

// Pairs go by their gap, so that successive rotations turn different axes and overlap in the
// pipeline. Neighbours therefore go in two passes, the even pairs and then the odd.
INLINE void sweep(Axes axes, size_t p, const double *costs) {
  for (size_t gap = 1; gap < p; gap++) {
    size_t passes = gap == 1 ? 2 : 1;
    for (size_t first = 0; first < passes; first++)
      for (size_t j = first; j + gap < p; j += passes) rotate_pair(axes, p, j, j + gap, costs);
  }
}

// The usual lengths of a row get a copy of the sweep with its loops unrolled.
INLINE void sweep_by_length(Axes axes, size_t p, const double *costs) {
  if (axes.vectors == 1)
    sweep((Axes){.groups = axes.groups, .vectors = 1, .rows = axes.rows}, p, costs);
  else if (axes.vectors == 2)
    sweep((Axes){.groups = axes.groups, .vectors = 2, .rows = axes.rows}, p, costs);
  else
    sweep(axes, p, costs);
}

static void rotate_axes(int p, int groups, const double *costs, const double *scatters,
                        double *directions, double *variances, double *work) {
  int n = (p + LANES - 1) / LANES;
  Axes axes = {.groups = groups, .vectors = n, .rows = (Vector *)work};
  size_t order = p, stride = (size_t)(groups + 1) * n * LANES;
  for (size_t j = 0; j < order; j++)
    for (int v = 0; v < n; v++)
      axis_row(axes, j)[v] = load_some(directions + j * p + (size_t)v * LANES, p - v * LANES);
  for (size_t g = 0; g < (size_t)groups; g++)
    multiply_into(p, p, p, by_rows(directions, p), scatters + g * p * p, work + (g + 1) * n * LANES,
                  stride, true);
  if (costs) sweep_by_length(axes, p, costs);
  for (size_t j = 0; j < order; j++) {
    const Vector *row = axis_row(axes, j);
    for (int v = 0; v < n; v++)
      store_some(directions + j * p + (size_t)v * LANES, p - v * LANES, row[v]);
    for (size_t g = 0; g < (size_t)groups; g++)
      variances[g * p + j] = lane_sum(lane_products(n, row + (g + 1) * n, row));
  }
}
