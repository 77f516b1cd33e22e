// The vector kernels: written once, compiled for each instruction set, chosen once.
//
// Kernels work on tiles. A tile holds up to TILE_ROWS rows, column by column, with column j at
// tile + j * TILE_STRIDE; lanes run across rows. Its rows are padded to a multiple of TILE_PADDING.
#pragma once

#include "numeric/box_cox.h"
#include "parallel/columns.h"
#include <stdint.h>

enum {
  TILE_ROWS = 128,
  TILE_PADDING = 8,
  TILE_STRIDE =
      TILE_ROWS + TILE_PADDING, // not a power of two, or columns would fall in the same cache sets
};

static inline int tile_padded(int rows) {
  return (rows + TILE_PADDING - 1) / TILE_PADDING * TILE_PADDING;
}

// How many of the rows that are left go into the next tile.
static inline int tile_count(size_t left) {
  return left < TILE_ROWS ? (int)left : TILE_ROWS;
}

static inline size_t tile_offset(int column) {
  return (size_t)column * TILE_STRIDE;
}

typedef struct {
  double *values;
  int rows, columns; // the rows include the padding
} Tile;

static inline double *tile_column(Tile tile, int column) {
  return tile.values + tile_offset(column);
}

// A matrix whose entry (i, k) is values[i * row_step + k * column_step].
typedef struct {
  const double *values;
  size_t row_step, column_step;
} Strided;

static inline Strided by_rows(const double *values, int columns) {
  return (Strided){.values = values, .row_step = columns, .column_step = 1};
}

static inline Strided transposed(const double *values, int columns) {
  return (Strided){.values = values, .row_step = 1, .column_step = columns};
}

// The entries in the first so many rows of a lower triangle.
static inline size_t triangle_size(int rows) {
  return (size_t)rows * (rows + 1) / 2;
}

// Where an entry of a symmetric matrix is, if only that triangle is kept.
static inline size_t triangle_entry(int a, int b) {
  return a > b ? triangle_size(a) + b : triangle_size(b) + a;
}

enum {
  WORD_BITS = 64,
  PACKED_ROWS = 48, // that row_scatter takes at once; more would leave the first cache
  BAND_ROWS = TILE_PADDING,
};

// Rows of a tile whose gaps are worked out together: BAND_ROWS of them, or a multiple of that if
// all lack the same cells. A band keeps BAND_ROWS triangles, with like entries side by side.
typedef struct {
  int first, end;
  int depth;              // the most gaps in one row
  size_t slot;            // where its triangles start
  const int32_t *columns; // in which any of its rows has a gap
  int width;              // how many those are
} Band;

// The missing cells of a tile's rows.
typedef struct {
  int32_t counts[TILE_ROWS];
  // A tile of `depth` columns: for each row its missing columns, rising, and then zeros.
  int32_t *columns;
  int depth;
  int band_count; // complete rows need none
  Band bands[TILE_ROWS / BAND_ROWS];
} Gaps;

// A component, as the kernels for gaps read it.
typedef struct {
  int columns, rank;
  const double *mean, *noise, *log_noise;
  const double *matrix; // the whole precision, or else the projector
} Component;

// What a component expects of the gaps.
typedef struct {
  double *means;       // under a whole covariance: laid out as the gaps' columns
  double *covariances; // in the bands' slots: of the gaps, or for a low rank of the scores
  double *logs;        // of the rows, which get half the log determinant of the gaps' covariance
  double *work;        // aligned, of conditionals_work_size
} Conditionals;

// For each lane: a triangle and two sides, or a low rank's sums for each column.
static inline size_t conditionals_work_size(int order, int columns, int rank) {
  return BAND_ROWS *
         (triangle_size(order) + 2 * (size_t)order + (size_t)(rank + 1) * tile_padded(columns));
}

// The regression of each column on `rank` factors, over groups that each column weighs its own way.
typedef struct {
  int columns, rank, groups;
  // For each group:
  const double *weights; // of the columns
  const double *second;  // rank x rank: the factors' products
  const double *cross;   // rank x columns: their products with the columns
} Regressions;

