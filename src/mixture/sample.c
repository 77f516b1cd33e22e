#include "mixture/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A drawn row is its weight, its known label and its cells.
enum { WEIGHT, LABEL, CELLS };

typedef struct {
  double *values;
  size_t count, width;
} Drawn;

static void draw_row(const Rows *rows, size_t row, Drawn *drawn) {
  const Dataset *data = &rows->data;
  double *own = drawn->values + drawn->count * drawn->width;
  bool has_cell = false;
  own[WEIGHT] = rows->weights ? rows->weights[row] : 1;
  own[LABEL] = rows->known ? rows->known[row] : -1;
  for (int j = 0; j < data->columns; j++) {
    own[CELLS + j] = (data->values[j][row] - data->center[j]) * (1 / data->scale[j]);
    has_cell |= !isnan(own[CELLS + j]);
  }
  drawn->count += has_cell && own[WEIGHT] > 0;
}

// One row from each of `size` equal ranges; then known rows for classes that have fewer than
// `quota`.
static void draw_rows(const Rows *rows, size_t size, Stream *stream, size_t *class_sizes,
                      size_t quota, Drawn *drawn) {
  const Dataset *data = &rows->data;
  size_t n = dataset_total_rows(data), before = data->share.first;
  for (size_t k = 0; k < size; k++) {
    size_t first = k * n / size, end = (k + 1) * n / size;
    size_t chosen = first + stream_below(stream, end - first);
    if (!rows->known) first = chosen, end = chosen + 1;
    for (size_t row = first > before ? first : before; row < end && dataset_holds(data, row);
         row++) {
      int32_t known = rows->known ? rows->known[row - before] : -1;
      if ((known >= 0 && class_sizes[known]++ < quota) || row == chosen)
        draw_row(rows, row - before, drawn);
    }
  }
}

// Each rank goes on from the draw of the one before it, and all end with the whole draw.
static void draw_in_turn(const Rows *rows, size_t size, Stream *stream, size_t *class_sizes,
                         size_t quota, Drawn *drawn) {
  Share share = rows->data.share;
  size_t row_bytes = drawn->width * sizeof(double),
         class_bytes = rows->known_classes * sizeof(size_t);
  share_await(share, class_sizes, class_bytes);
  share_await(share, &drawn->count, sizeof drawn->count);
  share_await(share, drawn->values, drawn->count * row_bytes);
  draw_rows(rows, size, stream, class_sizes, quota, drawn);
  share_pass(share, class_sizes, class_bytes);
  share_pass(share, &drawn->count, sizeof drawn->count);
  share_pass(share, drawn->values, drawn->count * row_bytes);
  share_conclude(share, &drawn->count, sizeof drawn->count);
  share_conclude(share, drawn->values, drawn->count * row_bytes);
}

static int compare_numbers(double a, double b) {
  if (isnan(a) || isnan(b)) return (isnan(a) != 0) - (isnan(b) != 0);
  return (a > b) - (a < b);
}

static int compare_columns(const void *a, const void *b, void *keys) {
  int i = *(const int *)a, j = *(const int *)b;
  int order = compare_numbers(((double *)keys)[i], ((double *)keys)[j]);
  return order ? order : i - j;
}

// A mix of skewness and kurtosis, which few columns share.
static double column_key(const Drawn *drawn, int column) {
  double sums[5] = {0};
  for (size_t i = 0; i < drawn->count; i++) {
    const double *row = drawn->values + i * drawn->width;
    double power = row[WEIGHT], cell = row[CELLS + column];
    for (int k = 0; k < 5 && !isnan(cell); k++, power *= cell) sums[k] += power;
  }
  double variance = sums[2] / sums[0];
  return (sums[3] / pow(variance, 1.5) + sums[4] / (M_PI * variance * variance)) / sums[0];
}

