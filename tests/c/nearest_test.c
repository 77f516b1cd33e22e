#include "base/stream.h"
#include "kernels/kernels.h"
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

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, every_variant_finds_the_first_nearest_centre, 0, 2);
}
