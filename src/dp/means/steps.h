// The steps that DP-means and its search are made of.
#pragma once

#include "dp/means/means.h"
#include "kernels/kernels.h"

typedef struct {
  double distances[TILE_ROWS];
  int32_t labels[TILE_ROWS];
} Nearest;

// The nearest of the centres first .. end - 1 to each row of a tile.
void means_find_nearest(Tile tile, Metric metric, const double *centers, int first, int end,
                        Nearest *nearest);

// Adds a row of a tile to a cluster's totals, or with a sign of -1 removes it.
static inline void means_total_row(Tile tile, int row, double sign, double *total) {
  total[TOTAL_MOVES]++;
  total[TOTAL_SIZE] += sign;
  for (int j = 0; j < tile.columns; j++) total[TOTAL_SUMS + j] += sign * tile_column(tile, j)[row];
}

// What one call of means_assign leaves for its caller and for the next.
typedef struct {
  float *copy; // of the rows, tile after tile; or NULL
  bool is_copied;
  bool has_far_rows; // some are farther than lambda from every centre
  double moves;
} Assigner;

// Test arena->failed afterwards.
Assigner means_assigner(Arena *arena, const Means *means, bool needs_cost);

// Moves each row to its nearest centre, and keeps the totals. Unless the cost is needed it may be
// left INFINITY, and then the distances are up to date only if there are far rows.
Status means_assign(Run *run, Means *means, double lambda, Assigner *assigner);

// Makes room for `count` clusters.
Status means_reserve(Run *run, Means *means, int count);

// Adds an empty cluster with its centre at a row.
Status means_open(Run *run, Means *means, size_t row);

// Makes `count` clusters from the labels alone.
Status means_rebuild(Run *run, Means *means, int count);

// Drops the empty clusters, and places the centres of those whose rows have changed. The rows of an
// empty cluster c go to merged_into[c], which is c for the others. It may be NULL.
Status means_recenter(Run *run, Means *means, const int32_t *merged_into);

// Measures `distances` and `cost` with the labels as they are.
Status means_measure(Run *run, Means *means);

// Move the centres of the clusters that have changed to their medians.
Status means_place_medians(Run *run, Means *means);
Status means_place_geometric_medians(Run *run, Means *means);
