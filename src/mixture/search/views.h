// The sample as points, in several metrics. Clusters that hide in one stand out in another.
#pragma once

#include "data/problem.h"
#include "numeric/stream.h"

typedef enum {
  VIEW_SCALED,   // z-scores
  VIEW_WHITENED, // leading principal components, each with variance 1
  VIEW_BETWEEN,  // the same, each with the square root of its variance (Scrucca and Raftery 2015)
  VIEW_COUNT,
} ViewKind;

typedef struct {
  int rows, columns;
  double *points; // by rows
  double *tiles;  // the same, as one tile after another
  const double *weights;
} View;

// Room for points, which the caller writes and then copies to the tiles. Test arena->failed.
View view_new(Arena *arena, int rows, int columns, const double *weights);
void view_fill_tiles(const View *view);

// A missing cell stands at its column's mean. O(rows x columns x components).
Status views_build(Run *run, Arena *arena, const Problem *sample, Stream stream,
                   View views[VIEW_COUNT]);

// For centres first .. end - 1, as the kernel nearest_squared. The outputs have room for padding.
void view_nearest(const View *view, const double *centers, int first, int end, double *distances,
                  int32_t *labels);

static inline const double *view_point(const View *view, int row) {
  return view->points + (size_t)row * view->columns;
}
