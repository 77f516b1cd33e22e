// The distribution of missing cells given the others. Each lane solves its own row's system, and a
// row with fewer gaps than its band's depth fills its system up with the identity.
#pragma once

#include "kernels/systems.h"
#include "kernels/tile.h"

INLINE const int32_t *gap_columns(const Gaps *gaps, int i, int a) {
  return gaps->columns + tile_offset(a) + i;
}

INLINE Mask has_gap(const Gaps *gaps, int i, int a) {
  return __builtin_convertvector(*(const Labels *)(gaps->counts + i), Vector) > a;
}

// The precision's entries among the gaps of rows i, i + 1, ...
INLINE void gather_block(const Gaps *gaps, int i, int depth, const Component *own, Vector *block) {
  for (int a = 0; a < depth; a++) {
    const int32_t *rows = gap_columns(gaps, i, a);
    for (int b = 0; b <= a; b++) {
      Vector entries = {0};
      for_unrolled (int k = 0; k < LANES; k++)
        entries[k] = own->matrix[(size_t)rows[k] * own->columns + gap_columns(gaps, i, b)[k]];
      block[triangle_size(a) + b] = blend(has_gap(gaps, i, a), entries, splat(a == b));
    }
  }
}

// The rows whose sums find_pulls keeps in flight; the pointers of more would not fit the registers.
enum { PULL_SPAN = LANES == 2 ? 2 : 4 };

INLINE void add_pulls(const double *rows, const int32_t *columns, const Component *own, int j,
                      int count, Vector *sums) {
  size_t p = own->columns, stride = tile_padded(own->columns);
  Vector mean = load_some(own->mean + j, count);
  for_unrolled (int k = 0; k < PULL_SPAN; k++)
    sums[k] +=
        load_some(own->matrix + columns[k] * p + j, count) * (mean - load(rows + k * stride + j));
}

// For each of LANES rows: one entry of precision x (mean - row).
INLINE Vector find_pulls(const double *rows, const int32_t *columns, const Component *own) {
  int p = own->columns, whole = (p - 1) / LANES * LANES;
  Vector sums[LANES];
  for_unrolled (int k = 0; k < LANES; k += PULL_SPAN) {
    const double *some = rows + (size_t)k * tile_padded(p);
    Vector part[PULL_SPAN] = {0};
    for (int j = 0; j < whole; j += LANES) add_pulls(some, columns + k, own, j, LANES, part);
    add_pulls(some, columns + k, own, whole, p - whole, part);
    for_unrolled (int l = 0; l < PULL_SPAN; l++) sums[k + l] = part[l];
  }
  return lane_sums(sums);
}

// Sets the means to one entry each of precision x (mean - row), for rows whose gaps hold zeros.
static void pull_gaps(const Gaps *gaps, Component own, const double *rows, double *means) {
  size_t stride = tile_padded(own.columns);
  for (const Band *band = gaps->bands; band < gaps->bands + gaps->band_count; band++)
    for (int i = band->first; i < band->end; i += LANES)
      for (int a = 0; a < band->depth; a++) {
        Vector pulls = find_pulls(rows + i * stride, gap_columns(gaps, i, a), &own);
        store(means + tile_offset(a) + i, blend(has_gap(gaps, i, a), pulls, splat(0)));
      }
}

// For the lanes of a band from `lane` on. `work` holds a matrix and two sides.
INLINE void condition_dense_lanes(const Gaps *gaps, const Band *band, int depth, int lane,
                                  const Component *own, const Conditionals *to, Vector *work) {
  int first = band->first + lane;
  Vector *sides = work + triangle_size(depth);
  LogProduct determinant = empty_product();
  gather_block(gaps, first, depth, own, work);
  factor_systems(depth, work, &determinant);
  invert_systems(depth, work, to->covariances + band->slot + lane, sides);
  Vector log_det = product_log(determinant);
  for (int i = first; i < band->end; i += BAND_ROWS) {
    for (int a = 0; a < depth; a++) sides[a] = load(to->means + tile_offset(a) + i);
    solve_systems(depth, work, sides);
    for (int a = 0; a < depth; a++) store(to->means + tile_offset(a) + i, sides[a]);
    add_to(to->logs + i, 0.5 * log_det);
  }
}

static void condition_dense(const Gaps *gaps, const Component *own, const double *rows,
                            const Conditionals *to) {
  pull_gaps(gaps, *own, rows, to->means);
  for (const Band *band = gaps->bands; band < gaps->bands + gaps->band_count; band++)
    for (int lane = 0; lane < BAND_ROWS; lane += LANES) {
      Vector registers[COMMON_WORK];
      for_unrolled (int depth = 1; depth <= COMMON_ORDER; depth++)
        if (band->depth == depth)
          condition_dense_lanes(gaps, band, depth, lane, own, to, registers);
      if (band->depth > COMMON_ORDER)
        condition_dense_lanes(gaps, band, band->depth, lane, own, to, (Vector *)to->work);
    }
}