static void sort_columns(Drawn *drawn, int *order, double *keys) {
  int p = (int)drawn->width - CELLS;
  for (int j = 0; j < p; j++) keys[order[j] = j] = column_key(drawn, j);
  qsort_r(order, p, sizeof *order, compare_columns, keys);
  for (size_t i = 0; i < drawn->count; i++) {
    double *cells = drawn->values + i * drawn->width + CELLS;
    for (int j = 0; j < p; j++) keys[j] = cells[order[j]];
    memcpy(cells, keys, p * sizeof *keys);
  }
}

static int compare_rows(const void *a, const void *b, void *drawn) {
  int order = 0;
  for (size_t k = LABEL; k < ((Drawn *)drawn)->width && !order; k++)
    order = compare_numbers(((const double *)a)[k], ((const double *)b)[k]);
  return order;
}

static void sort_and_merge_rows(Drawn *drawn) {
  size_t bytes = drawn->width * sizeof(double), kept = 0;
  qsort_r(drawn->values, drawn->count, bytes, compare_rows, drawn);
  for (size_t i = 0; i < drawn->count; i++) {
    double *row = drawn->values + i * drawn->width, *next = drawn->values + kept * drawn->width;
    if (kept && compare_rows(next - drawn->width, row, drawn) == 0) {
      (next - drawn->width)[WEIGHT] += row[WEIGHT];
    } else {
      memmove(next, row, bytes);
      kept++;
    }
  }
  drawn->count = kept;
}

static Status store_by_columns(Run *run, Arena *arena, const Drawn *drawn, Rows *rows) {
  size_t m = drawn->count, p = drawn->width - CELLS;
  double *cells = arena_doubles(arena, (p + 1) * m), *constants = arena_doubles(arena, 2 * p);
  const double **columns = arena_alloc(arena, p, sizeof *columns);
  int32_t *known = arena_alloc(arena, m, sizeof *known);
  if (arena->failed) return run_out_of_memory(run);
  for (size_t i = 0; i < m; i++) {
    const double *row = drawn->values + i * drawn->width;
    for (size_t j = 0; j < p; j++) cells[j * m + i] = row[CELLS + j];
    cells[p * m + i] = row[WEIGHT];
    known[i] = (int32_t)row[LABEL];
  }
  for (size_t j = 0; j < p; j++) {
    columns[j] = cells + j * m;
    constants[p + j] = 1;
  }
  rows->data = (Dataset){
      .rows = m, .columns = (int)p, .values = columns, .center = constants, .scale = constants + p};
  rows->weights = cells + p * m;
  rows->known = rows->known_classes ? known : NULL;
  Status status = rows_find_patterns(run, arena, rows);
  return status ? status : rows_keep_tiles(run, arena, rows);
}

Status sample_draw(Run *run, Arena *arena, const Rows *rows, size_t size, Stream stream,
                   Sample *sample) {
  SCOPED Arena scratch = {0};
  size_t p = rows->data.columns, classes = rows->known_classes;
  bool is_all = dataset_total_rows(&rows->data) <= size;
  size_t quota = is_all || !classes ? 0 : size / 4 / classes + 1;
  if (is_all) size = dataset_total_rows(&rows->data);
  Drawn drawn = {arena_doubles(&scratch, (size + classes * quota) * (CELLS + p)), 0, CELLS + p};
  size_t *class_sizes = arena_alloc(&scratch, classes, sizeof *class_sizes);
  double *keys = arena_doubles(&scratch, p);
  int *order = arena_alloc(arena, p, sizeof *order);
  if (scratch.failed || arena->failed) return run_out_of_memory(run);

  draw_in_turn(rows, size, &stream, class_sizes, quota, &drawn);
  sort_columns(&drawn, order, keys);
  sort_and_merge_rows(&drawn);
  *sample = (Sample){{.known_classes = rows->known_classes}, order, is_all};
  return store_by_columns(run, arena, &drawn, &sample->rows);
}
