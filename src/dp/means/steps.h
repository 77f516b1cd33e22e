// The steps that DP-means and its search are made of.
#pragma once

#include "dp/means/means.h"
#include "kernels/kernels.h"
#include <math.h>

typedef struct {
  double distances[TILE_ROWS];
  int32_t labels[TILE_ROWS];
} Nearest;

// The nearest of the centres from `first` on to each row of a tile.
void means_find_nearest(Tile tile, const Means *means, int first, Nearest *nearest);

static inline double means_weight(const Means *means, size_t row) {
  return means->weights ? means->weights[row] : 1;
}

// The row's distance as lambda meets it. A row counts once when it opens a cluster, or less.
static inline double means_reach(const Means *means, size_t row) {
  double weight = means_weight(means, row);
  return weight > 0 ? fmin(weight, 1) * means->distances[row] : 0;
}

// That of a cluster's rows that have a cell in the column.
static inline double means_cell_weight(const Means *means, int cluster, int column) {
  size_t at = means->has_gaps ? TOTAL_SUMS + means->data->columns + column : TOTAL_SIZE;
  return means_total(means, cluster)[at];
}

// Over the cells that both have. Those of the row lie `step` apart.
static inline double means_distance(const Means *means, const double *center, const double *cells,
                                    size_t step) {
  double distance = 0;
  for (int j = 0; j < means->data->columns; j++) {
    double gap = cells[j * step] - center[j];
    if (isnan(gap)) continue;
    distance += means->metric == METRIC_MANHATTAN ? fabs(gap) : gap * gap;
  }
  return means->metric == METRIC_EUCLIDEAN ? sqrt(distance) : distance;
}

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

// Adds an empty cluster with its centre at a row, whose missing cells it lacks too.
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

// ---- For rows with weights or gaps. Once they have started, they all have weights.

// Gives the rows weights, which are 0 for those without a cell.
Status means_weigh_rows(Run *run, Means *means);

// Lowers the distances, which for the Euclidean metric are squared.
void means_nearest_with_gaps(Tile tile, const Means *means, int first, Nearest *nearest);

// Adds row i of a tile, which is that row of the data, to a cluster's size and sums.
void means_total_irregular(const Means *means, Tile tile, int i, size_t row, double *total);

// Gives a centre those of the cells that it lacks.
void means_fill_center(Means *means, int cluster, const double *cells);

// Lets each row in turn meet the centres from `old_count` on, or open one. It adds up the cost, and
// returns STATUS_INVALID, with no message, at too many clusters.
Status means_open_irregular(Run *run, Means *means, MeansRules rules, int old_count);

// Marks as empty the clusters that have no cell in some column, unless all are so. Returns whether
// there were any.
bool means_empty_partial(Means *means);
