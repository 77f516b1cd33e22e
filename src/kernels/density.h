// Kernels that turn distances into densities, posteriors and weights.
#pragma once

#include "kernels/kernels.h"
#include "kernels/vector.h"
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
    Vector term = vector_log(1 + bounded_distance(distances + i) * inverse_df);
    store(log_terms + i, term);
    store(logs + i, load(logs + i) - 0.5 * (df + load(dimensions + i)) * term);
  }
}

static void normalize(int rows, int groups, double cutoff, const double *logs, double *posterior,
                      double *log_density) {
  _Alignas(CACHE_LINE) double sums[TILE_ROWS];
  for (int i = 0; i < rows; i += LANES) {
    Vector top = load(logs + i);
    for (int g = 1; g < groups; g++) top = maximum(top, load(logs + tile_offset(g) + i));
    store(log_density + i, top);
  }
  // Nothing is live across this loop's calls, which would have to save it.
  for (size_t g = 0; g < tile_offset(groups); g += TILE_STRIDE)
    for (int i = 0; i < rows; i += LANES) {
      Vector gap = maximum(load(logs + g + i) - load(log_density + i), splat(cutoff - 1));
      store(posterior + g + i, vector_exp2(gap * M_LOG2E));
    }
  double least = exp(cutoff);
  for (int i = 0; i < rows; i += LANES) {
    Vector sum = {0};
    for (int g = 0; g < groups; g++) sum += load(posterior + tile_offset(g) + i);
    Vector inverse = 1 / sum;
    for (double *z = posterior + i; z < posterior + tile_offset(groups); z += TILE_STRIDE)
      store(z, blend(load(z) > least, load(z) * inverse, splat(0)));
    store(sums + i, sum);
  }
  for (int i = 0; i < rows; i += LANES) {
    Vector log_sum = vector_log(load(sums + i));
    store(log_density + i, load(log_density + i) + log_sum);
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
