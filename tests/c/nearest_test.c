#include "kernels/kernels.h"
#include "numeric/stream.h"
#include "suite.h"
#include <math.h>

enum { ROWS = 104, COLUMNS = 5, CENTERS = 7 };

static double distance(Tile tile, int row, const double *center, bool manhattan) {
  double sum = 0;
  for (int j = 0; j < COLUMNS; j++)
    sum += pow(fabs(tile_column(tile, j)[row] - center[j]), manhattan ? 1 : 2);
  return sum;
}

// Small whole numbers make the distances exact, and many of them tie.
START_TEST(every_variant_finds_the_first_nearest_centre) {
  bool manhattan = _i;
  Stream stream = stream_from_seed(1);
  double values[COLUMNS * TILE_STRIDE], centers[CENTERS][COLUMNS];
  for (int i = 0; i < COLUMNS * TILE_STRIDE; i++) values[i] = (double)stream_below(&stream, 3);
  for (int i = 0; i < CENTERS * COLUMNS; i++)
    centers[i / COLUMNS][i % COLUMNS] = (double)stream_below(&stream, 3);
  Tile tile = {values, ROWS, COLUMNS};
  for (const Kernels *const *variant = kernels_supported(); *variant; variant++) {
    double distances[ROWS];
    int32_t labels[ROWS] = {0};
    for (int i = 0; i < ROWS; i++) distances[i] = INFINITY;
    for (int first = 0; first < CENTERS; first += 4)
      (manhattan ? (*variant)->nearest_manhattan : (*variant)->nearest_squared)(
          tile, centers[0], first, first ? CENTERS : 4, distances, labels);
    for (int i = 0; i < ROWS; i++) {
      ck_assert_double_eq(distances[i], distance(tile, i, centers[labels[i]], manhattan));
      for (int c = 0; c < CENTERS; c++)
        ck_assert_double_ge(distance(tile, i, centers[c], manhattan),
                            distances[i] + (c < labels[i]));
    }
  }
}

// Row i lies at i, and the centres at 20 and 100: so row 60 is a tie.
START_TEST(every_variant_doubts_the_rows_that_may_move) {
  bool manhattan = _i;
  float tile[2 * TILE_ROWS] = {0};
  int32_t labels[TILE_ROWS];
  for (int i = 0; i < TILE_ROWS; i++) tile[TILE_ROWS + i] = (float)i, labels[i] = i >= 60;
  labels[30] = 1;
  labels[127] = 0;
  Screen screen = {2, 2, manhattan, (float[]){0, 20, 0, 100}, 1.001F, 0.01F, INFINITY};
  for (const Kernels *const *variant = kernels_supported(); *variant; variant++) {
    size_t rows[TILE_ROWS];
    screen.limit = INFINITY;
    ck_assert_int_eq((*variant)->screen_rows(&screen, tile, labels, 1000, rows), 3);
    ck_assert(rows[0] == 1030 && rows[1] == 1060 && rows[2] == 1127);
    screen.limit = manhattan ? 39 : 39 * 39;
    ck_assert_int_eq((*variant)->screen_rows(&screen, tile, labels, 0, rows), 5);
    ck_assert(rows[1] == 59 && rows[3] == 61);
    double largest = 0, distances[] = {1, 2, 3, 4, 5, 6, 7, 8, 20, 10, 11, 99};
    ck_assert_double_eq((*variant)->sum_distances(11, distances, &largest), 77);
    ck_assert_double_eq(largest, 20);
  }
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, every_variant_doubts_the_rows_that_may_move, 0, 2);
  tcase_add_loop_test(tests, every_variant_finds_the_first_nearest_centre, 0, 2);
}
