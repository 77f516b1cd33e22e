#include "mixture/density/elliptical/distances.h"

#include "mixture/density/elliptical/missing.h"
#include <math.h>

void *elliptical_new_cache(Arena *arena, const Term *term, const Rows *rows) {
  Factored *factored = arena_alloc(arena, 1, sizeof *factored);
  if (!factored) return NULL;
  factored->precisions =
      precisions_new(arena, term, rows_have_missing(rows) || term->is_transformed);
  factored->most_missing = rows->patterns.most_missing;
  if (!rows_have_missing(rows)) return factored;
  factored->normalizers =
      arena_doubles(arena, (size_t)term->components * (factored->most_missing + 1));
  if (!term->is_dense)
    factored->log_noise = arena_doubles(arena, (size_t)term->components * term->columns);
  return factored;
}

void *elliptical_new_scratch(Arena *arena, const Term *term, const Batch *batch) {
  Residuals *scratch = arena_alloc(arena, 1, sizeof *scratch);
  if (!scratch) return NULL;
  scratch->distances = arena_doubles(arena, tile_offset(term->components));
  scratch->scores = arena_doubles(arena, tile_offset(term->components * term->rank));
  if (term->is_dense) {
    scratch->transposed = arena_doubles(arena, (size_t)tile_padded(term->columns) * TILE_ROWS);
    scratch->packed = arena_doubles(arena, (size_t)tile_padded(term->columns) * 2 * PACKED_ROWS);
  }
  if (rows_have_missing(batch->rows)) missing_init(scratch, arena, term, batch);
  return scratch;
}

size_t elliptical_count_statistics(const Term *term, const Rows *rows) {
  (void)rows;
  return term->size;
}

bool elliptical_prepare(TermPoint *point, LogNormalizer log_normalizer, double *log_constants) {
  const Factored *factored = point->cache;
  Ellipsoids all = ellipsoids_in(&point->term, point->parameters, point->weights);
  for (int g = 0; g < all.groups; g++) {
    double log_det = precision_factor(&factored->precisions[g], &all, g);
    if (!isfinite(log_det)) return false;
    double whole = log_normalizer(point, g, all.columns);
    log_constants[g] = log_constants[g] - log_det / 2 + whole;
    if (factored->blur)
      log_constants[g] -=
          kernels()->dot(all.columns, factored->precisions[g].diagonal, factored->blur) / 2;
    if (factored->log_noise)
      kernels()->logarithms(all.columns, factored->precisions[g].noise,
                            factored_log_noise(point, g));
    if (!factored->normalizers) continue;
    double *normalizers = factored_normalizers(factored, g);
    for (int missing = 0; missing <= factored->most_missing; missing++)
      normalizers[missing] = log_normalizer(point, g, all.columns - missing) - whole;
  }
  return true;
}

const double *elliptical_transposed(const Batch *batch, Residuals *scratch) {
  if (!scratch->is_transposed) kernels()->transpose(batch->numbers, scratch->transposed);
  scratch->is_transposed = true;
  return scratch->transposed;
}

static void open_batch(const Batch *batch, Residuals *scratch) {
  scratch->is_transposed = false;
  if (batch_has_gaps(batch)) missing_open(batch, scratch);
}

// docs/methods.md: Gaussian and t components.
const double *elliptical_measure(const TermPoint *point, const Batch *batch, Residuals *scratch,
                                 int group) {
  const Term *term = &point->term;
  const Precision *own = precision_of(point, group);
  double *distances = scratch->distances + tile_offset(group);
  if (group == 0) open_batch(batch, scratch);
  Tile tile = batch_has_gaps(batch) ? missing_fill(point, batch, scratch, group) : batch->numbers;
  if (term->is_dense) {
    kernels()->dense_distances(tile, own->whitener, own->shift, distances);
    return distances;
  }
  kernels()->low_rank_distances(tile, own->mean, own->inverse_noise, term->rank, own->projector,
                                distances, scores_of(scratch, term, group));
  if (batch_has_gaps(batch)) missing_complete_low_rank(point, batch, scratch, group);
  return distances;
}

void elliptical_add_offsets(const Batch *batch, const Residuals *scratch, double *logs) {
  if (batch_has_gaps(batch))
    kernels()->add_column(batch->tile.rows, scratch->conditionals.logs, logs);
}

// Going row by row skips the rows without weight, but wastes lanes on few columns. It pays while
// the share of rows with weight is below the columns beyond the first number, over the second.
enum { NARROW_COLUMNS = 3, WIDE_COLUMNS = 30 };

static bool is_quicker_by_rows(Tile tile, const double *weights) {
  if (tile.columns <= 2 * NARROW_COLUMNS) return false;
  int kept = kernels()->count_positive(tile.rows, weights);
  return kept * WIDE_COLUMNS <= tile.rows * (tile.columns - NARROW_COLUMNS);
}

void elliptical_add_scatter(const TermPoint *point, const Batch *batch, Residuals *scratch,
                            int group, const double *weights, double *sums) {
  const Term *term = &point->term;
  const double *mean = precision_of(point, group)->mean;
  Ellipsoids all = ellipsoids_in(term, sums, NULL);
  double *first = ellipsoid_mean(&all, group), *second = ellipsoid_covariance(&all, group);
  if (batch_has_gaps(batch)) missing_add_covariance(point, batch, scratch, group, second);
  if (term->is_dense && is_quicker_by_rows(batch->numbers, weights)) {
    elliptical_transposed(batch, scratch);
    kernels()->row_scatter(batch->numbers, missing_completed_rows(batch, scratch, group), mean,
                           weights, first, second, scratch->packed);
    return;
  }
  Tile tile = missing_completed_tile(point, batch, scratch, group);
  if (term->is_dense)
    kernels()->dense_scatter(tile, mean, weights, first, second);
  else
    kernels()->low_rank_scatter(tile, mean, weights, term->rank, scores_of(scratch, term, group),
                                first, second, second + term->columns);
}
