#include "mixture/density/elliptical/distances.h"

#include "mixture/density/elliptical/missing.h"
#include <math.h>

// Well-separated components each own few of a tile's rows. From this many columns on it pays to
// collect those rows in a tile of the component's own, and take the scatter when that is full.
enum { SPARSE_COLUMNS = 16 };

// Moving a row costs about as much as this many of its columns do in the scatter.
enum { MOVE_COST = 8 };

typedef struct SparseRows {
  int count;
  double *values, *weights;
} SparseRows;

void *elliptical_new_cache(Arena *arena, const Term *term, const Rows *rows) {
  Factored *factored = arena_alloc(arena, 1, sizeof *factored);
  if (!factored) return NULL;
  factored->precisions =
      precisions_new(arena, term, rows_have_missing(rows) || term->is_transformed);
  if (rows_have_missing(rows))
    factored->normalizers = arena_doubles(arena, (size_t)term->components * (term->columns + 1));
  return factored;
}

static SparseRows *new_sparse_rows(Arena *arena, const Term *term) {
  if (!term->is_dense || term->columns < SPARSE_COLUMNS || term->components == 1) return NULL;
  SparseRows *sparse = arena_alloc(arena, term->components, sizeof *sparse);
  if (!sparse) return NULL;
  for (int g = 0; g < term->components; g++) {
    sparse[g].values = arena_doubles(arena, tile_offset(term->columns));
    sparse[g].weights = arena_doubles(arena, TILE_STRIDE);
  }
  return sparse;
}

void *elliptical_new_scratch(Arena *arena, const Term *term, const Batch *batch) {
  Residuals *scratch = arena_alloc(arena, 1, sizeof *scratch);
  if (!scratch) return NULL;
  scratch->distances = arena_doubles(arena, tile_offset(term->components));
  scratch->scores = arena_doubles(arena, tile_offset(term->components * term->rank));
  scratch->sparse = new_sparse_rows(arena, term);
  if (!rows_have_missing(batch->rows)) return scratch;
  size_t most = batch->rows->patterns.most_missing, order = gaps_order(term, (int)most);
  scratch->conditionals = arena_doubles(arena, term->components * batch->slots);
  scratch->completed = arena_doubles(arena, term->components * tile_offset(term->columns));
  scratch->offsets = arena_doubles(arena, TILE_STRIDE);
  scratch->work = arena_doubles(arena, order * (order + TILE_PADDING) + most);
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
    if (!factored->normalizers) continue;
    double *normalizers = factored_normalizers(factored, &point->term, g);
    for (int present = 0; present <= all.columns; present++)
      normalizers[present] = log_normalizer(point, g, present) - whole;
  }
  return true;
}

static const Precision *precision_of(const TermPoint *point, int group) {
  return &((const Factored *)point->cache)->precisions[group];
}

// docs/methods.md: Gaussian and t components.
const double *elliptical_measure(const TermPoint *point, const Batch *batch, Residuals *scratch,
                                 int group) {
  const Term *term = &point->term;
  const Precision *own = precision_of(point, group);
  Tile tile = completed_tile(batch, scratch, group);
  double *distances = scratch->distances + tile_offset(group);
  if (batch->gaps_count) missing_complete(point, batch, scratch, group);
  if (term->is_dense)
    kernels()->dense_distances(tile, own->whitener, own->shift, distances);
  else
    kernels()->low_rank_distances(tile, own->mean, own->inverse_noise, term->rank, own->projector,
                                  distances, scores_of(scratch, term, group));
  return distances;
}

void elliptical_add_offsets(const Batch *batch, const Residuals *scratch, double *logs) {
  if (!batch->gaps_count) return;
  for (int i = 0; i < batch->count; i++) logs[i] += scratch->offsets[i];
}

static void flush_group(const TermPoint *point, SparseRows *sparse, int group,
                        const Ellipsoids *sums) {
  Tile tile = {
      .values = sparse->values, .rows = tile_padded(sparse->count), .columns = sums->columns};
  if (sparse->count == 0) return;
  for (int i = sparse->count; i < tile.rows; i++) sparse->weights[i] = 0;
  kernels()->dense_scatter(tile, precision_of(point, group)->mean, sparse->weights,
                           ellipsoid_mean(sums, group), ellipsoid_covariance(sums, group));
  sparse->count = 0;
}

void elliptical_flush(const TermPoint *point, void *scratch, double *sums) {
  SparseRows *sparse = ((Residuals *)scratch)->sparse;
  if (!sparse) return;
  Ellipsoids all = ellipsoids_in(&point->term, sums, NULL);
  for (int g = 0; g < all.groups; g++) flush_group(point, &sparse[g], g, &all);
}

// False if so many rows have a weight that collecting them would not save a quarter of the work.
static bool collect_rows(const TermPoint *point, Tile tile, const double *weights,
                         SparseRows *sparse, int group, const Ellipsoids *sums) {
  int kept = kernels()->count_positive(tile.rows, weights);
  if (kept * (tile.columns + MOVE_COST) > tile.rows * tile.columns * 3 / 4) return false;
  if (sparse->count + kept > TILE_ROWS) flush_group(point, sparse, group, sums);
  kernels()->keep_weighted(tile, weights, sparse->values + sparse->count,
                           sparse->weights + sparse->count);
  sparse->count += kept;
  return true;
}

void elliptical_add_scatter(const TermPoint *point, const Batch *batch, Residuals *scratch,
                            int group, const double *weights, double *sums) {
  const Term *term = &point->term;
  const double *mean = precision_of(point, group)->mean;
  Ellipsoids all = ellipsoids_in(term, sums, NULL);
  double *first = ellipsoid_mean(&all, group), *second = ellipsoid_covariance(&all, group);
  Tile tile = completed_tile(batch, scratch, group);
  if (batch->gaps_count) missing_add_covariance(point, batch, scratch, group, second);
  if (scratch->sparse && collect_rows(point, tile, weights, &scratch->sparse[group], group, &all))
    return;
  if (term->is_dense)
    kernels()->dense_scatter(tile, mean, weights, first, second);
  else
    kernels()->low_rank_scatter(tile, mean, weights, term->rank, scores_of(scratch, term, group),
                                first, second, second + term->columns);
}
