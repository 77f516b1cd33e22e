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

// With t = power log u = k log(2) + r, the series in r gives exp(t). Where k is 0 it also gives
// the quotients by the power, which would lose their digits there.
static void bend_cells(int rows, const Curve *curve, const double *cells, const double *logs,
                       BentCells bent) {
  double power = curve->power, inverse_power = 1 / power;
  double pivot = curve->pivot, reach = curve_reach(curve);
  for (int i = 0; i < rows; i += LANES) {
    Vector log_u = load(logs + i), t = power * log_u, cell = load(cells + i);
    Vector rounded = t * M_LOG2E + ROUNDER, k = rounded - ROUNDER, r = t - k * M_LN2;
    Vector remainder = exp_remainder(r), quotient = 1 + r * remainder;
    Vector whole = times_power_of_two(1 + r * quotient, rounded);
    Vector rise = blend(k == 0, log_u * quotient, (whole - 1) * inverse_power);
    Vector rate = blend(k == 0, log_u * log_u * (quotient - remainder),
                        (log_u * whole - rise) * inverse_power);
    store(bent.values + i, blend(cell >= -INFINITY, pivot + reach * rise, cell));
    store(bent.rates + i, reach * rate);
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
