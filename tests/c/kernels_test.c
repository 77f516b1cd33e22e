// Every variant of the mixture kernels against the plain formulas, at every size that takes a
// different path through their blocking.
#include "kernels/kernels.h"
#include "numeric/digamma.h"
#include "numeric/stream.h"
#include "suite.h"
#include "variants.h"
#include <gsl/gsl_sf_psi.h>
#include <math.h>
#include <sleef.h>
#include <string.h>

enum { MOST = 37, MOST_RANK = 12 };

static Stream stream;
static double cells[MOST * TILE_STRIDE], weights[TILE_ROWS], mean[MOST];
static double matrix[MOST * MOST], other[MOST * MOST];

static void draw(double *values, size_t count) {
  for (size_t i = 0; i < count; i++) values[i] = stream_normal(&stream);
}

// The rows, and how few have weight, change with the columns, so that the loop over columns tries
// them all.
static Tile draw_tile(int columns) {
  stream = stream_from_seed(columns);
  draw(cells, sizeof cells / sizeof *cells);
  draw(mean, MOST);
  draw(matrix, (size_t)MOST * MOST);
  draw(other, (size_t)MOST * MOST);
  for (int i = 0; i < TILE_ROWS; i++) weights[i] = fmax(stream_normal(&stream) - columns % 2, 0);
  return (Tile){cells, TILE_ROWS - columns % 16 * TILE_PADDING, columns};
}

static double residual(Tile tile, int row, int column) {
  return tile_column(tile, column)[row] - mean[column];
}

static double weighted_sum(Tile tile, const double *factors, int column) {
  double sum = 0;
  for (int i = 0; i < tile.rows; i++)
    sum += weights[i] * residual(tile, i, column) * (factors ? factors[i] : 1);
  return sum;
}

static double weighted_product(Tile tile, int j, int k) {
  return weighted_sum(tile, tile_column(tile, j), k) - mean[j] * weighted_sum(tile, NULL, k);
}

// product = a b', all p x p.
static void times_transposed(int p, const double *a, const double *b, double *product) {
  memset(product, 0, (size_t)p * p * sizeof *product);
  for (int i = 0; i < p; i++)
    for (int j = 0; j < p; j++)
      for (int k = 0; k < p; k++) product[i * p + j] += a[i * p + k] * b[j * p + k];
}

static void make_definite(int p, const double *any, double *definite) {
  times_transposed(p, any, any, definite);
  for (int j = 0; j < p; j++) definite[j * p + j] += 1;
}

START_TEST(dense_distances_are_squared_whitened_lengths) {
  Tile tile = draw_tile(_i);
  for_each_variant () {
    double distances[TILE_ROWS];
    kernel->dense_distances(tile, matrix, mean, distances);
    for (int i = 0; i < tile.rows; i++) {
      double expected = 0;
      for (int j = 0; j < _i; j++) {
        double y = -mean[j];
        for (int k = 0; k <= j; k++) y += matrix[j * _i + k] * tile_column(tile, k)[i];
        expected += y * y;
      }
      assert_close(distances[i], expected);
    }
  }
}

START_TEST(both_dense_scatters_add_weighted_products) {
  Tile tile = draw_tile(_i);
  static double rows[TILE_ROWS * (MOST + TILE_PADDING)],
      work[2 * PACKED_ROWS * (MOST + TILE_PADDING)];
  for_each_variant () {
    double sums[MOST] = {0}, scatter[MOST * MOST] = {0};
    kernel->transpose(tile, rows);
    for (int twice = 0; twice < 2; twice++) {
      kernel->dense_scatter(tile, mean, weights, sums, scatter);
      kernel->row_scatter(tile, rows, mean, weights, sums, scatter, work);
    }
    for (int j = 0; j < _i; j++) {
      assert_close(sums[j], 4 * weighted_sum(tile, NULL, j));
      for (int k = 0; k <= j; k++)
        assert_close(scatter[j * _i + k], 4 * weighted_product(tile, j, k));
    }
  }
}

