// Kernels that turn distances into densities, posteriors and weights.
#pragma once

#include "kernels/elementary.h"
#include "kernels/kernels.h"
#include <math.h>

// Rounding can leave a distance just below 0, and a wild row can overflow it.
INLINE Vector bounded_distance(const double *distances) {
  Vector distance = load(distances);
  return maximum(minimum(distance, splat(NEARLY_INFINITE)), splat(0));
}

static void fill(int rows, double value, double *column) {
  for (int i = 0; i < rows; i += LANES) store(column + i, splat(value));
}

static void add_column(int rows, const double *from, double *to) {
  for (int i = 0; i < rows; i += LANES) store(to + i, load(to + i) + load(from + i));
}

static void add_gaussian_logs(int rows, const double *distances, double *logs) {
  for (int i = 0; i < rows; i += LANES)
    store(logs + i, load(logs + i) - 0.5 * bounded_distance(distances + i));
}

static void add_t_logs(int rows, double df, const double *dimensions, const double *distances,
                       double *log_terms, double *logs) {
  double inverse_df = 1 / df;
  for (int i = 0; i < rows; i += LANES) {
    Vector term = bounded_log(1 + bounded_distance(distances + i) * inverse_df);
    store(log_terms + i, term);
    store(logs + i, load(logs + i) - 0.5 * (df + load(dimensions + i)) * term);
  }
}

// Sets the rows' largest logs, and returns whether each row has no other within the cutoff.
INLINE bool find_tops(int groups, double cutoff, const double *logs, double *tops) {
  Vector top = load(logs), second = splat(-INFINITY);
  for (int g = 1; g < groups; g++) {
    Vector own = load(logs + tile_offset(g));
    second = maximum(minimum(own, top), second);
    top = maximum(own, top);
  }
  store(tops, top);
  return lanes_above(top + cutoff, second) == ALL_LANES;
}

INLINE void assign_surely(int groups, const double *logs, Vector top, double *posterior) {
  for (size_t g = 0; g < tile_offset(groups); g += TILE_STRIDE)
    store(posterior + g, blend(load(logs + g) == top, splat(1), splat(0)));
}

// Writes the exponentials about the top, and returns their sum.
INLINE Vector exponentiate(int groups, double cutoff, const double *logs, Vector top,
                           double *posterior) {
  Vector sum = {0};
  for (size_t g = 0; g < tile_offset(groups); g += TILE_STRIDE) {
    Vector gap = maximum(load(logs + g) - top, splat(cutoff)), term = bounded_exp(gap);
    store(posterior + g, blend(gap > cutoff, term, splat(0)));
    sum += term;
  }
  return sum;
}

// Rows that are beyond doubt, as those of separated groups are, need no exponentials.
static void normalize(int rows, int groups, double cutoff, const double *logs, double *posterior,
                      double *log_density) {
  Vector sums[TILE_ROWS / LANES];
  int doubtful[TILE_ROWS / LANES], count = 0;
  for (int i = 0; i < rows; i += LANES)
    if (find_tops(groups, cutoff, logs + i, log_density + i))
      assign_surely(groups, logs + i, load(log_density + i), posterior + i);
    else
      doubtful[count++] = i;
  for (int k = 0; k < count; k++) {
    int i = doubtful[k];
    sums[k] = exponentiate(groups, cutoff, logs + i, load(log_density + i), posterior + i);
  }
  for (int k = 0; k < count; k++) {
    Vector inverse = 1 / sums[k];
    double *z = posterior + doubtful[k];
    for (size_t g = 0; g < tile_offset(groups); g += TILE_STRIDE)
      store(z + g, load(z + g) * inverse);
    add_to(log_density + doubtful[k], bounded_log(sums[k]));
  }
}

static void summarize(int rows, int groups, const double *logs, const double *posterior,
                      const double *log_density, double *labels, double *log_certainty,
                      double *entropy) {
  for (int i = 0; i < rows; i += LANES) {
    Vector top = load(logs + i), label = {0}, sum = {0};
    for (int g = 0; g < groups; g++) {
      Vector own = load(logs + tile_offset(g) + i);
      Vector z = load(posterior + tile_offset(g) + i);
      sum -= blend(z > 0, z * (own - load(log_density + i)), splat(0));
      label = blend(own > top, splat(g), label);
      top = maximum(top, own);
    }
    store(labels + i, label);
    store(log_certainty + i, top - load(log_density + i));
    store(entropy + i, sum);
  }
}

static void weigh_posterior(int rows, const double *row_weights, double *posterior, Tally *tally) {
  Vector count = {0}, present = {0};
  for (int i = 0; i < rows; i += LANES) {
    Vector z = load(posterior + i), row_weight = load(row_weights + i);
    store(posterior + i, z * row_weight);
    count += z * row_weight;
    present += blend(row_weight > 0, z, splat(0));
  }
  add_lane_sums((Vector[SUM_SPAN]){count, present}, 2, (double *)tally);
}

static void t_weights(int rows, double df, const double *dimensions, const double *distances,
                      const double *log_terms, const double *posterior, double *weights,
                      TailSums *sums) {
  Vector weight = {0}, log_term = {0}, curvature = {0};
  for (int i = 0; i < rows; i += LANES) {
    Vector z = load(posterior + i);
    Vector inverse = 1 / (df + bounded_distance(distances + i));
    Vector u = (df + load(dimensions + i)) * inverse;
    store(weights + i, z * u);
    weight += z * u;
    log_term += z * load(log_terms + i);
    curvature += z * (2 - u) * inverse;
  }
  add_lane_sums((Vector[SUM_SPAN]){weight, log_term, curvature}, 3, (double *)sums);
}
