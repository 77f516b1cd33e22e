// Kernels for columns of categories. A cell is its level's number, from 0, or NaN.
#pragma once

#include "kernels/tile.h"
#include <math.h>

// So many groups and levels are in registers at once.
enum { GROUP_SPAN = REGISTERS / 8, LEVEL_SPAN = SUM_SPAN };

// So many vectors of rows share a table. That pays only where a lookup is one instruction.
enum { LOOKUP_SPAN = LANES >= 4 ? LANES / 2 : 1 };

// And so many groups the work of finding the places in it.
enum { LOOKUP_GROUPS = 4 };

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

// Up to two vectors of a table are permuted. Beyond them is only a missing cell, which gets 0.
INLINE Vector look_up(const double *table, int levels, Vector entries) {
#if LANES == 8
  __m512i places = _mm512_cvttpd_epi64(entries);
  if (levels < LANES) return _mm512_permutexvar_pd(places, load(table));
  if (levels < 2 * LANES) return _mm512_permutex2var_pd(load(table), places, load(table + LANES));
  __mmask8 is_within = lanes_above(splat(2 * LANES), entries);
  if (levels == 2 * LANES)
    return _mm512_maskz_permutex2var_pd(is_within, load(table), places, load(table + LANES));
#elif LANES == 4
  // AVX2 permutes halves of doubles. This sum's bits hold 2 entry and 2 entry + 1.
  __m256i halves = (__m256i)(entries * (0x1p33 + 2) + (0x1p52 + 0x1p32));
  Vector first = (Vector)_mm256_permutevar8x32_ps((__m256)load(table), halves);
  first = blend(entries < LANES, first, splat(0));
  if (levels <= LANES) return first;
  Vector second = (Vector)_mm256_permutevar8x32_ps((__m256)load(table + LANES), halves);
  second = blend((entries >= LANES) & (entries < 2 * LANES), second, splat(0));
  if (levels <= 2 * LANES) return first + second;
#endif
  (void)levels;
  Vector found;
  for_unrolled (int lane = 0; lane < LANES; lane++) found[lane] = table[(int)entries[lane]];
  return found;
}

