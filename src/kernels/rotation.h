// The Jacobi sweep that turns axes toward the principal axes of one or several scatter matrices.
#pragma once

#include "kernels/matrices.h"

enum {
  PAIR_SPAN = 32,    // the most pairs of axes that are turned together
  SHORT_VECTORS = 5, // an axis of at most this many vectors gets loops of a known length
};

// Row j holds axis j and then its image under each of its set's scatters, each padded to whole
// vectors. The sets' rows follow one another.
typedef struct {
  int p, sets, groups, vectors;
  const double *costs;
  Vector *rows;
} Axes;

// Pairs of rows, no two of which share one.
typedef struct {
  int count;
  int first[PAIR_SPAN], second[PAIR_SPAN];
} Pairs;

INLINE Vector *axis_row(Axes axes, size_t j) {
  return axes.rows + j * (axes.groups + 1) * axes.vectors;
}

// Turning axes j and k by t changes the cost by (along cos 2t + 2 across sin 2t - along) / 2, for
// the sums of these lanes.
INLINE void measure_pair(Axes axes, int j, int k, Vector *along, Vector *across) {
  const Vector *a = axis_row(axes, j), *b = axis_row(axes, k);
  const double *costs = axes.costs;
  Vector along_sum = {0}, across_sum = {0};
  int n = axes.vectors;
  for (int g = 0, image = n; g < axes.groups; g++, image += n, costs += axes.p) {
    Vector first = a[image] * a[0], second = b[image] * b[0], mixed = a[image] * b[0];
    for (int v = 1; v < n; v++) {
      first += a[image + v] * a[v];
      second += b[image + v] * b[v];
      mixed += a[image + v] * b[v];
    }
    along_sum += (costs[j] - costs[k]) * (first - second);
    across_sum += (costs[j] - costs[k]) * mixed;
  }
  *along = along_sum;
  *across = across_sum;
}

// Below this the cost does not depend on the angle, and its square would come near underflow.
static const double FLAT_COST = 1e-100;

// The turn that costs least.
INLINE void find_angles(Vector along, Vector across, double *cosines, double *sines) {
  Vector radius = square_root(along * along + across * across);
  Vector larger = radius + maximum(along, -along);
  Mask is_sloped = radius > FLAT_COST;
  Vector inverse = 1 / square_root(blend(is_sloped, 2 * radius * larger, splat(1)));
  Vector cosine = inverse * blend(along <= 0, larger, maximum(across, -across));
  Vector sine = inverse * blend(along <= 0, -across, blend(across < 0, larger, -larger));
  store(cosines, blend(is_sloped, cosine, splat(1)));
  store(sines, blend(is_sloped, sine, splat(0)));
}

INLINE void turn_pair(Axes axes, int j, int k, double cosine, double sine) {
  Vector *a = axis_row(axes, j), *b = axis_row(axes, k);
  for (int g = 0; g <= axes.groups; g++, a += axes.vectors, b += axes.vectors)
    for (int v = 0; v < axes.vectors; v++) {
      Vector x = a[v], y = b[v];
      a[v] = cosine * x + sine * y;
      b[v] = cosine * y - sine * x;
    }
}

// An angle takes two roots and a division in a row, so the lanes find many at once.
INLINE void turn_pairs_of(Axes axes, const Pairs *pairs) {
  Vector along[PAIR_SPAN], across[PAIR_SPAN];
  double cosines[PAIR_SPAN], sines[PAIR_SPAN];
  for (int i = 0; i < pairs->count; i++)
    measure_pair(axes, pairs->first[i], pairs->second[i], along + i, across + i);
  for_unrolled (int i = pairs->count; i < pairs->count + LANES - 1; i++) {
    if (i % LANES == 0) break;
    along[i] = splat(0);
    across[i] = splat(0);
  }
  for (int i = 0; i < pairs->count; i += LANES)
    find_angles(lane_sums(along + i), 2 * lane_sums(across + i), cosines + i, sines + i);
  for (int i = 0; i < pairs->count; i++)
    turn_pair(axes, pairs->first[i], pairs->second[i], cosines[i], sines[i]);
}