// Each lane's weight, over all the band's rows.
INLINE Vector band_weights(const Band *band, int lane, const double *weights) {
  Vector sum = {0};
  for (int i = band->first + lane; i < band->end; i += BAND_ROWS) sum += load(weights + i);
  return sum;
}

INLINE void add_row_covariance(const Gaps *gaps, int i, size_t p, double weight,
                               const double *covariances, double *scatter) {
  for (int a = 0; a < gaps->counts[i]; a++) {
    double *row = scatter + *gap_columns(gaps, i, a) * p;
    for (int b = 0; b <= a; b++)
      row[*gap_columns(gaps, i, b)] += weight * covariances[band_entry(a, b)];
  }
}

static void add_dense_gaps(const Gaps *gaps, const Component *own, const double *weights,
                           const Conditionals *from, double *scatter) {
  for (const Band *band = gaps->bands; band < gaps->bands + gaps->band_count; band++)
    for (int lane = 0; lane < BAND_ROWS; lane += LANES) {
      Vector sum = band_weights(band, lane, weights);
      for (unsigned left = lanes_above(sum, splat(0)); left; left &= left - 1) {
        int k = __builtin_ctz(left);
        add_row_covariance(gaps, band->first + lane + k, own->columns, sum[k],
                           from->covariances + band->slot + lane + k, scatter);
      }
    }
}

// Under a low rank nothing is gathered: the kernels walk a band's columns, and mask present cells.
INLINE Vector where_missing(Tile tile, int i, int j, Vector values) {
  return blend(is_present(load(tile_column(tile, j) + i)), splat(0), values);
}

INLINE double projector_entry(const Component *own, int k, int j) {
  return own->matrix[(size_t)k * own->columns + j];
}

// Takes `span` of a band's columns from H, and adds their log noise.
INLINE void remove_gap_columns(const int32_t *columns, int span, Tile tile, int i,
                               const Component *own, int rank, Vector *restrict system,
                               Vector *logs) {
  Vector noise[SUM_SPAN], loading[SUM_SPAN];
  for_unrolled (int c = 0; c < span; c++) {
    noise[c] = where_missing(tile, i, columns[c], splat(own->noise[columns[c]]));
    *logs += where_missing(tile, i, columns[c], splat(own->log_noise[columns[c]]));
  }
  for (int k = 0; k < rank; k++) {
    for_unrolled (int c = 0; c < span; c++)
      loading[c] = noise[c] * projector_entry(own, k, columns[c]);
    for (int l = 0; l <= k; l++)
      for_unrolled (int c = 0; c < span; c++)
        system[triangle_size(k) + l] -= loading[c] * projector_entry(own, l, columns[c]);
  }
}

// With v the projector's column, H = I - the sum over the gaps of noise v v'. Factors that, and
// returns the log determinant of the gaps' conditional covariance.
INLINE Vector factor_low_rank_gaps(Band band, Tile tile, int i, const Component *own, int rank,
                                   Vector *system) {
  LogProduct determinant = empty_product();
  for (int k = 0; k < rank; k++)
    for (int l = 0; l <= k; l++) system[triangle_size(k) + l] = splat(k == l);
  int a = 0;
  for (; a + SUM_SPAN <= band.width; a += SUM_SPAN)
    remove_gap_columns(band.columns + a, SUM_SPAN, tile, i, own, rank, system, &determinant.logs);
  for (; a < band.width; a++)
    remove_gap_columns(band.columns + a, 1, tile, i, own, rank, system, &determinant.logs);
  if (rank == 0) return determinant.logs;
  factor_systems(rank, system, &determinant);
  return product_log(determinant);
}

// The completed rows' scores solve H scores = those of the present cells.
INLINE void complete_scores(int rank, const Vector *system, double *scores, double *distances,
                            Vector *solved) {
  Vector distance = load(distances);
  for (int k = 0; k < rank; k++) solved[k] = load(scores + tile_offset(k));
  solve_systems(rank, system, solved);
  for (int k = 0; k < rank; k++) {
    Vector present = load(scores + tile_offset(k));
    distance += present * (present - solved[k]);
    store(scores + tile_offset(k), solved[k]);
  }
  store(distances, distance);
}

// `work` holds a matrix and two sides.
INLINE void condition_at_rank(const Gaps *gaps, Component own, int rank, Tile tile, double *scores,
                              double *distances, Conditionals to, Vector *work) {
  Vector *sides = work + triangle_size(rank);
  for (const Band *band = gaps->bands; band < gaps->bands + gaps->band_count; band++)
    for (int lane = 0; lane < BAND_ROWS; lane += LANES) {
      Vector log_det = factor_low_rank_gaps(*band, tile, band->first + lane, &own, rank, work);
      invert_systems(rank, work, to.covariances + band->slot + lane, sides);
      for (int i = band->first + lane; i < band->end; i += BAND_ROWS) {
        add_to(to.logs + i, 0.5 * log_det);
        if (rank > 0) complete_scores(rank, work, scores + i, distances + i, sides);
      }
    }
}