// The byte of a missing category.
enum { MISSING_CODE = UINT8_MAX };

// add_category_logs may read this far past the last table.
enum { CATEGORY_TABLE_PADDING = 2 * TILE_PADDING };

// The lowest cutoff for `normalize`: the exponential of less would be subnormal.
enum { LOWEST_LOG = -700 };

// Sums over the rows for one component, with z the posterior and w the row's weight.
typedef struct {
  double count; // w z
  double rows;  // z, where w > 0
} Tally;

// The same for a t component, with d the squared distance and u = (df + dimension) / (df + d).
typedef struct {
  double weight;    // w z u
  double log_term;  // w z log(1 + d / df)
  double curvature; // w z (2 - u) / (df + d)
} TailSums;

// A row with residual r about the location has the log weight constant + power log(ratio), where
// ratio = det(S + step r r') / det(S) and S is the inverse of the precision.
typedef struct {
  double constant, power, step;
} StudentTerms;

typedef struct {
  StudentTerms join, leave; // for a row of another cluster, and for one of its own
  double *location, *precision;
} Student;

// Kernels on one kind of symmetric matrix: whole, or a diagonal in one row. Vectors and rows are
// padded with zeros to tile_padded(p), and `work` holds two such rows.
typedef struct {
  // The rows whose label is `cluster` are its own. `labels` may be NULL.
  void (*logs)(Tile tile, const Student *student, const int32_t *labels, int cluster, double *logs);
  // matrix += factor vector vector'.
  void (*add_outer)(int p, double factor, const double *vector, double *matrix);
  // The same change, made to the matrix's inverse. Returns the change in the log determinant.
  double (*update_inverse)(int p, double factor, const double *vector, double *inverse,
                           double *work);
  // Inverts in place. Returns the log determinant before, or NaN unless it is positive definite.
  double (*invert)(int p, double *matrix, double *work);
} StudentKernels;

// Centres in single precision, stored by rows. A row surely stays with its own if that distance,
// times the factor and plus the slack, is below the limit and the distance from any other.
typedef struct {
  int columns, count;
  bool is_manhattan; // or else squared
  const float *centers;
  float factor, slack, limit;
} Screen;

// Columns of a tile.
typedef struct {
  double *values;
  double *rates;      // their derivatives in the power
  double *log_slopes; // which are added to
} BentCells;

// How a component pulls on moving cells. With r a row less the mean, its force is matrix r if
// `inverse_noise` is NULL, and otherwise inverse_noise r - matrix' scores.
typedef struct {
  const double *mean, *matrix, *inverse_noise;
  int rank;
  const double *scores, *rates; // tiles
  const double *weights;        // of the rows
  const double *shifts, *stretches;
} Pull;

