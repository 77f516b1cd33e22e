#include "mixture/density/elliptical/missing.h"

#include <string.h>

void missing_init(Residuals *scratch, Arena *arena, const Term *term, const Batch *batch) {
  int most = batch->rows->patterns.most_missing, order = (int)gaps_order(term, most);
  scratch->conditionals = (Conditionals){
      .means = arena_doubles(arena, term->components * tile_offset(most)),
      .covariances = arena_doubles(arena, term->components * batch->slots),
      .logs = arena_doubles(arena, TILE_STRIDE),
      .work = arena_doubles(arena, conditionals_work_size(order, term->columns, term->rank)),
  };
  scratch->completed = arena_doubles(arena, tile_offset(term->columns));
}

static Conditionals conditionals_of(const Batch *batch, const Residuals *scratch, int group) {
  Conditionals own = scratch->conditionals;
  own.means += group * tile_offset(batch->rows->patterns.most_missing);
  own.covariances += group * batch->slots;
  return own;
}

static Component component_of(const TermPoint *point, int group) {
  const Precision *own = precision_of(point, group);
  return (Component){.columns = point->term.columns,
                     .rank = point->term.rank,
                     .mean = own->mean,
                     .noise = own->noise,
                     .log_noise = own->noise ? factored_log_noise(point, group) : NULL,
                     .matrix = point->term.is_dense ? own->whole : own->projector};
}

static Tile completed_tile(const Batch *batch, const Residuals *scratch) {
  Tile tile = batch->numbers;
  tile.values = scratch->completed;
  return tile;
}

void missing_open(const Batch *batch, Residuals *scratch) {
  Tile tile = batch->numbers;
  memcpy(scratch->completed, tile.values,
         (tile_offset(tile.columns - 1) + tile.rows) * sizeof(double));
}

// docs/methods.md: Missing cells.
Tile missing_fill(const TermPoint *point, const Batch *batch, Residuals *scratch, int group) {
  Component own = component_of(point, group);
  Conditionals to = conditionals_of(batch, scratch, group);
  const double *normalizers = factored_normalizers(point->cache, group);
  for (int i = 0; i < batch->tile.rows; i++) to.logs[i] = normalizers[batch->gaps.counts[i]];
  if (point->term.is_dense) {
    kernels()->condition_dense(&batch->gaps, &own, elliptical_transposed(batch, scratch), &to);
    return missing_completed_tile(point, batch, scratch, group);
  }
  own.rank = 0;
  kernels()->fill_low_rank(&batch->gaps, &own, batch->numbers, NULL, scratch->completed);
  return completed_tile(batch, scratch);
}

// docs/methods.md: Missing cells.
void missing_complete_low_rank(const TermPoint *point, const Batch *batch, Residuals *scratch,
                               int group) {
  Component own = component_of(point, group);
  Conditionals to = conditionals_of(batch, scratch, group);
  kernels()->condition_low_rank(&batch->gaps, &own, batch->numbers,
                                scores_of(scratch, &point->term, group),
                                scratch->distances + tile_offset(group), &to);
}

// For rows first .. end - 1.
static inline void place_means(const Batch *batch, const double *means, int first, int end,
                               size_t row_step, size_t column_step, double *cells) {
  for (int gap = 0; gap < batch->gaps.depth && batch->gap_starts[gap] < end; gap++)
    for (int i = first > batch->gap_starts[gap] ? first : batch->gap_starts[gap]; i < end; i++)
      cells[i * row_step + batch_gap_column(batch, i, gap) * column_step] =
          means[tile_offset(gap) + i];
}

static void place_shared_means(const Batch *batch, const double *means, const Band *band,
                               Tile tile) {
  for (int gap = 0; gap < band->depth; gap++)
    memcpy(tile_column(tile, batch_gap_column(batch, band->first, gap)) + band->first,
           means + tile_offset(gap) + band->first, (band->end - band->first) * sizeof *means);
}

static void place_in_tile(const Batch *batch, const double *means, Tile tile) {
  int placed = 0;
  for (const Band *band = batch->gaps.bands; band < batch->gaps.bands + batch->gaps.band_count;
       band++) {
    if (band->end - band->first == BAND_ROWS) continue;
    place_means(batch, means, placed, band->first, 1, TILE_STRIDE, tile.values);
    place_shared_means(batch, means, band, tile);
    placed = band->end;
  }
  place_means(batch, means, placed, batch->count, 1, TILE_STRIDE, tile.values);
}

Tile missing_completed_tile(const TermPoint *point, const Batch *batch, const Residuals *scratch,
                            int group) {
  if (!batch_has_gaps(batch)) return batch->numbers;
  Tile tile = completed_tile(batch, scratch);
  Component own = component_of(point, group);
  if (point->term.is_dense)
    place_in_tile(batch, conditionals_of(batch, scratch, group).means, tile);
  else
    kernels()->fill_low_rank(&batch->gaps, &own, batch->numbers,
                             scores_of(scratch, &point->term, group), tile.values);
  return tile;
}

const double *missing_completed_rows(const Batch *batch, const Residuals *scratch, int group) {
  if (batch_has_gaps(batch))
    place_means(batch, conditionals_of(batch, scratch, group).means, 0, batch->count,
                tile_padded(batch->numbers.columns), 1, scratch->transposed);
  return scratch->transposed;
}

// docs/methods.md: Missing cells.
void missing_add_covariance(const TermPoint *point, const Batch *batch, Residuals *scratch,
                            int group, double *moments) {
  Component own = component_of(point, group);
  Conditionals from = conditionals_of(batch, scratch, group);
  const double *weights = batch->posterior + tile_offset(group);
  if (point->term.is_dense)
    kernels()->add_dense_gaps(&batch->gaps, &own, weights, &from, moments);
  else
    kernels()->add_low_rank_gaps(&batch->gaps, &own, batch->numbers, weights, &from, moments);
}

double missing_mean(const TermPoint *point, const Batch *batch, const Residuals *scratch, int group,
                    int row, int gap) {
  if (point->term.is_dense)
    return conditionals_of(batch, scratch, group).means[tile_offset(gap) + row];
  Component own = component_of(point, group);
  const double *scores = scores_of(scratch, &point->term, group) + row;
  int column = batch_gap_column(batch, row, gap);
  double shift = 0;
  for (int k = 0; k < own.rank; k++)
    shift += own.matrix[(size_t)k * own.columns + column] * scores[tile_offset(k)];
  return own.mean[column] + own.noise[column] * shift;
}

void missing_covariance(const Batch *batch, const Residuals *scratch, int group, int row,
                        double *covariance) {
  const Band *band = batch->gaps.bands;
  while (band->end <= row) band++;
  const double *entries =
      conditionals_of(batch, scratch, group).covariances + band->slot + row % BAND_ROWS;
  int order = (int)gaps_order(&batch->covariance, batch->gaps.counts[row]);
  for (int a = 0; a < order; a++)
    for (int b = 0; b < order; b++) *covariance++ = entries[triangle_entry(a, b) * BAND_ROWS];
}
