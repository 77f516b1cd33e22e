// The distribution of missing cells given the others. Each lane solves its own row's system, and a
// row with fewer gaps than its band's depth fills its system up with the identity.
#pragma once

#include "kernels/systems.h"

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

// For the lanes of a band from `lane` on. `work` holds a matrix and a right side.
INLINE void condition_dense_lanes(const Gaps *gaps, const Band *band, int depth, int lane,
                                  const Component *own, const Conditionals *to, Vector *work) {
  int first = band->first + lane;
  Vector *sides = work + triangle_size(depth);
  LogProduct determinant = empty_product();
  gather_block(gaps, first, depth, own, work);
  factor_systems(depth, work, &determinant);
  invert_systems(depth, work, to->covariances + band->slot + lane);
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

// Gathers the projector's column at each row's gap a, and returns the noise there, or 0 without
// one.
INLINE Vector gather_gap(const Gaps *gaps, int i, int a, const Component *own, int rank,
                         Vector *column) {
  const int32_t *columns = gap_columns(gaps, i, a);
  for (int k = 0; k < rank; k++)
    column[k] = gather(own->matrix + (size_t)k * own->columns, own->columns, columns);
  return blend(has_gap(gaps, i, a), gather(own->noise, own->columns, columns), splat(0));
}

// With v the projector's column, H = I - the sum over the gaps of noise v v'. Factors that, and
// returns the log determinant of the gaps' conditional covariance.
INLINE Vector factor_low_rank_gaps(const Gaps *gaps, int i, int depth, const Component *own,
                                   int rank, Vector *system, Vector *column) {
  LogProduct determinant = empty_product();
  for (int k = 0; k < rank; k++)
    for (int l = 0; l <= k; l++) system[triangle_size(k) + l] = splat(k == l);
  for (int a = 0; a < depth; a++) {
    Vector noise = gather_gap(gaps, i, a, own, rank, column);
    multiply_product(&determinant, blend(noise > 0, noise, splat(1)));
    for (int k = 0; k < rank; k++)
      for (int l = 0; l <= k; l++) system[triangle_size(k) + l] -= noise * column[k] * column[l];
  }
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

// A gap lies noise v' scores from its column's mean.
INLINE void shift_gap(const Gaps *gaps, int first, int end, int a, const Component *own,
                      Tile scores, double *means, Vector *column) {
  Vector noise = gather_gap(gaps, first, a, own, scores.columns, column);
  for (int i = first; i < end; i += BAND_ROWS) {
    Vector shift = {0};
    for (int k = 0; k < scores.columns; k++) shift += column[k] * load(tile_column(scores, k) + i);
    add_to(means + tile_offset(a) + i, noise * shift);
  }
}

// `work` holds a matrix and a side.
INLINE void condition_low_rank_lanes(const Gaps *gaps, Band band, int lane, const Component *own,
                                     Tile scores, double *distances, Conditionals to,
                                     Vector *work) {
  int first = band.first + lane, rank = scores.columns;
  Vector *side = work + triangle_size(rank);
  Vector log_det = factor_low_rank_gaps(gaps, first, band.depth, own, rank, work, side);
  invert_systems(rank, work, to.covariances + band.slot + lane);
  for (int i = first; i < band.end; i += BAND_ROWS) {
    add_to(to.logs + i, 0.5 * log_det);
    if (rank > 0) complete_scores(rank, work, scores.values + i, distances + i, side);
  }
  if (rank == 0) return;
  for (int a = 0; a < band.depth; a++)
    shift_gap(gaps, first, band.end, a, own, scores, to.means, side);
}

INLINE void condition_at_rank(const Gaps *gaps, Component own, int rank, Tile scores,
                              double *distances, Conditionals to, Vector *work) {
  scores.columns = rank;
  for (const Band *band = gaps->bands; band < gaps->bands + gaps->band_count; band++)
    for (int lane = 0; lane < BAND_ROWS; lane += LANES)
      condition_low_rank_lanes(gaps, *band, lane, &own, scores, distances, to, work);
}

static void condition_low_rank(const Gaps *gaps, const Component *own, Tile scores,
                               double *distances, const Conditionals *to) {
  Vector registers[COMMON_WORK];
  for_unrolled (int rank = 0; rank <= COMMON_ORDER; rank++)
    if (own->rank == rank) condition_at_rank(gaps, *own, rank, scores, distances, *to, registers);
  if (own->rank > COMMON_ORDER)
    condition_at_rank(gaps, *own, own->rank, scores, distances, *to, (Vector *)to->work);
}

static void start_gaps(const Gaps *gaps, const Component *own, double *means) {
  for (const Band *band = gaps->bands; band < gaps->bands + gaps->band_count; band++)
    for (int first = band->first; first < band->first + BAND_ROWS; first += LANES)
      for (int a = 0; a < band->depth; a++) {
        Vector values = gather(own->mean, own->columns, gap_columns(gaps, first, a));
        for (int i = first; i < band->end; i += BAND_ROWS)
          store(means + tile_offset(a) + i, values);
      }
}

INLINE void add_at(double *sums, const int32_t *places, Vector terms) {
  for_unrolled (int k = 0; k < LANES; k++) sums[places[k]] += terms[k];
}

// A gap's covariance with the scores is noise H^-1 v.
INLINE void add_low_rank_gap(const Gaps *gaps, int i, int a, const Component *own, int rank,
                             Vector weights, const double *inverse, Vector *column,
                             double *squares) {
  Vector noise = gather_gap(gaps, i, a, own, rank, column), explained = {0};
  for (int k = 0; k < rank; k++) {
    Vector slope = {0};
    for (int l = 0; l < rank; l++) slope += load(inverse + band_entry(k, l)) * column[l];
    slope *= noise;
    explained += slope * column[k];
    add_at(squares + (size_t)(k + 1) * own->columns, gap_columns(gaps, i, a), weights * slope);
  }
  add_at(squares, gap_columns(gaps, i, a), weights * noise * (1 + explained));
}

INLINE void add_gaps_at_rank(const Gaps *gaps, Component own, int rank, const double *weights,
                             const double *covariances, Vector *column, double *squares) {
  for (const Band *band = gaps->bands; band < gaps->bands + gaps->band_count; band++)
    for (int lane = 0; lane < BAND_ROWS; lane += LANES) {
      Vector sum = band_weights(band, lane, weights);
      if (!lanes_above(sum, splat(0))) continue;
      for (int a = 0; a < band->depth; a++)
        add_low_rank_gap(gaps, band->first + lane, a, &own, rank, sum,
                         covariances + band->slot + lane, column, squares);
    }
}

static void add_low_rank_gaps(const Gaps *gaps, const Component *own, const double *weights,
                              const Conditionals *from, double *squares) {
  Vector registers[COMMON_ORDER];
  for_unrolled (int rank = 0; rank <= COMMON_ORDER; rank++)
    if (own->rank == rank)
      add_gaps_at_rank(gaps, *own, rank, weights, from->covariances, registers, squares);
  if (own->rank > COMMON_ORDER)
    add_gaps_at_rank(gaps, *own, own->rank, weights, from->covariances, (Vector *)from->work,
                     squares);
}
