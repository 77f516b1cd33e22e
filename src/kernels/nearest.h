// Kernels that find each row's nearest centre.
#pragma once

#include "kernels/kernels.h"
#include "kernels/vector.h"
#include <string.h>

// Centres go in pairs, so that each cell that is loaded serves two.
enum { CENTER_SPAN = 2 };

INLINE Vector absolute(Vector value) {
  return (Vector)((Mask)value & INT64_MAX);
}

// Compares `span` vectors of rows with the centres first .. first + height - 1.
INLINE void try_centers(const double *tile, int span, size_t p, bool manhattan,
                        const double *centers, int first, int height, Vector *least,
                        Vector *labels) {
  Vector sums[CENTER_SPAN][ROW_SPAN] = {0};
  for (size_t j = 0; j < p; j++, tile += TILE_STRIDE)
    for_unrolled (int c = 0; c < height; c++)
      for_unrolled (int v = 0; v < span; v++) {
        Vector gap = load_nth(tile, v) - centers[(first + c) * p + j];
        sums[c][v] += manhattan ? absolute(gap) : gap * gap;
      }
  for_unrolled (int c = 0; c < height; c++)
    for_unrolled (int v = 0; v < span; v++) {
      Mask nearer = sums[c][v] < least[v];
      least[v] = minimum(sums[c][v], least[v]);
      labels[v] = blend(nearer, splat(first + c), labels[v]);
    }
}

INLINE void nearest_span(const double *tile, int span, int p, bool manhattan, const double *centers,
                         int first, int end, double *distances, Labels *labels) {
  Vector least[ROW_SPAN], chosen[ROW_SPAN];
  for_unrolled (int v = 0; v < span; v++) {
    least[v] = load_nth(distances, v);
    chosen[v] = __builtin_convertvector(labels[v], Vector);
  }
  for (; first + CENTER_SPAN <= end; first += CENTER_SPAN)
    try_centers(tile, span, p, manhattan, centers, first, CENTER_SPAN, least, chosen);
  if (first < end) try_centers(tile, span, p, manhattan, centers, first, 1, least, chosen);
  for_unrolled (int v = 0; v < span; v++) {
    store_nth(distances, v, least[v]);
    labels[v] = __builtin_convertvector(chosen[v], Labels);
  }
}

INLINE void nearest_rows(Tile tile, bool manhattan, const double *centers, int first, int end,
                         double *distances, int32_t *labels) {
  int i = 0;
  for (; i + ROW_SPAN * LANES <= tile.rows; i += ROW_SPAN * LANES)
    nearest_span(tile.values + i, ROW_SPAN, tile.columns, manhattan, centers, first, end,
                 distances + i, (Labels *)(labels + i));
  for (; i < tile.rows; i += LANES)
    nearest_span(tile.values + i, 1, tile.columns, manhattan, centers, first, end, distances + i,
                 (Labels *)(labels + i));
}

static void nearest_squared(Tile tile, const double *centers, int first, int end, double *distances,
                            int32_t *labels) {
  nearest_rows(tile, false, centers, first, end, distances, labels);
}

static void nearest_manhattan(Tile tile, const double *centers, int first, int end,
                              double *distances, int32_t *labels) {
  nearest_rows(tile, true, centers, first, end, distances, labels);
}

static double sum_distances(int rows, const double *distances, double *largest) {
  Vector sum = {0}, top = {0};
  for (int i = 0; i < rows; i += LANES) {
    Vector some = load_some(distances + i, rows - i);
    sum += some;
    top = maximum(some, top);
  }
  *largest = 0;
  for_unrolled (int lane = 0; lane < LANES; lane++)
    *largest = top[lane] > *largest ? top[lane] : *largest;
  return lane_sum(sum);
}

typedef float Floats __attribute__((vector_size(sizeof(Vector)), aligned(4)));
typedef int32_t FloatBits __attribute__((vector_size(sizeof(Vector)), aligned(4)));

enum {
  FLOAT_LANES = 2 * LANES,
  FLOAT_SPAN = 2 * ROW_SPAN,
  FLOATS_PER_LINE = CACHE_LINE / sizeof(float)
};

INLINE void float_distances(const float *tile, int p, bool manhattan, const float *center,
                            const float *ahead, float *distances) {
  for (int i = 0; i < TILE_ROWS; i += FLOAT_SPAN * FLOAT_LANES) {
    Floats sums[FLOAT_SPAN] = {0};
    for (size_t j = 0; j < (size_t)p; j++) {
      __builtin_prefetch(ahead + j * TILE_ROWS);
      for_unrolled (int v = 0; v < FLOAT_SPAN; v++) {
        Floats gap = ((const Floats *)(tile + j * TILE_ROWS + i))[v] - center[j];
        sums[v] += manhattan ? (Floats)((FloatBits)gap & INT32_MAX) : gap * gap;
      }
    }
    for_unrolled (int v = 0; v < FLOAT_SPAN; v++) ((Floats *)(distances + i))[v] = sums[v];
  }
}

// Lists the rows of a tile that are marked 1, numbered from `first`. Few are, so memchr pays.
INLINE int list_marked(const uint8_t *marks, size_t first, size_t *list) {
  int count = 0;
  const uint8_t *at = memchr(marks, 1, TILE_ROWS);
  while (at) {
    size_t row = at - marks;
    list[count++] = first + row;
    at = memchr(at + 1, 1, TILE_ROWS - row - 1);
  }
  return count;
}

static int screen_rows(const Screen *screen, const float *tile, const int32_t *labels, size_t first,
                       size_t *doubtful) {
  _Alignas(CACHE_LINE) float distances[TILE_ROWS], own[TILE_ROWS] = {0}, others[TILE_ROWS];
  size_t p = screen->columns;
  for (int i = 0; i < TILE_ROWS; i++) others[i] = screen->limit;
  for (int c = 0; c < screen->count; c++) {
    // Each centre fetches one cache line of each column of the next tile.
    const float *ahead = tile + p * TILE_ROWS + (size_t)c * FLOATS_PER_LINE % TILE_ROWS;
    if (screen->is_manhattan)
      float_distances(tile, (int)p, true, screen->centers + c * p, ahead, distances);
    else
      float_distances(tile, (int)p, false, screen->centers + c * p, ahead, distances);
    for (int i = 0; i < TILE_ROWS; i++) {
      float distance = distances[i];
      float other = labels[i] == c ? others[i] : distance;
      own[i] = labels[i] == c ? distance : own[i];
      others[i] = other < others[i] ? other : others[i];
    }
  }
  _Alignas(CACHE_LINE) uint8_t doubts[TILE_ROWS];
  for (int i = 0; i < TILE_ROWS; i++)
    doubts[i] = !(own[i] * screen->factor + screen->slack < others[i]);
  return list_marked(doubts, first, doubtful);
}
