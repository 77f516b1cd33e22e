// The kernels for missing cells, against what defines a conditional Gaussian: with K the precision,
// K (row - mean) is 0 in the gaps, and their covariance is the inverse of K's block.
#include "numeric/linalg.h"
#include "numeric/stream.h"
#include "suite.h"
#include "variants.h"
#include <string.h>

enum { P = 11, RANK = 5, DEEPEST = 6, ROWS = 48 };

// Complete rows, two bands of mixed depths, and three vectors of rows that lack the same cells.
static const Band BANDS[] = {{.first = 8, .end = 16, .depth = 2},
                             {.first = 16, .end = 24, .depth = DEEPEST, .slot = 200},
                             {.first = 24, .end = ROWS, .depth = 4, .slot = 400}};

static double cells[P * TILE_STRIDE], mean[P], noise[P], log_noise[P], projector[RANK * P],
    precision[P * P];
static double weights[ROWS], means[DEEPEST * TILE_STRIDE], covariances[600], logs[ROWS];
static _Alignas(64) double work[BAND_ROWS * (RANK + 1) * (P + TILE_PADDING)];
static int32_t columns[DEEPEST * TILE_STRIDE], band_columns[3][P];
static Gaps gaps;
static const Tile TILE = {.values = cells, .rows = ROWS, .columns = P};
static const Conditionals FOUND = {
    .means = means, .covariances = covariances, .logs = logs, .work = work};

static size_t column_of(int row, size_t gap) {
  return columns[tile_offset((int)gap) + row];
}

static void list_columns(Band *band, int32_t *list) {
  bool has_gap[P] = {0};
  for (int i = band->first; i < band->end; i++)
    for (int a = 0; a < gaps.counts[i]; a++) has_gap[column_of(i, a)] = true;
  for (int j = 0; j < P; j++)
    if (has_gap[j]) list[band->width++] = j;
  band->columns = list;
}

static void draw_gaps(void) {
  gaps = (Gaps){.columns = columns, .depth = DEEPEST, .band_count = 3};
  memcpy(gaps.bands, BANDS, sizeof BANDS);
  for (const Band *band = BANDS; band < BANDS + gaps.band_count; band++)
    for (int i = band->first; i < band->end; i++) {
      bool is_shared = band->end - band->first > BAND_ROWS;
      gaps.counts[i] = is_shared ? band->depth : i % (band->depth + 1);
      for (int a = 0; a < gaps.counts[i]; a++)
        columns[tile_offset(a) + i] = a + a / 2 + (is_shared ? 3 : i % 4);
    }
  for (int k = 0; k < gaps.band_count; k++) list_columns(&gaps.bands[k], band_columns[k]);
}

// The precision is 1 / noise - projector' projector, which both kinds of kernel can read.
static void draw_case(int rank) {
  Stream stream = stream_from_seed(rank);
  draw_gaps();
  for (size_t i = 0; i < tile_offset(P); i++) cells[i] = stream_normal(&stream);
  for (int i = 0; i < ROWS; i++) weights[i] = fmax(stream_normal(&stream), 0);
  for (int j = 0; j < RANK * P; j++) projector[j] = j < rank * P ? stream_normal(&stream) / 8 : 0;
  for (int j = 0; j < P; j++) {
    mean[j] = stream_normal(&stream);
    noise[j] = 0.5 + stream_uniform(&stream) / 2;
    log_noise[j] = log(noise[j]);
  }
  for (int j = 0; j < P * P; j++) {
    precision[j] = j / P == j % P ? 1 / noise[j / P] : 0;
    for (int k = 0; k < rank; k++)
      precision[j] -= projector[k * P + j / P] * projector[k * P + j % P];
  }
}

// With these means, or else with NaN.
static void fill_gaps(const double *of_gaps) {
  for (int i = 0; i < ROWS; i++)
    for (int a = 0; a < gaps.counts[i]; a++)
      tile_column(TILE, (int)column_of(i, a))[i] = of_gaps ? of_gaps[tile_offset(a) + i] : NAN;
}

static double pull(const double *matrix, size_t row, int i) {
  double sum = 0;
  for (int j = 0; j < P; j++) sum += matrix[row * P + j] * (tile_column(TILE, j)[i] - mean[j]);
  return sum;
}

// Checks a completed row, and adds its gaps' covariance to the whole of `scatter`.
static void check_row(int i, double *scatter) {
  size_t m = gaps.counts[i];
  double block[DEEPEST * DEEPEST];
  for (size_t a = 0; a < m; a++) {
    assert_close(pull(precision, column_of(i, a), i), 0.0);
    for (size_t b = 0; b < m; b++)
      block[a * m + b] = precision[column_of(i, a) * P + column_of(i, b)];
  }
  ck_assert(cholesky((int)m, block));
  assert_close(logs[i], -cholesky_log_det((int)m, block) / 2);
  for (size_t a = 0; a < m; a++) {
    double inverse[DEEPEST] = {0};
    inverse[a] = 1;
    cholesky_solve((int)m, block, inverse);
    for (size_t b = 0; b < m; b++)
      scatter[column_of(i, a) * P + column_of(i, b)] += weights[i] * inverse[b];
  }
}

