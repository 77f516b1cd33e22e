#include "data/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_numbers(double a, double b) {
  if (isnan(a) || isnan(b)) return (isnan(a) != 0) - (isnan(b) != 0);
  return (a > b) - (a < b);
}

static int compare_columns(const void *a, const void *b, void *keys) {
  int i = *(const int *)a, j = *(const int *)b;
  int order = compare_numbers(((double *)keys)[i], ((double *)keys)[j]);
  return order ? order : i - j;
}

// A mix of skewness and kurtosis, which few columns have in common.
static double column_key(const Drawn *drawn, int column) {
  enum { POWERS = 5 };
  double sums[POWERS] = {0};
  for (size_t i = 0; i < drawn->count; i++) {
    const double *row = drawn->values + i * drawn->width;
    double power = row[DRAWN_WEIGHT], cell = row[DRAWN_CELLS + column];
    if (isnan(cell)) continue;
    for (int k = 0; k < POWERS; k++) {
      sums[k] += power;
      power *= cell;
    }
  }
  double variance = sums[2] / sums[0];
  return (sums[3] / pow(variance, 1.5) + sums[4] / (M_PI * variance * variance)) / sums[0];
}

// Sorts the first p columns.
static void sort_columns(Drawn *drawn, int p, int *order, double *keys) {
  for (int j = 0; j < p; j++) keys[j] = column_key(drawn, j);
  qsort_r(order, p, sizeof *order, compare_columns, keys);
  for (size_t i = 0; i < drawn->count; i++) {
    double *cells = drawn->values + i * drawn->width + DRAWN_CELLS;
    for (int j = 0; j < p; j++) keys[j] = cells[order[j]];
    memcpy(cells, keys, p * sizeof *keys);
  }
}

static int compare_rows(const void *a, const void *b, void *drawn) {
  int order = 0;
  for (size_t k = DRAWN_LABEL; k < ((Drawn *)drawn)->width && !order; k++)
    order = compare_numbers(((const double *)a)[k], ((const double *)b)[k]);
  return order;
}

static void sort_and_merge_rows(Drawn *drawn) {
  size_t bytes = drawn->width * sizeof(double), kept = 0;
  qsort_r(drawn->values, drawn->count, bytes, compare_rows, drawn);
  for (size_t i = 0; i < drawn->count; i++) {
    double *row = drawn->values + i * drawn->width, *next = drawn->values + kept * drawn->width;
    if (kept && compare_rows(next - drawn->width, row, drawn) == 0) {
      (next - drawn->width)[DRAWN_WEIGHT] += row[DRAWN_WEIGHT];
    } else {
      memmove(next, row, bytes);
      kept++;
    }
  }
  drawn->count = kept;
}

Status sample_store(Run *run, Arena *arena, const Drawn *drawn, Rows *rows) {
  size_t m = drawn->count, p = drawn->width - DRAWN_CELLS;
  double *cells = arena_doubles(arena, (p + 1) * m);
  rows->data = dataset_of_cells(arena, cells, m, (int)p);
  int32_t *known = arena_alloc(arena, m, sizeof *known);
  if (arena->failed) return run_out_of_memory(run);
  for (size_t i = 0; i < m; i++) {
    const double *row = drawn->values + i * drawn->width;
    for (size_t j = 0; j < p; j++) cells[j * m + i] = row[DRAWN_CELLS + j];
    cells[p * m + i] = row[DRAWN_WEIGHT];
    known[i] = (int32_t)row[DRAWN_LABEL];
  }
  rows->data.columns -= rows->covariates.count;
  rows->covariates.values = rows->data.values + rows->data.columns;
  rows->weights = cells + p * m;
  rows->known = rows->known_classes ? known : NULL;
  Status status = rows_find_patterns(run, arena, rows);
  return status ? status : rows_keep_tiles(run, arena, rows);
}

static Status keep_rows(Run *run, Arena *arena, const Rows *from, Drawn *drawn, Rows *rows) {
  sort_and_merge_rows(drawn);
  *rows = (Rows){.other_columns = from->other_columns,
                 .covariates = from->covariates,
                 .levels = from->levels,
                 .known_classes = from->known_classes};
  return sample_store(run, arena, drawn, rows);
}

Status sample_draw(Run *run, Arena *arena, const Rows *rows, size_t size, Stream stream,
                   Sample *sample) {
  SCOPED Arena scratch = {0};
  bool is_all = dataset_total_rows(&rows->data) <= size;
  double *keys = arena_doubles(&scratch, rows->data.columns);
  int *order = arena_alloc(arena, rows->data.columns, sizeof *order);
  if (scratch.failed || arena->failed) return run_out_of_memory(run);
  Drawn drawn;
  Status status = coreset_draw(run, &scratch, rows, size, stream, &drawn);
  if (status) return status;

  for (int j = 0; j < rows->data.columns; j++) order[j] = j;
  sort_columns(&drawn, rows_numbers(rows), order, keys);
  *sample = (Sample){.column_order = order, .is_all = is_all};
  return keep_rows(run, arena, rows, &drawn, &sample->rows);
}

Status sample_draw_rows(Run *run, Arena *arena, const Rows *rows, size_t size, Stream stream,
                        Rows *drawn_rows) {
  SCOPED Arena scratch = {0};
  Drawn drawn;
  Status status = coreset_draw(run, &scratch, rows, size, stream, &drawn);
  return status ? status : keep_rows(run, arena, rows, &drawn, drawn_rows);
}
