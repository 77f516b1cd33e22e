#include "classify/subclasses.h"

#include "mixture/search/kmeans.h"
#include <math.h>

// A mean of fewer rows than this is mostly noise.
enum { FEWEST_ROWS = 8, SEED_TRIALS = 5, LLOYD_STEPS = 20 };

// A missing cell stands at the mean of its class, lest gaps make a component.
static void fill_column(const Rows *rows, const size_t *members, int count, int j, double *points) {
  double sum = 0, present = 0;
  for (int i = 0; i < count; i++) {
    double cell = dataset_cell(&rows->data, members[i], j);
    points[(size_t)i * rows->data.columns + j] = cell;
    sum += isnan(cell) ? 0 : cell;
    present += !isnan(cell);
  }
  for (int i = 0; i < count; i++) {
    double *cell = &points[(size_t)i * rows->data.columns + j];
    if (isnan(*cell)) *cell = sum / fmax(present, 1);
  }
}

static bool part_class(const Rows *rows, const size_t *members, int count, int parts,
                       Stream *stream, Subclasses *found) {
  SCOPED Arena arena = {0};
  double *weights = arena_doubles(&arena, tile_padded(count));
  View view = view_new(&arena, count, rows->data.columns, weights);
  KMeans kmeans = kmeans_new(&arena, &view, parts);
  if (arena.failed) return false;
  for (int i = 0; i < count; i++) weights[i] = rows->weights[members[i]];
  for (int j = 0; j < view.columns; j++) fill_column(rows, members, count, j, view.points);
  view_fill_tiles(&view);
  kmeans_seed(&kmeans, 0, SEED_TRIALS, stream);
  kmeans_settle(&kmeans, NULL, LLOYD_STEPS);
  for (int i = 0; i < count; i++)
    if (kmeans.labels[i] > 0) found->labels[members[i]] = found->count + kmeans.labels[i] - 1;
  for (int k = 1; k < parts; k++) found->class_of[found->count++] = rows->known[members[0]];
  return true;
}

Status subclasses_find(Run *run, const Rows *rows, int parts, Stream stream, Subclasses *found) {
  SCOPED Arena arena = {0};
  size_t *members = arena_alloc(&arena, rows->data.rows, sizeof *members);
  if (arena.failed) return run_out_of_memory(run);
  found->count = rows->known_classes;
  for (size_t i = 0; i < rows->data.rows; i++)
    found->labels[i] = rows->weights[i] > 0 ? rows->known[i] : -1;
  for (int g = 0; g < rows->known_classes; g++) {
    found->class_of[g] = g;
    int count = 0;
    for (size_t i = 0; i < rows->data.rows; i++)
      if (found->labels[i] == g) members[count++] = i;
    int own_parts = count / FEWEST_ROWS < parts ? count / FEWEST_ROWS : parts;
    if (own_parts > 1 && !part_class(rows, members, count, own_parts, &stream, found))
      return run_out_of_memory(run);
  }
  return run_poll(run);
}