static void check_rows(double *scatter) {
  for (int i = 0; i < ROWS; i++) check_row(i, scatter);
  memset(logs, 0, sizeof logs);
}

START_TEST(gaps_under_a_whole_covariance) {
  draw_case(_i);
  Component own = {.columns = P, .mean = mean, .matrix = precision};
  for_each_variant () {
    double rows[ROWS * (P + TILE_PADDING)], scatter[P * P] = {0}, expected[P * P] = {0};
    fill_gaps(NULL);
    kernel->transpose(TILE, rows);
    kernel->condition_dense(&gaps, &own, rows, &FOUND);
    kernel->add_dense_gaps(&gaps, &own, weights, &FOUND, scatter);
    fill_gaps(means);
    check_rows(expected);
    for (int j = 0; j < P; j++)
      for (int k = 0; k <= j; k++) assert_close(scatter[j * P + k], expected[j * P + k]);
  }
}

static void check_scores(Tile scores, const double *distances) {
  for (int i = 0; i < ROWS; i++) {
    double distance = 0;
    for (int j = 0; j < P; j++)
      distance += (tile_column(TILE, j)[i] - mean[j]) * pull(precision, j, i);
    assert_close(distances[i], distance);
    for (int k = 0; k < scores.columns; k++)
      assert_close(tile_column(scores, k)[i], pull(projector, k, i));
  }
}

static void check_moments(int rank, const double *moments, const double *scatter) {
  for (int j = 0; j < P; j++) {
    assert_close(moments[j], scatter[j * P + j]);
    for (int k = 0; k < rank; k++) {
      double projected = 0;
      for (int l = 0; l < P; l++) projected += projector[k * P + l] * scatter[l * P + j];
      assert_close(moments[(k + 1) * P + j], projected);
    }
  }
}

START_TEST(gaps_under_a_low_rank_covariance) {
  draw_case(_i);
  Component own = {.columns = P,
                   .rank = _i,
                   .mean = mean,
                   .noise = noise,
                   .log_noise = log_noise,
                   .matrix = projector};
  double inverse_noise[P], values[RANK * TILE_STRIDE], distances[ROWS];
  Tile scores = {.values = values, .rows = ROWS, .columns = _i};
  for (int j = 0; j < P; j++) inverse_noise[j] = 1 / noise[j];
  for_each_variant () {
    double moments[(1 + RANK) * P] = {0}, expected[P * P] = {0};
    double completed[P * TILE_STRIDE];
    Tile filled = {.values = completed, .rows = ROWS, .columns = P};
    fill_gaps(NULL);
    memcpy(completed, cells, sizeof cells);
    kernel->fill_low_rank(&gaps, &(Component){.mean = mean}, TILE, NULL, completed);
    kernel->low_rank_distances(filled, mean, inverse_noise, _i, projector, distances, values);
    kernel->condition_low_rank(&gaps, &own, TILE, values, distances, &FOUND);
    kernel->add_low_rank_gaps(&gaps, &own, TILE, weights, &FOUND, moments);
    kernel->fill_low_rank(&gaps, &own, TILE, values, completed);
    memcpy(cells, completed, sizeof cells);
    check_rows(expected);
    check_scores(scores, distances);
    check_moments(_i, moments, expected);
  }
}

// The product of six such pivots is beyond a double.
START_TEST(a_determinant_may_be_beyond_the_range_of_a_double) {
  draw_case(0);
  double variance = _i ? 1e60 : 1e-60, rows[ROWS * (P + TILE_PADDING)] = {0};
  for (size_t j = 0; j < P; j++) precision[j * P + j] = 1 / variance;
  Component own = {.columns = P, .mean = mean, .matrix = precision};
  for_each_variant () {
    memset(logs, 0, sizeof logs);
    kernel->condition_dense(&gaps, &own, rows, &FOUND);
    for (int i = 0; i < ROWS; i++) assert_close(logs[i], gaps.counts[i] * log(variance) / 2);
  }
  memset(logs, 0, sizeof logs);
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, gaps_under_a_whole_covariance, 1, RANK + 1);
  tcase_add_loop_test(tests, gaps_under_a_low_rank_covariance, 0, RANK + 1);
  tcase_add_loop_test(tests, a_determinant_may_be_beyond_the_range_of_a_double, 0, 2);
}
