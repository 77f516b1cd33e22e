#include "mixture/search/ward.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
  size_t leaves;
  double *costs; // of merging each pair; infinite on the diagonal and for merged clusters
  double masses[WARD_ROWS];
} Agglomeration;

static int row_of(const View *view, int leaves, int leaf) {
  return (int)((size_t)leaf * view->rows / leaves);
}

static void price_pairs(const View *view, Agglomeration *c) {
  int leaves = (int)c->leaves;
  for (int a = 0; a < leaves; a++) {
    const double *x = view_point(view, row_of(view, leaves, a));
    c->masses[a] = view->weights[row_of(view, leaves, a)];
    c->costs[a * c->leaves + a] = INFINITY;
    for (int b = 0; b < a; b++) {
      const double *y = view_point(view, row_of(view, leaves, b));
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int j = 0; j < view->columns; j++) sum += (x[j] - y[j]) * (x[j] - y[j]);
      double cost = sum * c->masses[a] * c->masses[b] / (c->masses[a] + c->masses[b]);
      c->costs[a * c->leaves + b] = cost;
      c->costs[b * c->leaves + a] = cost;
    }
  }
}

// The Lance-Williams update.
static Merge merge(Agglomeration *c, int from, int into) {
  double *gone = c->costs + from * c->leaves, *kept = c->costs + into * c->leaves;
  double cost = gone[into], a = c->masses[from], b = c->masses[into];
  for (size_t k = 0; k < c->leaves; k++) {
    double other = c->masses[k];
    kept[k] = ((a + other) * gone[k] + (b + other) * kept[k] - other * cost) / (a + b + other);
  }
  for (size_t k = 0; k < c->leaves; k++) {
    c->costs[k * c->leaves + into] = kept[k];
    c->costs[k * c->leaves + from] = INFINITY;
  }
  c->masses[into] += a;
  return (Merge){.from = from, .into = into, .cost = cost};
}

static int compare_merges(const void *left, const void *right) {
  const Merge *a = left, *b = right;
  if (a->cost == b->cost) return a->from - b->from;
  return (a->cost > b->cost) - (a->cost < b->cost);
}

// A tie goes to `favoured`, so that a chain cannot run in a circle.
static int find_nearest(const Agglomeration *c, int cluster, int favoured) {
  const double *costs = c->costs + cluster * c->leaves;
  double least = costs[favoured];
#pragma omp simd reduction(min : least) simdlen(8)
  for (size_t k = 0; k < c->leaves; k++) least = costs[k] < least ? costs[k] : least;
  if (!(least < costs[favoured])) return favoured;
  int nearest = 0;
  while (costs[nearest] != least) nearest++;
  return nearest;
}

// A merged cluster takes the lower number, so cluster 0 can always begin a chain.
static void merge_all(Agglomeration *c, Merge *merges) {
  int chain[WARD_ROWS + 1] = {0}, length = 0;
  size_t done = 0;
  while (done + 1 < c->leaves) {
    if (length == 0) chain[length++] = 0;
    int tip = chain[length - 1];
    int before = length > 1 ? chain[length - 2] : tip;
    int nearest = find_nearest(c, tip, before);
    if (nearest != before && length < WARD_ROWS) {
      chain[length++] = nearest;
    } else {
      merges[done++] = tip > before ? merge(c, tip, before) : merge(c, before, tip);
      length = length > 2 ? length - 2 : 0;
    }
  }
}

Status ward_grow(Run *run, const View *view, Tree *tree) {
  SCOPED Arena arena = {0};
  int leaves = view->rows < WARD_ROWS ? view->rows : WARD_ROWS;
  Agglomeration c = {.leaves = leaves, .costs = arena_doubles(&arena, (size_t)leaves * leaves)};
  if (arena.failed) return run_out_of_memory(run);
  price_pairs(view, &c);
  tree->leaves = leaves;
  merge_all(&c, tree->merges);
  qsort(tree->merges, leaves - 1, sizeof(Merge), compare_merges);
  return STATUS_OK;
}

void ward_cut(const Tree *tree, const View *view, int groups, int32_t *labels) {
  int parent[WARD_ROWS], count = 0;
  for (int i = 0; i < view->rows; i++) labels[i] = -1;
  for (int leaf = 0; leaf < tree->leaves; leaf++) parent[leaf] = leaf;
  for (int k = 0; k < tree->leaves - groups; k++)
    parent[tree->merges[k].from] = tree->merges[k].into;
  for (int leaf = 0; leaf < tree->leaves; leaf++) {
    int row = row_of(view, tree->leaves, leaf);
    if (parent[leaf] == leaf)
      labels[row] = count++;
    else
      labels[row] = labels[row_of(view, tree->leaves, parent[leaf])];
  }
}