START_TEST(low_rank_kernels_project_on_the_factors) {
  Tile tile = draw_tile(_i);
  int rank = _i % (MOST_RANK + 1);
  for_each_variant () {
    double distances[TILE_ROWS], scores[MOST_RANK * TILE_STRIDE];
    double sums[MOST] = {0}, squares[MOST] = {0}, projection[MOST_RANK * MOST] = {0};
    kernel->low_rank_distances(tile, mean, other, rank, matrix, distances, scores);
    kernel->low_rank_scatter(tile, mean, weights, rank, scores, sums, squares, projection);
    for (int i = 0; i < tile.rows; i++) {
      double expected = 0;
      for (int j = 0; j < _i; j++) expected += other[j] * pow(residual(tile, i, j), 2);
      for (int k = 0; k < rank; k++) {
        double score = 0;
        for (int j = 0; j < _i; j++) score += matrix[k * _i + j] * residual(tile, i, j);
        assert_close(scores[tile_offset(k) + i], score);
        expected -= score * score;
      }
      assert_close(distances[i], expected);
    }
    for (int j = 0; j < _i; j++) {
      assert_close(sums[j], weighted_sum(tile, NULL, j));
      assert_close(squares[j], weighted_product(tile, j, j));
      for (int k = 0; k < rank; k++)
        assert_close(projection[k * _i + j], weighted_sum(tile, scores + tile_offset(k), j));
    }
  }
}

START_TEST(normalizing_gives_posteriors_far_from_zero_too) {
  Tile logs = draw_tile(_i);
  for (size_t i = 0; i < tile_offset(_i); i++) cells[i] = 30 * cells[i] - 5000;
  for_each_variant () {
    double posterior[MOST * TILE_STRIDE], log_density[TILE_ROWS];
    kernel->normalize(logs.rows, _i, -50, cells, posterior, log_density);
    for (int i = 0; i < logs.rows; i++) {
      double total = 0;
      for (int g = 0; g < _i; g++) total += exp(tile_column(logs, g)[i] + 5000);
      assert_close(log_density[i], log(total) - 5000);
      for (int g = 0; g < _i; g++)
        assert_close(posterior[tile_offset(g) + i], exp(tile_column(logs, g)[i] + 5000) / total);
    }
  }
}

// The first rows' gaps are within the cutoff, and the last rows' beyond it.
START_TEST(posteriors_are_right_to_the_last_digits_down_to_the_cutoff) {
  for (int i = 0; i < TILE_ROWS; i++) {
    cells[tile_offset(i % 2) + i] = 0;
    cells[tile_offset(1 - i % 2) + i] = -(i + 0.5) * _i / 6;
  }
  for_each_variant () {
    double posterior[2 * TILE_STRIDE], log_density[TILE_ROWS];
    kernel->normalize(TILE_ROWS, 2, LOWEST_LOG, cells, posterior, log_density);
    for (int i = 0; i < TILE_ROWS; i++) {
      double gap = cells[tile_offset(1 - i % 2) + i], odds = gap > LOWEST_LOG ? exp(gap) : 0;
      ck_assert(fabs(posterior[tile_offset(1 - i % 2) + i] - odds / (1 + odds)) <= 1e-15 * odds);
      ck_assert_double_eq_tol(posterior[tile_offset(i % 2) + i], 1 / (1 + odds), 1e-15);
      ck_assert_double_eq_tol(log_density[i], log1p(odds), 1e-15);
    }
  }
}

START_TEST(a_tails_logarithm_is_right_to_the_last_digits) {
  double distances[TILE_ROWS], dimensions[TILE_ROWS] = {0}, log_terms[TILE_ROWS];
  for (int i = 0; i < TILE_ROWS; i++) distances[i] = exp(i * _i / 7.0 - 9);
  for_each_variant () {
    kernel->add_t_logs(TILE_ROWS, 1, dimensions, distances, log_terms, weights);
    for (int i = 0; i < TILE_ROWS; i++)
      ck_assert_double_eq_tol(log_terms[i] / log(1 + distances[i]), 1, 1e-15);
  }
}