INLINE Axes with_vectors(Axes axes, int vectors) {
  axes.vectors = vectors;
  return axes;
}

static void turn_pairs(const Axes *axes, Pairs *pairs) {
  for_unrolled (int vectors = 1; vectors <= SHORT_VECTORS; vectors++)
    if (axes->vectors == vectors) turn_pairs_of(with_vectors(*axes, vectors), pairs);
  if (axes->vectors > SHORT_VECTORS) turn_pairs_of(*axes, pairs);
  pairs->count = 0;
}

// Adds the pairs from j and k inward.
INLINE void add_pairs(const Axes *axes, int j, int k, Pairs *pairs) {
  for (; j < k; j++, k--) {
    if (pairs->count == PAIR_SPAN) turn_pairs(axes, pairs);
    pairs->first[pairs->count] = j;
    pairs->second[pairs->count] = k;
    pairs->count++;
  }
}

// A round takes the pairs whose numbers have one sum modulo p. They have no axis in common.
static void sweep(const Axes *axes) {
  Pairs pairs;
  pairs.count = 0;
  for (int sum = 1; sum <= axes->p; sum++) {
    for (int first = 0; first < axes->sets * axes->p; first += axes->p) {
      int last = first + sum % axes->p;
      add_pairs(axes, first, last, &pairs);
      add_pairs(axes, last + 1, first + axes->p - 1, &pairs);
    }
    turn_pairs(axes, &pairs);
  }
}

static void load_axes(Axes axes, const double *scatters, const double *directions) {
  size_t p = axes.p, width = (size_t)axes.vectors * LANES;
  for (size_t j = 0; j < axes.sets * p; j++)
    for (int v = 0; v < axes.vectors; v++)
      axis_row(axes, j)[v] = load_some(directions + j * p + (size_t)v * LANES, axes.p - v * LANES);
  for (size_t set = 0; set < (size_t)axes.sets; set++)
    for (size_t g = 0; g < (size_t)axes.groups; g++)
      multiply_into(axes.p, axes.p, axes.p, by_rows(directions + set * p * p, axes.p),
                    scatters + (set + g) * p * p,
                    (double *)axis_row(axes, set * p) + (g + 1) * width, (axes.groups + 1) * width,
                    true);
}

static void store_axes(Axes axes, double *directions, double *variances) {
  size_t p = axes.p;
  int n = axes.vectors;
  for (size_t j = 0; j < axes.sets * p; j++) {
    const Vector *row = axis_row(axes, j);
    for (int v = 0; v < n; v++)
      store_some(directions + j * p + (size_t)v * LANES, axes.p - v * LANES, row[v]);
    for (size_t g = 0; g < (size_t)axes.groups; g++) {
      Vector sum = {0};
      for (int v = 0; v < n; v++) sum += row[(g + 1) * n + v] * row[v];
      variances[g * p + j] = lane_sum(sum);
    }
  }
}

// Sets go together for as long as that helps to fill a round.
static void rotate_axes(int p, int sets, int groups, const double *costs, const double *scatters,
                        double *directions, double *variances, double *work) {
  int together = 2 * PAIR_SPAN / p > 1 ? 2 * PAIR_SPAN / p : 1;
  for (int set = 0; set < sets; set += together) {
    size_t first = (size_t)set * p;
    Axes axes = {.p = p,
                 .sets = sets - set < together ? sets - set : together,
                 .groups = groups / sets,
                 .vectors = (p + LANES - 1) / LANES,
                 .costs = costs ? costs + first : NULL,
                 .rows = (Vector *)work};
    load_axes(axes, scatters + first * p, directions + first * p);
    if (costs) sweep(&axes);
    store_axes(axes, directions + first * p, variances + first);
  }
}
