// Kernels for a power transformation, and for the slope of the likelihood in its power.
#pragma once

#include "kernels/elementary.h"
#include "kernels/kernels.h"
#include <math.h>

static bool log_ratios(int rows, const Curve *curve, const double *cells, double *logs) {
  double inverse_reach = 1 / curve_reach(curve);
  Mask is_outside = {0};
  for (int i = 0; i < rows; i += LANES) {
    Vector cell = load(cells + i);
    Vector within = minimum(maximum(cell, splat(curve->lower)), splat(curve->upper));
    is_outside |= (cell < within) | (cell > within);
    store(logs + i, blend(cell >= -INFINITY, (within - curve->origin) * inverse_reach, splat(1)));
  }
  for (int i = 0; i < rows; i += LANES) store(logs + i, vector_log(load(logs + i)));
  return lane_sum((Vector)(is_outside & (Mask)splat(1))) > 0;
}

// Nearer to 0 than this, a power gives the logarithm to the last digit.
static const double LEAST_POWER = 1e-30;

// With t = power log u = k log(2) + r, the series in r gives exp(t) - 1 and exp(t) - 1 - t. Where k
// is 0 the terms that would cancel are exactly 0, so a small power keeps its digits.
static void bend_cells(int rows, const Curve *curve, const double *cells, const double *logs,
                       BentCells bent) {
  double power = fabs(curve->power) < LEAST_POWER ? LEAST_POWER : curve->power;
  double pivot = curve->pivot, unit = curve_reach(curve) / power, rate_unit = unit / power;
  for (int i = 0; i < rows; i += LANES) {
    Vector log_u = load(logs + i), t = power * log_u, cell = load(cells + i);
    Vector rounded = t * M_LOG2E + ROUNDER, r = t - (rounded - ROUNDER) * M_LN2;
    Vector scale = times_power_of_two(splat(1), rounded), rest = r * r * exp_remainder(r);
    Vector rise = scale * (r + rest) + (scale - 1);
    Vector excess = scale * rest + ((scale * r - t) + (scale - 1));
    store(bent.values + i, blend(cell >= -INFINITY, pivot + unit * rise, cell));
    store(bent.rates + i, rate_unit * (t * rise - excess));
    store(bent.log_slopes + i, load(bent.log_slopes + i) + (t - log_u));
  }
}

// For columns first .. first + width - 1, and `span` vectors of rows from row i on.
INLINE void add_pull_span(Tile tile, const Pull *pull, bool is_dense, int first, int width, int i,
                          int span, Vector *total) {
  const double *mean = pull->mean, *inner = (is_dense ? tile.values : pull->scores) + i;
  const double *matrix = pull->matrix + first;
  Vector force[SUM_SPAN][ROW_SPAN] = {0};
  for (int k = 0; k < (is_dense ? tile.columns : pull->rank); k++)
    for_unrolled (int v = 0; v < span; v++) {
      Vector along = load_nth(inner + tile_offset(k), v) - (is_dense ? mean[k] : 0);
      for_unrolled (int a = 0; a < width; a++)
        force[a][v] += matrix[(size_t)k * tile.columns + a] * along;
    }
  for_unrolled (int a = 0; a < width; a++)
    for_unrolled (int v = 0; v < span; v++) {
      int j = first + a;
      Vector residual = load_nth(tile_column(tile, j) + i, v) - mean[j];
      Vector rate = load_nth(pull->rates + tile_offset(j) + i, v) - pull->shifts[j];
      Vector own = is_dense ? force[a][v] : residual * pull->inverse_noise[j] - force[a][v];
      total[a] -= load_nth(pull->weights + i, v) * own * (rate - pull->stretches[j] * residual);
    }
}

INLINE void add_pull_block(Tile tile, const Pull *pull, bool is_dense, int first, int width,
                           double *sums) {
  Vector total[SUM_SPAN] = {0};
  int i = 0;
  for (; i + ROW_SPAN * LANES <= tile.rows; i += ROW_SPAN * LANES)
    add_pull_span(tile, pull, is_dense, first, width, i, ROW_SPAN, total);
  for (; i < tile.rows; i += LANES) add_pull_span(tile, pull, is_dense, first, width, i, 1, total);
  add_lane_sums(total, width, sums + first);
}

INLINE void add_pull_blocks(Tile tile, const Pull *pull, bool is_dense, double *sums) {
  int j = 0;
  for (; j + SUM_SPAN <= tile.columns; j += SUM_SPAN)
    add_pull_block(tile, pull, is_dense, j, SUM_SPAN, sums);
  for_unrolled (int width = 1; width < SUM_SPAN; width++)
    if (tile.columns - j == width) add_pull_block(tile, pull, is_dense, j, width, sums);
}

static void add_pull(Tile tile, const Pull *pull, double *sums) {
  if (pull->inverse_noise)
    add_pull_blocks(tile, pull, false, sums);
  else
    add_pull_blocks(tile, pull, true, sums);
}