START_TEST(t_kernels_follow_the_t_density) {
  Tile tile = draw_tile(_i);
  double df = 1.5 + _i, distances[TILE_ROWS], dimensions[TILE_ROWS];
  for (int i = 0; i < tile.rows; i++) distances[i] = exp(3 * cells[i]), dimensions[i] = 1 + i % 5;
  for_each_variant () {
    double log_terms[TILE_ROWS], logs[TILE_ROWS], scaled[TILE_ROWS];
    TailSums sums = {0}, expected = {0};
    kernel->fill(tile.rows, 7, logs);
    kernel->add_t_logs(tile.rows, df, dimensions, distances, log_terms, logs);
    kernel->t_weights(tile.rows, df, dimensions, distances, log_terms, weights, scaled, &sums);
    for (int i = 0; i < tile.rows; i++) {
      double u = (df + dimensions[i]) / (df + distances[i]);
      assert_close(logs[i], 7 - (df + dimensions[i]) / 2 * log1p(distances[i] / df));
      assert_close(scaled[i], weights[i] * u);
      expected.weight += weights[i] * u;
      expected.log_term += weights[i] * log1p(distances[i] / df);
      expected.curvature += weights[i] * (2 - u) / (df + distances[i]);
    }
    assert_close(sums.weight, expected.weight);
    assert_close(sums.log_term, expected.log_term);
    assert_close(sums.curvature, expected.curvature);
  }
}

START_TEST(a_whitener_turns_its_matrix_into_the_identity) {
  draw_tile(_i);
  make_definite(_i, other, matrix);
  for_each_variant () {
    double whitener[MOST * MOST], half[MOST * MOST], whole[MOST * MOST], expected = 0;
    memcpy(whitener, matrix, sizeof whitener);
    double log_det = kernel->whiten(_i, whitener);
    kernel->multiply(_i, _i, _i, by_rows(whitener, _i), matrix, half);
    times_transposed(_i, half, whitener, whole);
    for (int j = 0; j < _i * _i; j++) assert_close(whole[j], (double)(j % (_i + 1) == 0));
    for (int j = 0; j < _i; j++) expected -= 2 * log(whitener[j * _i + j]);
    assert_close(log_det, expected);
    kernel->whitener_gram(_i, whitener, half);
    times_transposed(_i, half, matrix, whole);
    for (int j = 0; j < _i * _i; j++) assert_close(whole[j], (double)(j % (_i + 1) == 0));
    memcpy(whitener, matrix, sizeof whitener);
    whitener[_i * _i - 1] = -1;
    ck_assert(!isfinite(kernel->whiten(_i, whitener)));
  }
}

START_TEST(products_of_columns_and_of_rows_follow_their_sums) {
  int rows = 1 + _i % MOST_RANK;
  draw_tile(_i);
  draw(matrix, (size_t)rows * _i);
  for (int at = 0; at < rows * _i; at++) other[at] = matrix[at] * mean[at % _i];
  for_each_variant () {
    double scaled[MOST * MOST_RANK] = {0}, by_column[MOST], by_row[MOST_RANK * MOST_RANK];
    kernel->add_scaled_columns(rows, _i, mean, matrix, scaled);
    kernel->column_products(rows, _i, matrix, other, by_column);
    kernel->row_products(rows, _i, matrix, other, by_row);
    for (int at = 0; at < rows * _i; at++) by_column[at % _i] -= matrix[at] * other[at];
    for (int at = 0; at < rows * _i; at++) assert_close(scaled[at], other[at]);
    for (int j = 0; j < _i; j++) assert_close(by_column[j], 0.0);
    for (int at = 0; at < rows * rows; at++) {
      for (int j = 0; j < _i; j++)
        by_row[at] -= matrix[at / rows * _i + j] * other[at % rows * _i + j];
      assert_close(by_row[at], 0.0);
    }
  }
}

START_TEST(regressions_solve_each_columns_normal_equations) {
  enum { GROUPS = 2 };
  size_t p = _i, q = 1 + _i % MOST_RANK;
  double second[GROUPS * MOST_RANK * MOST_RANK], slopes[MOST_RANK * MOST];
  _Alignas(64) double work[TILE_PADDING * MOST_RANK * MOST_RANK];
  draw_tile(_i);
  for (size_t g = 0; g < GROUPS; g++) make_definite((int)q, other + g * q * q, second + g * q * q);
  for (size_t j = 0; j < GROUPS * p; j++) weights[j] += 0.1;
  Regressions all = {.columns = _i,
                     .rank = (int)q,
                     .groups = GROUPS,
                     .weights = weights,
                     .second = second,
                     .cross = matrix};
  for_each_variant () {
    kernel->regress_columns(&all, slopes, work);
    for (size_t at = 0; at < q * p; at++) {
      double excess = 0;
      for (size_t g = 0; g < GROUPS; g++) {
        double fitted = 0;
        for (size_t l = 0; l < q; l++)
          fitted += second[(g * q + at / p) * q + l] * slopes[l * p + at % p];
        excess += weights[g * p + at % p] * (fitted - matrix[g * q * p + at]);
      }
      assert_close(excess, 0.0);
    }
  }
}

