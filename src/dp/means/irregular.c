// DP-means on rows that have weights or missing cells. A distance is over the cells that the row
// has, and a centre's cell comes from the rows that have it.
#include "dp/means/steps.h"

#include "data/dataset.h"
#include <math.h>

static void add_gaps(int rows, Metric metric, const double *cells, double center,
                     double *restrict sums) {
  for (int i = 0; i < rows; i++) {
    double gap = cells[i] - center;
    double part = metric == METRIC_MANHATTAN ? fabs(gap) : gap * gap;
    sums[i] += part == part ? part : 0;
  }
}

void means_nearest_with_gaps(Tile tile, const Means *means, int first, Nearest *nearest) {
  for (int c = first; c < means->count; c++) {
    double sums[TILE_ROWS] = {0};
    for (int j = 0; j < tile.columns; j++)
      add_gaps(tile.rows, means->metric, tile_column(tile, j), means_center(means, c)[j], sums);
    for (int i = 0; i < tile.rows; i++) {
      nearest->labels[i] = sums[i] < nearest->distances[i] ? c : nearest->labels[i];
      nearest->distances[i] = sums[i] < nearest->distances[i] ? sums[i] : nearest->distances[i];
    }
  }
}

void means_total_irregular(const Means *means, Tile tile, int i, size_t row, double *total) {
  double weight = means_weight(means, row), *counts = total + TOTAL_SUMS + tile.columns;
  total[TOTAL_SIZE] += weight;
  for (int j = 0; j < tile.columns; j++) {
    double cell = tile_column(tile, j)[i];
    if (isnan(cell) || weight == 0) continue;
    total[TOTAL_SUMS + j] += weight * cell;
    if (means->has_gaps) counts[j] += weight;
  }
}

Status means_weigh_rows(Run *run, Means *means) {
  const Dataset *data = means->data;
  double *weights = arena_doubles(means->arena, data->rows);
  if (!weights) return run_out_of_memory(run);
  for (int j = 0; j < data->columns; j++)
    for (size_t i = 0; i < data->rows; i++)
      if (!isnan(data->values[j][i])) weights[i] = means_weight(means, i);
  means->weights = weights;
  return STATUS_OK;
}

void means_fill_center(Means *means, int cluster, const double *cells) {
  double *center = means_center(means, cluster);
  for (int j = 0; j < means->data->columns; j++)
    if (isnan(center[j])) center[j] = cells[j];
}

// Whether the centre has every cell that the row has.
static bool covers(int columns, const double *center, const double *cells) {
  for (int j = 0; j < columns; j++)
    if (isnan(center[j]) && !isnan(cells[j])) return false;
  return true;
}

// Moves the row to the nearest of the centres from `first` on, if that is nearer than its own.
static void offer(Means *means, size_t row, const double *cells, int first, bool must_cover) {
  for (int c = first; c < means->count; c++) {
    const double *center = means_center(means, c);
    double distance = means_distance(means, center, cells, 1);
    if (!(distance < means->distances[row])) continue;
    if (must_cover && !covers(means->data->columns, center, cells)) continue;
    means->distances[row] = distance;
    means->labels[row] = c;
  }
}

// A new centre lacks the cells that its row lacks, until a row that would otherwise open a cluster
// joins it and gives them. A guess at them would leave the group's other rows far from it.
// docs/dirichlet-methods.md: DP-means.
Status means_open_irregular(Run *run, Means *means, MeansRules rules, int old_count) {
  SCOPED Arena arena = {0};
  double *cells = arena_doubles(&arena, means->data->columns);
  if (!cells) return run_out_of_memory(run);
  for (size_t row = 0; row < means->data->rows; row++) {
    if (row % TILE_ROWS == 0 && run_poll(run)) return STATUS_CANCELLED;
    dataset_read_row(means->data, row, cells);
    offer(means, row, cells, old_count, true);
    if (means_reach(means, row) > rules.lambda) offer(means, row, cells, old_count, false);
    if (means_reach(means, row) > rules.lambda) {
      if (means->count > rules.max_groups) return STATUS_INVALID;
      if (means_open(run, means, row)) return STATUS_NO_MEMORY;
      means->labels[row] = means->count - 1;
      means->distances[row] = 0;
    }
    means_fill_center(means, means->labels[row], cells);
    means->cost += means_weight(means, row) * means->distances[row];
  }
  return STATUS_OK;
}

static bool lacks_column(const Means *means, int cluster) {
  for (int j = 0; j < means->data->columns; j++)
    if (means_cell_weight(means, cluster, j) == 0) return true;
  return false;
}

// docs/dirichlet-methods.md: DP-means.
bool means_empty_partial(Means *means) {
  int partial = 0;
  for (int c = 0; c < means->count; c++) partial += lacks_column(means, c);
  if (partial == 0 || partial == means->count) return false;
  for (int c = 0; c < means->count; c++)
    if (lacks_column(means, c)) means_total(means, c)[TOTAL_SIZE] = 0;
  return true;
}
