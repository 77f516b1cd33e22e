// Kernels for columns of categories. A cell is its level's number, from 0, or NaN.
#pragma once

#include "kernels/kernels.h"
#include "kernels/vector.h"
#include <math.h>

// So many groups and levels are in registers at once.
enum { GROUP_SPAN = REGISTERS / 8, LEVEL_SPAN = SUM_SPAN };

// So many vectors of rows share a table. That pays only where a lookup is one instruction.
enum { LOOKUP_SPAN = LANES == 8 ? 4 : 1 };

// With more levels than this, a lookup for each row costs less than a comparison for each level.
enum { MOST_COMPARED_LEVELS = 2 * LANES };

static void load_codes(Tile tile, const uint8_t *codes) {
  for (int j = 0; j < tile.columns; j++, codes += TILE_ROWS)
    for (int i = 0; i < tile.rows; i += LANES) {
      Vector cells;
#if LANES == 8
      cells = _mm512_cvtepi64_pd(_mm512_cvtepu8_epi64(_mm_loadu_si64(codes + i)));
#else
      for_unrolled (int lane = 0; lane < LANES; lane++) cells[lane] = codes[i + lane];
#endif
      store(tile_column(tile, j) + i, blend(cells == MISSING_CODE, splat(NAN), cells));
    }
}

// A missing cell reads the entry after the levels'.
INLINE Vector level_or_missing(Vector cells, int levels) {
  return minimum(cells, splat(levels));
}

INLINE Vector look_up(const double *table, int levels, Vector entries) {
#if LANES == 8
  __m512i places = _mm512_cvttpd_epi64(entries);
  if (levels < LANES) return _mm512_permutexvar_pd(places, load(table));
  if (levels < 2 * LANES) return _mm512_permutex2var_pd(load(table), places, load(table + LANES));
#endif
  (void)levels;
  Vector found;
  for_unrolled (int lane = 0; lane < LANES; lane++) found[lane] = table[(int)entries[lane]];
  return found;
}

INLINE void add_logs_of_rows(Tile tile, int first, int span, const int32_t *levels,
                             const double *table, size_t table_size, int groups, double *logs) {
  Vector sums[GROUP_SPAN][LOOKUP_SPAN];
  for_unrolled (int g = 0; g < groups; g++)
    for_unrolled (int r = 0; r < span; r++)
      sums[g][r] = load(logs + tile_offset(g) + first + r * LANES);
  for (int j = 0; j < tile.columns; j++) {
    int count = levels[j];
    Vector entries[LOOKUP_SPAN];
    for_unrolled (int r = 0; r < span; r++)
      entries[r] = level_or_missing(load(tile_column(tile, j) + first + r * LANES), count);
    for_unrolled (int g = 0; g < groups; g++)
      for_unrolled (int r = 0; r < span; r++)
        sums[g][r] += look_up(table + g * table_size, count, entries[r]);
    table += count + 1;
  }
  for_unrolled (int g = 0; g < groups; g++)
    for_unrolled (int r = 0; r < span; r++)
      store(logs + tile_offset(g) + first + r * LANES, sums[g][r]);
}

INLINE void add_logs_of_groups(Tile tile, const int32_t *levels, const double *tables,
                               size_t table_size, int groups, double *logs) {
  int i = 0;
  for (; i + LOOKUP_SPAN * LANES <= tile.rows; i += LOOKUP_SPAN * LANES)
    add_logs_of_rows(tile, i, LOOKUP_SPAN, levels, tables, table_size, groups, logs);
  for (; i < tile.rows; i += LANES)
    add_logs_of_rows(tile, i, 1, levels, tables, table_size, groups, logs);
}

static void add_category_logs(Tile tile, const int32_t *levels, const double *tables,
                              size_t table_size, int groups, double *logs) {
  for (int first = 0; first < groups; first += GROUP_SPAN) {
    int span = groups - first < GROUP_SPAN ? groups - first : GROUP_SPAN;
    for_unrolled (int count = 1; count <= GROUP_SPAN; count++)
      if (count == span)
        add_logs_of_groups(tile, levels, tables + first * table_size, table_size, count,
                           logs + tile_offset(first));
  }
}

// Some CPUs have adders beside their multipliers, so half of the sums go through the latter.
INLINE Vector add_where_equal(Vector sum, Vector cells, int level, Vector weights,
                              bool multiplies) {
#if LANES == 8
  __mmask8 is_equal = _mm512_cmp_pd_mask(cells, splat(level), _CMP_EQ_OQ);
  return multiplies ? _mm512_mask3_fmadd_pd(weights, splat(1), sum, is_equal)
                    : _mm512_mask_add_pd(sum, is_equal, sum, weights);
#else
  (void)multiplies;
  return sum + blend(cells == splat(level), weights, splat(0));
#endif
}

// Counts levels first .. first + levels - 1 of one column.
INLINE void count_by_comparing(int rows, const double *cells, int first, int levels,
                               const double *weights, int groups, size_t stride, double *counts) {
  Vector sums[GROUP_SPAN][LEVEL_SPAN] = {0};
  for (int i = 0; i < rows; i += LANES) {
    Vector own = load(cells + i);
    for_unrolled (int g = 0; g < groups; g++)
      for_unrolled (int k = 0; k < levels; k++)
        sums[g][k] = add_where_equal(sums[g][k], own, first + k, load(weights + tile_offset(g) + i),
                                     (g + k) % 2);
  }
  for_unrolled (int g = 0; g < groups; g++)
    add_lane_sums(sums[g], levels, counts + g * stride + first);
}

INLINE void count_column(int rows, const double *cells, int levels, const double *weights,
                         int groups, size_t stride, double *counts) {
  if (levels > MOST_COMPARED_LEVELS) {
    for (int i = 0; i < rows; i++)
      if (cells[i] >= 0)
        for_unrolled (int g = 0; g < groups; g++)
          counts[g * stride + (size_t)cells[i]] += weights[tile_offset(g) + i];
    return;
  }
  for (int first = 0; first < levels; first += LEVEL_SPAN) {
    int span = levels - first < LEVEL_SPAN ? levels - first : LEVEL_SPAN;
    for_unrolled (int count = 1; count <= LEVEL_SPAN; count++)
      if (count == span)
        count_by_comparing(rows, cells, first, count, weights, groups, stride, counts);
  }
}

static void count_categories(Tile tile, const int32_t *levels, const double *weights, int groups,
                             size_t stride, double *counts) {
  for (int j = 0; j < tile.columns; j++) {
    for (int first = 0; first < groups; first += GROUP_SPAN) {
      int span = groups - first < GROUP_SPAN ? groups - first : GROUP_SPAN;
      for_unrolled (int count = 1; count <= GROUP_SPAN; count++)
        if (count == span)
          count_column(tile.rows, tile_column(tile, j), levels[j], weights + tile_offset(first),
                       count, stride, counts + first * stride);
    }
    counts += levels[j];
  }
}