START_TEST(digamma_agrees_with_gsl) {
  for (int i = 0; i < 200; i++) {
    double x = exp(i / 20.0 - 2);
    ck_assert_double_eq_tol(digamma(x), gsl_sf_psi(x), 1e-14);
  }
}

static void assert_principal(int p, const double *scatter, const double *axes,
                             const double *variances) {
  times_transposed(p, axes, scatter, other);
  for (int j = 0; j < p * p; j++) assert_close(other[j], variances[j / p] * axes[j]);
  for (int j = 1; j < p; j++) ck_assert_double_gt(variances[j - 1], variances[j]);
}

// Either each group has axes of its own, or a matrix and its square share theirs.
START_TEST(sweeps_find_the_principal_axes) {
  enum { GROUPS = 2 };
  static _Alignas(64) double work[2 * GROUPS * MOST * (MOST + TILE_PADDING)];
  double scatters[GROUPS * MOST * MOST] = {0}, axes[GROUPS * MOST * MOST];
  double costs[GROUPS * MOST], variances[GROUPS * MOST];
  size_t p = _i, square = p * p;
  int sets = 1 + _i / 2 % GROUPS;
  draw_tile(_i);
  for (size_t j = 0; j < square; j++) other[j] /= sqrt(_i);
  make_definite(_i, other, scatters);
  make_definite(_i, sets == 1 ? scatters : matrix, scatters + square);
  for (size_t j = 0; j < GROUPS * p; j++) costs[j] = (double)(1 + j % p);
  for_each_variant () {
    for (size_t j = 0; j < GROUPS * square; j++) axes[j] = j % square % (p + 1) == 0;
    for (int sweep = 0; sweep < 15; sweep++)
      kernel->rotate_axes(_i, sets, GROUPS, costs, scatters, axes, variances, work);
    for (size_t g = 0; g < GROUPS; g++)
      assert_principal(_i, scatters + g * square, axes + g % sets * square, variances + g * p);
  }
}

#ifdef __x86_64__
// SSE2 is all that every x86-64 has. Functions chosen by the CPU differ from it in the last bit.
START_TEST(the_baseline_rounds_as_sse2_does_on_any_cpu) {
  const Kernels *baseline = kernels();
  for_each_variant () baseline = kernel; // the last
  for (int i = 1; i < 20000; i++) {
    double x = i / 1000.0, exponential = 0, logarithm = 0;
    baseline->exponentials(1, &x, &exponential);
    baseline->logarithms(1, &x, &logarithm);
    if (exponential != Sleef_expd2_u10sse2(_mm_set1_pd(x))[0]) ck_abort_msg("exp(%g)", x);
    if (logarithm != Sleef_logd2_u35sse2(_mm_set1_pd(x))[0]) ck_abort_msg("log(%g)", x);
  }
}
#endif

void add_tests(TCase *tests) {
#ifdef __x86_64__
  tcase_add_test(tests, the_baseline_rounds_as_sse2_does_on_any_cpu);
#endif
  tcase_add_test(tests, digamma_agrees_with_gsl);
  const TTest *all[] = {dense_distances_are_squared_whitened_lengths,
                        both_dense_scatters_add_weighted_products,
                        low_rank_kernels_project_on_the_factors,
                        normalizing_gives_posteriors_far_from_zero_too,
                        posteriors_are_right_to_the_last_digits_down_to_the_cutoff,
                        a_tails_logarithm_is_right_to_the_last_digits,
                        t_kernels_follow_the_t_density,
                        a_whitener_turns_its_matrix_into_the_identity,
                        products_of_columns_and_of_rows_follow_their_sums,
                        regressions_solve_each_columns_normal_equations,
                        sweeps_find_the_principal_axes};
  for (size_t i = 0; i < sizeof all / sizeof(TTest *); i++)
    tcase_add_loop_test(tests, all[i], 1, MOST + 1);
}
