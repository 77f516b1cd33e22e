#include "mixture/search/kmeans.h"

#include "kernels/kernels.h"
#include <math.h>
#include <string.h>

KMeans kmeans_new(Arena *arena, const View *view, int groups) {
  size_t rows = tile_padded(view->rows);
  return (KMeans){.view = view,
                  .groups = groups,
                  .centers = arena_doubles(arena, (size_t)groups * view->columns),
                  .masses = arena_doubles(arena, groups),
                  .distances = arena_doubles(arena, rows),
                  .trial = arena_doubles(arena, rows),
                  .chances = arena_doubles(arena, rows),
                  .labels = arena_alloc(arena, rows, sizeof(int32_t)),
                  .previous = arena_alloc(arena, rows, sizeof(int32_t))};
}

void kmeans_average(KMeans *k) {
  size_t p = k->view->columns;
  memset(k->centers, 0, k->groups * p * sizeof(double));
  memset(k->masses, 0, k->groups * sizeof(double));
  for (int i = 0; i < k->view->rows; i++) {
    if (k->labels[i] < 0) continue;
    double weight = k->view->weights[i], *center = k->centers + k->labels[i] * p;
    k->masses[k->labels[i]] += weight;
    for (size_t j = 0; j < p; j++) center[j] += weight * view_point(k->view, i)[j];
  }
  for (int g = 0; g < k->groups; g++) {
    if (!(k->masses[g] > 0)) continue;
    for (size_t j = 0; j < p; j++) k->centers[g * p + j] /= k->masses[g];
  }
}

static void find_nearest(KMeans *k, int end) {
  for (int i = 0; i < tile_padded(k->view->rows); i++) k->distances[i] = INFINITY;
  view_nearest(k->view, k->centers, 0, end, k->distances, k->labels);
}

// The cost with this row as the group's centre; `distances` arrives as that of the earlier centres.
static double place_center(KMeans *k, int group, int row, double *distances) {
  const View *view = k->view;
  memcpy(k->centers + (size_t)group * view->columns, view_point(view, row),
         view->columns * sizeof(double));
  view_nearest(view, k->centers, group, group + 1, distances, k->labels);
  return kernels()->dot(view->rows, view->weights, distances);
}

// A row's chance to be the next centre goes by its distance from the earlier ones. Returns the sum.
static double set_chances(KMeans *k, int group) {
  double total = 0;
  for (int i = 0; i < k->view->rows; i++) {
    k->chances[i] = k->view->weights[i] * (group > 0 ? k->distances[i] : 1);
    total += k->chances[i];
  }
  return total;
}

static int choose_center(KMeans *k, int group, int trials, Stream *stream) {
  int rows = k->view->rows, best = 0;
  double total = set_chances(k, group), least = INFINITY;
  for (int trial = 0; trial < trials; trial++) {
    int row = (int)stream_choose(stream, k->chances, rows, total);
    memcpy(k->trial, k->distances, tile_padded(rows) * sizeof(double));
    double cost = place_center(k, group, row, k->trial);
    if (!(cost < least)) continue;
    least = cost;
    best = row;
  }
  return best;
}

void kmeans_seed(KMeans *k, int first, int trials, Stream *stream) {
  find_nearest(k, first);
  for (int g = first; g < k->groups; g++) {
    int row = choose_center(k, g, g > 0 ? trials : 1, stream);
    place_center(k, g, row, k->distances);
  }
}

static void keep_known(KMeans *k, const int32_t *known) {
  for (int i = 0; i < k->view->rows; i++)
    if (known[i] >= 0) k->labels[i] = known[i];
}

double kmeans_settle(KMeans *k, const int32_t *known, int steps) {
  size_t bytes = k->view->rows * sizeof(int32_t);
  for (int step = 0;; step++) {
    find_nearest(k, k->groups);
    if (known) keep_known(k, known);
    if (step == steps || (step > 0 && memcmp(k->labels, k->previous, bytes) == 0)) break;
    memcpy(k->previous, k->labels, bytes);
    kmeans_average(k);
  }
  return kernels()->dot(k->view->rows, k->view->weights, k->distances);
}