typedef struct {
  const char *name;

  // Fills a tile with the standardized rows first .. first + rows - 1, and its padding with zeros.
  void (*load_tile)(const Dataset *data, size_t first, int rows, double *tile);

  // How many weights are positive.
  int (*count_positive)(int rows, const double *weights);
  // Writes the tile row by row, tile_padded(columns) apart, with zeros for NaN and in the padding.
  void (*transpose)(Tile tile, double *rows);
  // Copies a tile, with each column's mean in place of NaN.
  void (*fill_with_means)(Tile tile, const double *mean, double *filled);

  // Sets bit j of a row's mark if column j is NaN, for up to WORD_BITS columns.
  void (*mark_gaps)(Tile tile, uint64_t *marks);
  // In a copy of the tile, gives the gaps what the rows' scores imply. At rank 0 that is the mean.
  void (*fill_low_rank)(const Gaps *gaps, const Component *own, Tile tile, const double *scores,
                        double *filled);
  // From the transposed tile.
  void (*condition_dense)(const Gaps *gaps, const Component *own, const double *rows,
                          const Conditionals *to);
  // The scores and distances arrive as those of rows whose gaps hold the component's mean.
  void (*condition_low_rank)(const Gaps *gaps, const Component *own, Tile tile, double *scores,
                             double *distances, const Conditionals *to);
  // Each adds the gaps' conditional covariances, by weight: to a scatter's lower triangle, or to
  // squares that a projection follows.
  void (*add_dense_gaps)(const Gaps *gaps, const Component *own, const double *weights,
                         const Conditionals *from, double *scatter);
  void (*add_low_rank_gaps)(const Gaps *gaps, const Component *own, Tile tile,
                            const double *weights, const Conditionals *from, double *squares);

  // distances = |whitener x - shift|^2, for a lower triangular whitener stored by rows.
  void (*dense_distances)(Tile tile, const double *whitener, const double *shift,
                          double *distances);
  // With r = x - mean: sums += weight r, and the lower triangle of scatter += weight r r'.
  void (*dense_scatter)(Tile tile, const double *mean, const double *weights, double *sums,
                        double *scatter);
  // The same from the transposed tile, at the cost of the rows with weight. It may write above the
  // diagonal. `work` holds 2 x PACKED_ROWS transposed rows.
  void (*row_scatter)(Tile tile, const double *rows, const double *mean, const double *weights,
                      double *sums, double *scatter, double *work);

  // scores = projector r, as a tile of `rank` columns; distances = sum precision r^2 - |scores|^2.
  void (*low_rank_distances)(Tile tile, const double *mean, const double *precision, int rank,
                             const double *projector, double *distances, double *scores);
  // sums += weight r; squares += weight r^2; projection += weight scores r', as `rank` rows.
  void (*low_rank_scatter)(Tile tile, const double *mean, const double *weights, int rank,
                           const double *scores, double *sums, double *squares, double *projection);

  // logs = log u, at the nearest place in the curve's range, or 0 for a missing cell. Returns
  // whether any cell is outside the range.
  bool (*log_ratios)(int rows, const Curve *curve, const double *cells, double *logs);
  // Transforms the cells that have those logs. A missing cell stays so.
  void (*bend_cells)(int rows, const Curve *curve, const double *cells, const double *logs,
                     BentCells bent);
  // For each column: sums -= weight force (rate - shift - stretch r).
  void (*add_pull)(Tile tile, const Pull *pull, double *sums);

  // Sets a column of a tile.
  void (*fill)(int rows, double value, double *column);
  // Adds one column of a tile to another.
  void (*add_column)(int rows, const double *from, double *to);
  // logs -= distances / 2.
  void (*add_gaussian_logs)(int rows, const double *distances, double *logs);
  // log_terms = log(1 + distances / df); logs -= (df + dimensions) / 2 log_terms.
  void (*add_t_logs)(int rows, double df, const double *dimensions, const double *distances,
                     double *log_terms, double *logs);
  // Fills a tile from bytes, of which each column has TILE_ROWS.
  void (*load_codes)(Tile tile, const uint8_t *codes);
  // The cells are numbers of levels, or NaN. Each group's table has for each column an entry for
  // each level and then a 0 for NaN. This adds the rows' entries to the group's column of `logs`.
  void (*add_category_logs)(Tile tile, const int32_t *levels, const double *tables,
                            size_t table_size, int groups, double *logs);
  // Adds each group's column of `weights` to its counts, which start `stride` after the last
  // group's and have for each column an entry for each level.
  void (*count_categories)(Tile tile, const int32_t *levels, const double *weights, int groups,
                           size_t stride, double *counts);
  // Log-sum-exp across a tile of `groups` columns. A log more than -cutoff below its row's largest
  // has posterior 0.
  void (*normalize)(int rows, int groups, double cutoff, const double *logs, double *posterior,
                    double *log_density);
  // For each row: the first largest log's column, the log of its posterior, and the entropy.
  void (*summarize)(int rows, int groups, const double *logs, const double *posterior,
                    const double *log_density, double *labels, double *log_certainty,
                    double *entropy);
  // Turns the posterior from z into w z, and adds to the tally.
  void (*weigh_posterior)(int rows, const double *row_weights, double *posterior, Tally *tally);
  // From that posterior: weights = w z u, and adds to the sums.
  void (*t_weights)(int rows, double df, const double *dimensions, const double *distances,
                    const double *log_terms, const double *posterior, double *weights,
                    TailSums *sums);

  // Where one of the centres first .. end - 1, which are stored by rows, is nearer than
  // distances[i], sets distances[i] and labels[i] to the nearest's. Ties go to the lowest. Start
  // from INFINITY.
  void (*nearest_squared)(Tile tile, const double *centers, int first, int end, double *distances,
                          int32_t *labels);
  void (*nearest_manhattan)(Tile tile, const double *centers, int first, int end, double *distances,
                            int32_t *labels);
  // Lists those of TILE_ROWS rows that do not surely stay, numbered from `first`, and returns how
  // many. Column j is at tile + j * TILE_ROWS.
  int (*screen_rows)(const Screen *screen, const float *tile, const int32_t *labels, size_t first,
                     size_t *doubtful);
  // Returns the sum, and gives the largest. The rows need no padding.
  double (*sum_distances)(int rows, const double *distances, double *largest);
  // Column k of `distances` gets the rows' Euclidean distances from row k of `points`. Up to
  // TILE_ROWS rows of the tile are read.
  void (*pair_distances)(Tile tile, Tile points, double *distances);

  void (*exponentials)(int length, const double *from, double *to);
  void (*logarithms)(int length, const double *from, double *to);

  StudentKernels dense_student, diagonal_student;
  // Draws a column for each row, in proportion to the exponentials of `logs`, which it spoils.
  void (*draw_columns)(int rows, int columns, double *logs, const double *uniforms,
                       int32_t *choices);

  double (*dot)(int length, const double *a, const double *b);
  // Replaces a whole symmetric matrix by the inverse of its Cholesky factor, and returns its log
  // determinant, which is not finite unless the matrix is positive definite.
  double (*whiten)(int order, double *matrix);
  // shift = whitener x mean; precision = the diagonal of whitener' whitener.
  void (*whitener_sums)(int order, const double *whitener, const double *mean, double *shift,
                        double *precision);
  // Writes the whole of whitener' whitener.
  void (*whitener_gram)(int order, const double *whitener, double *precision);
  // c = a b, where b and c are stored by rows and do not overlap.
  void (*multiply)(int rows, int inner, int columns, Strided a, const double *b, double *c);
  // c = the diagonal of a' b.
  void (*column_products)(int rows, int columns, const double *a, const double *b, double *c);
  // sums += a, with each column times its scale.
  void (*add_scaled_columns)(int rows, int columns, const double *scales, const double *a,
                             double *sums);
  // c = a b', for a product that is known to be symmetric.
  void (*row_products)(int rows, int columns, const double *a, const double *b, double *c);
  // Writes `rank` rows of slopes. `work` is aligned: TILE_PADDING times a triangle and its side.
  void (*regress_columns)(const Regressions *all, double *slopes, double *work);
  // One Jacobi sweep that lowers the sum over g and j of costs[g][j] variances[g][j], where
  // variances[g], which it writes, is the diagonal of axes scatters[g] axes'. Without costs the
  // axes stay. There is one set of axes, or one for each group. `work` is aligned, and holds
  // (groups + sets) x p x tile_padded(p) numbers.
  void (*rotate_axes)(int p, int sets, int groups, const double *costs, const double *scatters,
                      double *axes, double *variances, double *work);
} Kernels;

// The variant that DPWB_ARCH names, or else the best one that this CPU runs.
const Kernels *kernels(void);

// The variants that this CPU runs, best first, ending in NULL.
const Kernels *const *kernels_supported(void);

// Fails if DPWB_ARCH names a variant that this CPU does not run.
Status kernels_check_choice(Run *run);
