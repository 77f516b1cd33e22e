// The kernels for categories against plain loops, with so many levels and groups as take each of
// their paths.
#include "numeric/stream.h"
#include "suite.h"
#include "variants.h"

enum { COLUMNS = 16, ROWS = 120, MOST_GROUPS = 11, MOST_ENTRIES = 500 };

static const int32_t LEVELS[COLUMNS] = {2, 4, 3, 5, 8, 7, 9, 16, 4, 2, 17, 100, 60, 129, 6, 12};

static double cells[COLUMNS * TILE_STRIDE], weights[MOST_GROUPS * TILE_STRIDE];
static double tables[MOST_GROUPS * MOST_ENTRIES + CATEGORY_TABLE_PADDING];
static const Tile TILE = {.values = cells, .rows = ROWS, .columns = COLUMNS};

// The entries of a table that come before a column's, if each column has so many beyond its levels.
static int entries_before(int column, int extra) {
  int count = 0;
  for (int j = 0; j < column; j++) count += LEVELS[j] + extra;
  return count;
}

static void draw_case(int groups) {
  Stream stream = stream_from_seed(groups);
  for (size_t i = 0; i < tile_offset(groups); i++) weights[i] = stream_uniform(&stream);
  for (int i = 0; i < groups * MOST_ENTRIES; i++) tables[i] = stream_normal(&stream);
  for (int j = 0; j < COLUMNS; j++) {
    for (int g = 0; g < groups; g++)
      tables[g * MOST_ENTRIES + entries_before(j, 1) + LEVELS[j]] = 0;
    for (int i = 0; i < ROWS; i++)
      tile_column(TILE, j)[i] = (i + j) % 7 ? (double)stream_below(&stream, LEVELS[j]) : NAN;
  }
}

START_TEST(each_cell_adds_its_entry_to_the_logs) {
  draw_case(_i);
  for_each_variant () {
    double logs[MOST_GROUPS * TILE_STRIDE] = {0};
    kernel->add_category_logs(TILE, LEVELS, tables, MOST_ENTRIES, _i, logs);
    for (int g = 0; g < _i; g++)
      for (int i = 0; i < ROWS; i++) {
        double expected = 0;
        for (int j = 0; j < COLUMNS; j++) {
          double cell = tile_column(TILE, j)[i];
          if (!isnan(cell)) expected += tables[g * MOST_ENTRIES + entries_before(j, 1) + (int)cell];
        }
        assert_close(logs[tile_offset(g) + i], expected);
      }
  }
}

static void take_counts_back(int group, double *counts) {
  for (int j = 0; j < COLUMNS; j++)
    for (int i = 0; i < ROWS; i++) {
      double cell = tile_column(TILE, j)[i];
      if (!isnan(cell)) counts[entries_before(j, 0) + (int)cell] -= weights[tile_offset(group) + i];
    }
}

START_TEST(each_cell_adds_its_weights_to_the_counts) {
  draw_case(_i);
  for_each_variant () {
    double counts[MOST_GROUPS][MOST_ENTRIES] = {0};
    kernel->count_categories(TILE, LEVELS, weights, _i, MOST_ENTRIES, (double *)counts);
    for (int g = 0; g < _i; g++) {
      take_counts_back(g, counts[g]);
      for (int k = 0; k < MOST_ENTRIES; k++) assert_close(counts[g][k], 0.0);
    }
  }
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, each_cell_adds_its_entry_to_the_logs, 1, MOST_GROUPS + 1);
  tcase_add_loop_test(tests, each_cell_adds_its_weights_to_the_counts, 1, MOST_GROUPS + 1);
}
