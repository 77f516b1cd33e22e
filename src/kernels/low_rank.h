// Kernels for components whose precision is a diagonal less a matrix of low rank, possibly 0.
#pragma once

#include "kernels/tile.h"

// Factors are taken in batches that fit the registers. The first batch also does the diagonal.
enum { BATCH = 5 };

INLINE void project_span(Tile tile, int i, int span, const double *mean, const double *precision,
                         const double *projector, int batch, bool is_first, double *distances,
                         double *scores) {
  Vector total[ROW_SPAN] = {0}, score[BATCH][ROW_SPAN] = {0};
  for (int j = 0; j < tile.columns; j++)
    for_unrolled (int v = 0; v < span; v++) {
      Vector residual = load_nth(tile_column(tile, j) + i, v) - mean[j];
      if (is_first) total[v] += residual * residual * precision[j];
      for_unrolled (int k = 0; k < batch; k++)
        score[k][v] += residual * projector[(size_t)k * tile.columns + j];
    }
  for_unrolled (int v = 0; v < span; v++) {
    if (!is_first) total[v] = load_nth(distances + i, v);
    for_unrolled (int k = 0; k < batch; k++) {
      total[v] -= score[k][v] * score[k][v];
      store_nth(scores + tile_offset(k) + i, v, score[k][v]);
    }
    store_nth(distances + i, v, total[v]);
  }
}

INLINE void project_batch(Tile tile, const double *mean, const double *precision,
                          const double *projector, int batch, bool is_first, double *distances,
                          double *scores) {
  int i = 0;
  for (; i + ROW_SPAN * LANES <= tile.rows; i += ROW_SPAN * LANES)
    project_span(tile, i, ROW_SPAN, mean, precision, projector, batch, is_first, distances, scores);
  for_unrolled (int span = 1; span < ROW_SPAN; span++)
    if (tile.rows - i == span * LANES)
      project_span(tile, i, span, mean, precision, projector, batch, is_first, distances, scores);
}

static int first_batch(int rank) {
  return rank ? (rank - 1) % BATCH + 1 : 0;
}

static void low_rank_distances(Tile tile, const double *mean, const double *precision, int rank,
                               const double *projector, double *distances, double *scores) {
  for_unrolled (int batch = 0; batch <= BATCH; batch++)
    if (batch == first_batch(rank))
      project_batch(tile, mean, precision, projector, batch, true, distances, scores);
  for (int k = first_batch(rank); k < rank; k += BATCH)
    project_batch(tile, mean, precision, projector + (size_t)k * tile.columns, BATCH, false,
                  distances, scores + tile_offset(k));
}

// `sums` is NULL after the first batch.
INLINE void add_projected_columns(Tile tile, int j, int span, const double *mean,
                                  const double *weights, const double *scores, int batch,
                                  double *sums, double *squares, double *projection) {
  Vector sum[SUM_SPAN] = {0}, square[SUM_SPAN] = {0}, product[BATCH][SUM_SPAN] = {0};
  for (int i = 0; i < tile.rows; i += LANES)
    for_unrolled (int c = 0; c < span; c++) {
      Vector residual = load(tile_column(tile, j + c) + i) - mean[j + c];
      Vector weighted = residual * load(weights + i);
      sum[c] += weighted;
      square[c] += weighted * residual;
      for_unrolled (int k = 0; k < batch; k++)
        product[k][c] += weighted * load(scores + tile_offset(k) + i);
    }
  if (sums) {
    add_lane_sums(sum, span, sums + j);
    add_lane_sums(square, span, squares + j);
  }
  for_unrolled (int k = 0; k < batch; k++)
    add_lane_sums(product[k], span, projection + (size_t)k * tile.columns + j);
}

// The cells of one row in LANES columns.
INLINE Vector load_across(const double *cell) {
  Vector cells = {0};
  for_unrolled (int c = 0; c < LANES; c++) cells[c] = cell[tile_offset(c)];
  return cells;
}

// Here lanes run across columns from j on, so rows without weight cost nothing.
INLINE void add_projected_rows(Tile tile, const int *rows, int j, const double *mean,
                               const double *weights, const double *scores, int batch, double *sums,
                               double *squares, double *projection) {
  Vector center = load(mean + j), sum = {0}, square = {0}, product[BATCH] = {0};
  for (; *rows >= 0; rows++) {
    Vector residual = load_across(tile_column(tile, j) + *rows) - center;
    Vector weighted = residual * weights[*rows];
    sum += weighted;
    square += weighted * residual;
    for_unrolled (int k = 0; k < batch; k++)
      product[k] += weighted * scores[tile_offset(k) + *rows];
  }
  if (sums) {
    add_to(sums + j, sum);
    add_to(squares + j, square);
  }
  for_unrolled (int k = 0; k < batch; k++)
    add_to(projection + (size_t)k * tile.columns + j, product[k]);
}

// How many columns to take at once. Each keeps a sum, a square and a product for each factor, and a
// quarter of the registers must stay free for the operands.
INLINE int column_span(int batch) {
  bool is_roomy = (batch + 2) * SUM_SPAN <= REGISTERS * 3 / 4;
  return is_roomy ? SUM_SPAN : REGISTERS / 16 + 1;
}

// `rows` lists those with weight and ends in -1, or is NULL if they are too many for that to pay.
INLINE void add_projected_batch(Tile tile, const int *rows, const double *mean,
                                const double *weights, const double *scores, int batch,
                                double *sums, double *squares, double *projection) {
  int span = column_span(batch);
  int j = 0;
  if (rows)
    for (; j + LANES <= tile.columns; j += LANES)
      add_projected_rows(tile, rows, j, mean, weights, scores, batch, sums, squares, projection);
  for (; j + span <= tile.columns; j += span)
    add_projected_columns(tile, j, span, mean, weights, scores, batch, sums, squares, projection);
  for (; j < tile.columns; j++)
    add_projected_columns(tile, j, 1, mean, weights, scores, batch, sums, squares, projection);
}

// Going row by row must gather each row's cells, which pays only in a wide tile where few rows have
// weight. More factors repay the gathering sooner: the limit rises from 3 rows in 16 to 8.
enum { SPARSE_COLUMNS = 16, SPARSE_OUT_OF = 16, SPARSE_WITHOUT_FACTORS = 3, SPARSE_AT_MOST = 8 };

INLINE bool is_sparse(Tile tile, const double *weights, int rank) {
  if (tile.columns < SPARSE_COLUMNS) return false;
  int limit = SPARSE_WITHOUT_FACTORS + rank;
  if (limit > SPARSE_AT_MOST) limit = SPARSE_AT_MOST;
  return count_positive(tile.rows, weights) * SPARSE_OUT_OF <= tile.rows * limit;
}

static void low_rank_scatter(Tile tile, const double *mean, const double *weights, int rank,
                             const double *scores, double *sums, double *squares,
                             double *projection) {
  int list[TILE_ROWS + 1];
  const int *rows = NULL;
  if (is_sparse(tile, weights, rank)) {
    int count = list_positive(tile.rows, weights, list);
    list[count] = -1;
    rows = list;
  }
  for_unrolled (int batch = 0; batch <= BATCH; batch++)
    if (batch == first_batch(rank))
      add_projected_batch(tile, rows, mean, weights, scores, batch, sums, squares, projection);
  for (int k = first_batch(rank); k < rank; k += BATCH)
    add_projected_batch(tile, rows, mean, weights, scores + tile_offset(k), BATCH, NULL, NULL,
                        projection + (size_t)k * tile.columns);
}