INLINE void add_logs_of_rows(Tile tile, int first, int span, const int32_t *levels,
                             const double *table, size_t table_size, int groups, double *logs) {
  Vector sums[LOOKUP_GROUPS][LOOKUP_SPAN];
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
  for (int first = 0; first < groups; first += LOOKUP_GROUPS) {
    int span = groups - first < LOOKUP_GROUPS ? groups - first : LOOKUP_GROUPS;
    for_unrolled (int count = 1; count <= LOOKUP_GROUPS; count++)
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
  for (int first = 0; first < levels; first += LEVEL_SPAN) {
    int span = levels - first < LEVEL_SPAN ? levels - first : LEVEL_SPAN;
    for_unrolled (int count = 1; count <= LEVEL_SPAN; count++)
      if (count == span)
        count_by_comparing(rows, cells, first, count, weights, groups, stride, counts);
  }
}

// What count_categories works on.
typedef struct {
  Tile tile;
  const int32_t *levels;
  const double *weights;
  int groups;
  size_t stride;
} Counting;

INLINE void count_across_rows(const Counting *c, int j, double *counts) {
  for (int first = 0; first < c->groups; first += GROUP_SPAN) {
    int span = c->groups - first < GROUP_SPAN ? c->groups - first : GROUP_SPAN;
    for_unrolled (int count = 1; count <= GROUP_SPAN; count++)
      if (count == span)
        count_column(c->tile.rows, tile_column(c->tile, j), c->levels[j],
                     c->weights + tile_offset(first), count, c->stride, counts + first * c->stride);
  }
}

static void count_cell_by_cell(const Counting *c, int j, double *counts) {
  const double *cells = tile_column(c->tile, j);
  for (int i = 0; i < c->tile.rows; i++)
    if (cells[i] >= 0)
      for (int g = 0; g < c->groups; g++)
        counts[g * c->stride + (size_t)cells[i]] += c->weights[tile_offset(g) + i];
}

// With lanes across groups, a cell adds its row's weights to its level's at once. Columns take
// turns, as the rows of one would wait for each other's sums. This is for so many columns, with so
// many levels among them, and so many groups at a time.
enum { TURN_COLUMNS = 8, TURN_LEVELS = 128, TURN_GROUPS = TILE_PADDING };

typedef struct {
  int columns, levels;
  int32_t places[TURN_COLUMNS][TILE_ROWS]; // of each cell's sums; a missing cell's are the last
} Turns;

static void place_cells(const Counting *c, int first, Turns *turns) {
  turns->columns = 0;
  turns->levels = 0;
  for (int j = first; j < c->tile.columns && j < first + TURN_COLUMNS; j++) {
    if (turns->levels + c->levels[j] > TURN_LEVELS) return;
    for (int i = 0; i < c->tile.rows; i += LANES) {
      Vector level = minimum(load(tile_column(c->tile, j) + i) + turns->levels, splat(TURN_LEVELS));
      *(Labels *)(turns->places[j - first] + i) =
          __builtin_convertvector(level * TURN_GROUPS, Labels);
    }
    turns->columns++;
    turns->levels += c->levels[j];
  }
}

// A store of the widest vectors reaches the next load late, so this goes by at most four lanes.
enum { TURN_LANES = LANES == 2 ? 2 : 4 };
typedef double Part __attribute__((vector_size(TURN_LANES * sizeof(double)), aligned(8)));

INLINE void add_to_places(int rows, const Turns *turns, int parts, const double *weights,
                          double *sums) {
  for (int i = 0; i < rows; i++) {
    Part own[TURN_GROUPS / TURN_LANES];
    for_unrolled (int v = 0; v < parts; v++)
      own[v] = ((const Part *)(weights + (size_t)i * TURN_GROUPS))[v];
    for_unrolled (int j = 0; j < turns->columns; j++) {
      Part *sum = (Part *)(sums + turns->places[j][i]);
      for_unrolled (int v = 0; v < parts; v++) sum[v] += own[v];
    }
  }
}

// `weights` has a column for each of the groups.
static void count_in_turns(const Turns *turns, Tile weights, size_t stride, double *counts) {
  _Alignas(CACHE_LINE) double rows[TILE_ROWS * TURN_GROUPS], sums[TURN_LEVELS + 1][TURN_GROUPS];
  transpose(weights, rows);
  memset(sums, 0, turns->levels * sizeof *sums);
  memset(sums[TURN_LEVELS], 0, sizeof *sums);
  for_unrolled (int parts = 1; parts <= TURN_GROUPS / TURN_LANES; parts++)
    if ((weights.columns + TURN_LANES - 1) / TURN_LANES == parts)
      add_to_places(weights.rows, turns, parts, rows, (double *)sums);
  for (int g = 0; g < weights.columns; g++)
    for (int level = 0; level < turns->levels; level++)
      counts[g * stride + level] += sums[level][g];
}

// Returns how many columns it took, from `first` on.
static int count_across_groups(const Counting *c, int first, double *counts) {
  Turns turns;
  place_cells(c, first, &turns);
  for (int g = 0; g < c->groups; g += TURN_GROUPS) {
    Tile weights = {.values = (double *)c->weights + tile_offset(g),
                    .rows = c->tile.rows,
                    .columns = c->groups - g < TURN_GROUPS ? c->groups - g : TURN_GROUPS};
    count_in_turns(&turns, weights, c->stride, counts + g * c->stride);
  }
  return turns.columns;
}

// Comparing costs in proportion to the levels times the groups. Where that product is beyond this
// for each TURN_GROUPS groups, going across groups is quicker.
enum { MOST_COMPARISONS = LANES * LANES };

static void count_categories(Tile tile, const int32_t *levels, const double *weights, int groups,
                             size_t stride, double *counts) {
  Counting c = {
      .tile = tile, .levels = levels, .weights = weights, .groups = groups, .stride = stride};
  int spans = (groups + TURN_GROUPS - 1) / TURN_GROUPS;
  for (int j = 0; j < tile.columns;) {
    int end = j + 1;
    if (levels[j] > TURN_LEVELS)
      count_cell_by_cell(&c, j, counts);
    else if (levels[j] * groups <= MOST_COMPARISONS * spans)
      count_across_rows(&c, j, counts);
    else
      end = j + count_across_groups(&c, j, counts);
    for (; j < end; j++) counts += levels[j];
  }
}