static void condition_low_rank(const Gaps *gaps, const Component *own, Tile tile, double *scores,
                               double *distances, const Conditionals *to) {
  Vector registers[COMMON_WORK];
  for_unrolled (int rank = 0; rank <= COMMON_ORDER; rank++)
    if (own->rank == rank)
      condition_at_rank(gaps, *own, rank, tile, scores, distances, *to, registers);
  if (own->rank > COMMON_ORDER)
    condition_at_rank(gaps, *own, own->rank, tile, scores, distances, *to, (Vector *)to->work);
}

// A gap lies noise v' scores from its column's mean.
INLINE void fill_band(Band band, Tile tile, Component own, int rank, const double *scores,
                      double *restrict filled) {
  for (int i = band.first; i < band.end; i += LANES)
    for (int a = 0; a < band.width; a++) {
      int j = band.columns[a];
      Vector cells = load(tile_column(tile, j) + i), shift = {0}, expected = splat(own.mean[j]);
      for (int k = 0; k < rank; k++)
        shift += projector_entry(&own, k, j) * load(scores + tile_offset(k) + i);
      if (rank > 0) expected += own.noise[j] * shift;
      store(filled + tile_offset(j) + i, blend(is_present(cells), cells, expected));
    }
}

static void fill_low_rank(const Gaps *gaps, const Component *own, Tile tile, const double *scores,
                          double *filled) {
  for (const Band *band = gaps->bands; band < gaps->bands + gaps->band_count; band++) {
    for_unrolled (int rank = 0; rank <= COMMON_ORDER; rank++)
      if (own->rank == rank) fill_band(*band, tile, *own, rank, scores, filled);
    if (own->rank > COMMON_ORDER) fill_band(*band, tile, *own, own->rank, scores, filled);
  }
}

// For `span` of a band's columns: `sums` gets the weight of their gaps, and that times H^-1 v.
INLINE void add_gap_columns(const int32_t *columns, int span, Tile tile, int i, Component own,
                            int rank, Vector weights, const double *inverse,
                            Vector *restrict sums) {
  Vector weight[SUM_SPAN];
  for_unrolled (int c = 0; c < span; c++) {
    weight[c] = where_missing(tile, i, columns[c], weights);
    sums[columns[c]] += weight[c];
  }
  for (int k = 0; k < rank; k++) {
    Vector product[SUM_SPAN] = {0};
    for (int l = 0; l < rank; l++)
      for_unrolled (int c = 0; c < span; c++)
        product[c] += load(inverse + band_entry(k, l)) * projector_entry(&own, l, columns[c]);
    sums += tile_padded(own.columns);
    for_unrolled (int c = 0; c < span; c++) sums[columns[c]] += weight[c] * product[c];
  }
}

INLINE void add_band_gaps(Band band, Tile tile, int lane, Component own, int rank, Vector weights,
                          const double *inverse, Vector *sums) {
  int a = 0, i = band.first + lane;
  for (; a + SUM_SPAN <= band.width; a += SUM_SPAN)
    add_gap_columns(band.columns + a, SUM_SPAN, tile, i, own, rank, weights, inverse, sums);
  for (; a < band.width; a++)
    add_gap_columns(band.columns + a, 1, tile, i, own, rank, weights, inverse, sums);
}

// A gap's covariance with the scores is noise H^-1 v. Here lanes run across columns.
static void add_gap_sums(const Component *own, const Vector *sums, double *squares) {
  size_t p = own->columns, stride = tile_padded(own->columns);
  for (int j = 0; j < own->columns; j += LANES) {
    int left = own->columns - j;
    Vector noise = load_some(own->noise + j, left), total = lane_sums(sums + j);
    for (int k = 0; k < own->rank; k++) {
      Vector slope = noise * lane_sums(sums + (k + 1) * stride + j);
      add_to_some(squares + (k + 1) * p + j, left, slope);
      total += slope * load_some(own->matrix + k * p + j, left);
    }
    add_to_some(squares + j, left, noise * total);
  }
}

static void add_low_rank_gaps(const Gaps *gaps, const Component *own, Tile tile,
                              const double *weights, const Conditionals *from, double *squares) {
  Vector *sums = (Vector *)from->work;
  memset(sums, 0, (size_t)(own->rank + 1) * tile_padded(own->columns) * sizeof *sums);
  for (const Band *band = gaps->bands; band < gaps->bands + gaps->band_count; band++)
    for (int lane = 0; lane < BAND_ROWS; lane += LANES) {
      const double *inverse = from->covariances + band->slot + lane;
      Vector weight = band_weights(band, lane, weights);
      if (!lanes_above(weight, splat(0))) continue;
      for_unrolled (int rank = 0; rank <= COMMON_ORDER; rank++)
        if (own->rank == rank) add_band_gaps(*band, tile, lane, *own, rank, weight, inverse, sums);
      if (own->rank > COMMON_ORDER)
        add_band_gaps(*band, tile, lane, *own, own->rank, weight, inverse, sums);
    }
  add_gap_sums(own, sums, squares);
}
