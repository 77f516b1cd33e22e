// The E-step that Gaussian and t densities share: Mahalanobis distances, and scatter about the
// means.
#pragma once

#include "mixture/covariance/precision.h"
#include "mixture/density/density.h"

// A term's cache.
typedef struct {
  Precision *precisions;
  // If cells are missing: for each group, by their number up to the most in a row, what the log
  // normalizer of the others exceeds a whole row's by.
  double *normalizers;
  int most_missing;
  double *log_noise; // if cells are missing, under a low rank: for each group and column
  // On EM's path under a prior: its blur. A row's log density is then averaged over that.
  const double *blur;
} Factored;

static inline const Precision *precision_of(const TermPoint *point, int group) {
  return &((const Factored *)point->cache)->precisions[group];
}

// A term's scratch: how a batch's rows lie about each component.
typedef struct {
  double *distances, *log_terms; // tiles with one column for each component
  double *scores;                // `rank` columns for each component

  // For whole covariances: the tile row by row, once it is needed.
  double *transposed, *packed;
  bool is_transposed;

  // For rows with missing cells.
  Conditionals conditionals; // of all components, but for the logs of the one measured last
  double *completed;         // the tile, with one component's conditional means in the gaps
} Residuals;

// The log of the constant of a group's density over so many cells, at the identity covariance.
typedef double (*LogNormalizer)(const TermPoint *point, int group, int dimension);

// These serve as a Density's hooks.
void *elliptical_new_cache(Arena *arena, const Term *term, const Rows *rows);
void *elliptical_new_scratch(Arena *arena, const Term *term, const Batch *batch);

// The statistics are laid out as the parameters. With r a row less the group's current mean, which
// is the accurate way, the means are sums of r, and the covariances are sums of r r' (the lower
// triangle), or of r^2 and then of projector r r'.
size_t elliptical_count_statistics(const Term *term, const Rows *rows);

bool elliptical_prepare(TermPoint *point, LogNormalizer log_normalizer, double *log_constants);

// Fills a component's distances and scores, and returns the distances. A batch's components go in
// their order. O(p^2) or O(p rank) a row.
const double *elliptical_measure(const TermPoint *point, const Batch *batch, Residuals *scratch,
                                 int group);

// Adds to the logs of the component that was measured last what its rows' gaps change.
void elliptical_add_offsets(const Batch *batch, const Residuals *scratch, double *logs);

// Adds the batch's rows, with these weights, to a component's statistics. Gaps add their
// conditional covariance by the posterior alone.
void elliptical_add_scatter(const TermPoint *point, const Batch *batch, Residuals *scratch,
                            int group, const double *weights, double *sums);

// Fills scratch->transposed, once for a batch.
const double *elliptical_transposed(const Batch *batch, Residuals *scratch);

static inline double *scores_of(const Residuals *scratch, const Term *term, int group) {
  return scratch->scores + tile_offset(group * term->rank);
}

static inline double *factored_normalizers(const Factored *factored, int group) {
  return factored->normalizers + (size_t)group * (factored->most_missing + 1);
}

static inline double *factored_log_noise(const TermPoint *point, int group) {
  return ((const Factored *)point->cache)->log_noise + (size_t)group * point->term.columns;
}
