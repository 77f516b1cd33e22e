#include "data/relations.h"

#include "base/arena.h"
#include "data/copies.h"
#include "data/digits.h"
#include "data/ties.h"
#include "kernels/kernels.h"
#include "numeric/linalg.h"
#include <cblas.h>
#include <math.h>
#include <string.h>

// The sample has this many rows, or twice the columns. It needs some to spare beyond one a column.
enum { SAMPLED_ROWS = 1000, SPARE_ROWS = 10, SPARE_ROWS_IF_EXACT = 2, MOST_COLUMNS = 2000 };

// In any three rows, two columns are too easily alike.
enum { LEAST_ROWS_FOR_COPIES = 4 };

// A wild row would make any two columns that it is in look alike. One is wild if it has this much
// of a column's squares, among so many rows that no ordinary one has.
static const double WILD_FRACTION = 0.15;
enum { LEAST_ROWS_FOR_WILD = 50 };

// Residual deviations, in those of the column. A full covariance has no digits left below the
// first; and above the second a column has enough of its own to keep, however coarse the others
// are.
static const double EXACT = 1e-6, NEARLY = 0.1;

// How far chance and detection limits may raise a residual deviation above that of rounding.
static const double LEEWAY = 2;

// Rounding errors have light tails: none is this many times their deviation. Nor is a missing cell.
static const double FAR = 6;

// Complete rows from all over the data, with each column centred and scaled to a deviation of 1.
typedef struct {
  Run *run;
  const Dataset *data;
  const double *weights;
  const Moments *moments;
  size_t p;
  Dataset sample; // raw values, with those centres and scales
  double *correlations;
  Digits *digits;
} Relations;

// The sum of coefficient x standardized cell is 0.
typedef struct {
  double *coefficients;
  double deviation; // of that sum
  double rounding;  // its typical size over what the rounding of its cells gives; 0 if it is exact
} Relation;

static bool has_weight(const Relations *r, size_t row) {
  return !r->weights || r->weights[row] > 0;
}

static void mark_unusable(const double *values, size_t count, double mean, bool *is_unusable) {
  double squares = 0;
  for (size_t i = 0; i < count; i++)
    if (!isnan(values[i])) squares += pow(values[i] - mean, 2);
  double limit = count > LEAST_ROWS_FOR_WILD ? WILD_FRACTION * squares : INFINITY;
  for (size_t i = 0; i < count; i++) is_unusable[i] |= !(pow(values[i] - mean, 2) <= limit);
}

// Keeps the complete, tame and distinct rows. Returns how many were distinct.
static size_t keep_usable(const Relations *r, Arena *arena, Dataset *sample) {
  bool *is_unusable = arena_alloc(arena, sample->rows, sizeof *is_unusable);
  int32_t *originals = arena_alloc(arena, sample->rows, sizeof *originals);
  if (arena->failed) return 0;
  DistinctRows distinct = ties_distinct_rows(arena, sample, sample->rows, originals);
  for (size_t j = 0; j < r->p; j++)
    mark_unusable(sample->values[j], sample->rows, r->moments[j].mean, is_unusable);
  sample->rows = 0;
  for (size_t k = 0; k < distinct.count; k++) {
    size_t row = distinct.firsts[k];
    if (is_unusable[row]) continue;
    for (size_t j = 0; j < r->p; j++)
      ((double *)sample->values[j])[sample->rows] = sample->values[j][row];
    sample->rows++;
  }
  return distinct.count;
}

// A column that is constant in the sample stands alone.
static Status correlate(Relations *r, Arena *arena) {
  size_t p = r->p, count = r->sample.rows;
  double *center = arena_doubles(arena, p), *scale = arena_doubles(arena, p);
  double *scores = arena_doubles(arena, p * count);
  Moments *moments = arena_alloc(arena, p, sizeof *moments);
  r->correlations = arena_doubles(arena, p * p);
  if (arena->failed) return run_out_of_memory(r->run);
  Status status = dataset_moments(r->run, &r->sample, NULL, moments);
  r->sample.center = center;
  r->sample.scale = scale;
  for (size_t j = 0; j < p; j++) {
    center[j] = moments[j].mean;
    scale[j] = sqrt(moments[j].variance > 0 ? moments[j].variance : r->moments[j].variance);
    for (size_t i = 0; i < count; i++) scores[j * count + i] = dataset_cell(&r->sample, i, (int)j);
  }
  cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, (int)p, (int)count, 1 / (count - 1.0),
              scores, (int)count, 0, r->correlations, (int)p);
  for (size_t j = 0; j < p; j++) r->correlations[j * p + j] = 1;
  return status;
}

// How a row fares under a relation.
typedef struct {
  double residual;
  double size;     // the sum of its terms' sizes
  double bound;    // the most that its cells' rounding can give
  double variance; // what that rounding gives on average
  double unknown;  // the most that its missing cells can give
} Residual;

static Residual residual_of(const Relations *r, const Relation *relation, const Dataset *data,
                            size_t row) {
  Residual own = {0};
  for (size_t j = 0; j < r->p; j++) {
    double factor = relation->coefficients[j] / r->sample.scale[j], value = data->values[j][row];
    if (factor == 0) continue;
    if (isnan(value)) {
      own.unknown += FAR * fabs(factor) * sqrt(r->moments[j].variance);
      continue;
    }
    double term = factor * (value - r->sample.center[j]);
    double error = r->digits ? fabs(factor) * digits_error(r->digits[j], value) : 0;
    own.residual += term;
    own.size += fabs(term);
    own.bound += error;
    own.variance += error * error / 3;
  }
  return own;
}

// The coefficients have errors of their own, which grow with the size of a row's terms.
// docs/methods.md: Dependent columns.
static bool holds_in(const Relations *r, const Relation *relation, const Dataset *data) {
  double slack = FAR * (EXACT + relation->deviation / sqrt((double)r->sample.rows));
  bool fails = false;
  for (size_t i = 0; i < data->rows && !fails; i++) {
    if (data == r->data && !has_weight(r, i)) continue;
    Residual own = residual_of(r, relation, data, i);
    double rounding = fmin(own.bound, FAR * relation->rounding * sqrt(own.variance));
    fails = fabs(own.residual) > rounding + own.unknown + slack * (1 + own.size) / 2;
  }
  return !shard_any(data->shard, fails);
}

// Which column of a relation to leave out: a total, whose sign no other term has and whose parts
// all count alike; of two columns, the one with fewer cells; and otherwise the one that it was
// found for.
static size_t most_dispensable(const Relations *r, const Relation *relation, size_t found) {
  size_t counts[2] = {0}, last[2] = {0};
  double least = INFINITY, most = 0; // of the coefficients, in the data's units
  for (size_t j = 0; j < r->p; j++) {
    if (NEARLY * fabs(relation->coefficients[j]) < fmax(relation->deviation, EXACT)) continue;
    bool is_positive = relation->coefficients[j] > 0;
    counts[is_positive]++;
    last[is_positive] = j;
    least = fmin(least, fabs(relation->coefficients[j]) / r->sample.scale[j]);
    most = fmax(most, fabs(relation->coefficients[j]) / r->sample.scale[j]);
  }
  if (counts[0] == 1 && counts[1] == 1)
    return r->moments[last[0]].count < r->moments[found].count ? last[0] : found;
  return counts[0] == 1 && most < (1 + NEARLY) * least ? last[0] : found;
}

// Extends the Cholesky factor of the earlier columns by column j, and returns its residual
// variance. A column that is left out of the factor has a 0 on its diagonal.
static double extend_factor(const Relations *r, size_t j, double *factor) {
  double *row = factor + j * r->p;
  for (size_t k = 0; k < j; k++) {
    const double *other = factor + k * r->p;
    double rest = r->correlations[j * r->p + k] - kernels()->dot((int)k, row, other);
    row[k] = other[k] > 0 ? rest / other[k] : 0;
  }
  return 1 - kernels()->dot((int)j, row, row);
}

// Column j less its regression on the earlier columns of the factor.
static void regress_on_earlier(const Relations *r, size_t j, const double *factor,
                               double *coefficients) {
  memset(coefficients, 0, r->p * sizeof *coefficients);
  for (size_t k = 0; k < j; k++) coefficients[k] = -factor[j * r->p + k];
  for (size_t k = j; k-- > 0;) {
    const double *row = factor + k * r->p;
    if (row[k] == 0) continue;
    coefficients[k] /= row[k];
    cblas_daxpy((int)k, -coefficients[k], row, 1, coefficients, 1);
  }
  coefficients[j] = 1;
}

// Marks in `is_flat` the columns that the sample gives no room, whether or not all the rows agree.
// docs/methods.md: Dependent columns.
static void find_exact(const Relations *r, double *factor, Relation relation, bool *is_flat,
                       bool *is_dependent) {
  for (size_t j = 0; j < r->p; j++) {
    double variance = is_dependent[j] ? 0 : extend_factor(r, j, factor);
    is_flat[j] = variance < EXACT * EXACT;
    factor[j * r->p + j] = is_flat[j] ? 0 : sqrt(variance);
    if (!is_flat[j] || is_dependent[j]) continue;
    regress_on_earlier(r, j, factor, relation.coefficients);
    if (!holds_in(r, &relation, r->data)) continue;
    // The factor still holds a column that made way for a later one, and then cannot tell.
    bool is_current = true;
    for (size_t k = 0; k < j; k++)
      is_current &=
          !is_flat[k] || factor[k * r->p + k] == 0 || fabs(relation.coefficients[k]) < EXACT;
    size_t chosen = is_current ? most_dispensable(r, &relation, j) : j;
    is_flat[j] = false;
    is_flat[chosen] = true;
    is_dependent[chosen] = true;
  }
}

// The inverse of the correlations among the columns that have room. False if there is none.
static bool invert(const Relations *r, const bool *is_flat, double *work, double *inverse) {
  size_t p = r->p;
  for (size_t j = 0; j < p; j++)
    for (size_t k = 0; k <= j; k++)
      work[j * p + k] = is_flat[j] || is_flat[k] ? j == k : r->correlations[j * p + k];
  if (!cholesky((int)p, work)) return false;
  triangle_invert((int)p, work);
  triangle_gram((int)p, work, inverse);
  return true;
}

// Makes the inverse that of the other columns. `work` holds a row.
static void remove_from_inverse(size_t p, size_t column, double *inverse, double *work) {
  memcpy(work, inverse + column * p, p * sizeof *work);
  cblas_dger(CblasRowMajor, (int)p, (int)p, -1 / work[column], work, 1, work, 1, inverse, (int)p);
  for (size_t k = 0; k < p; k++) {
    inverse[column * p + k] = 0;
    inverse[k * p + column] = 0;
  }
}

// Whether column j, given all the others, has nothing left but rounding.
// docs/methods.md: Dependent columns.
static bool is_rounded_relation(const Relations *r, const double *inverse, size_t j,
                                Relation *relation) {
  const double *row = inverse + j * r->p;
  double count = (double)r->sample.rows, spare = count - (double)r->p, squares = 0;
  relation->deviation = sqrt(count / spare / row[j]);
  if (!(relation->deviation < NEARLY)) return false;
  for (size_t k = 0; k < r->p; k++) relation->coefficients[k] = row[k] / row[j];
  for (size_t i = 0; i < r->sample.rows && squares <= LEEWAY * LEEWAY * spare; i++) {
    Residual own = residual_of(r, relation, &r->sample, i);
    squares += own.residual * own.residual / (own.variance + EXACT * EXACT);
  }
  relation->rounding = sqrt(squares / spare);
  return relation->rounding <= LEEWAY && holds_in(r, relation, r->data);
}

static bool is_any_nearly_dependent(const Relations *r, const double *inverse) {
  for (size_t j = 0; j < r->p; j++)
    if (inverse[j * r->p + j] * NEARLY * NEARLY > 1) return true;
  return false;
}

// Whether a column that stays gives the relation far more than its rounding, and that of its own.
// Along a smooth curve the neighbours of a column follow from theirs just as well.
static bool has_own_source(const Relations *r, const Relation *relation, const double *inverse) {
  for (size_t k = 0; k < r->p; k++) {
    double precision = inverse[k * r->p + k];
    if (precision > 0 &&
        NEARLY * fabs(relation->coefficients[k]) > relation->deviation * sqrt(precision))
      return true;
  }
  return false;
}

// Where most columns follow from the rest they trace a smooth curve too, and none is a total.
static Status find_rounded(Relations *r, Arena *arena, double *work, const bool *is_flat,
                           bool *is_dependent) {
  size_t p = r->p, kept = 0, found = 0;
  double *inverse = arena_doubles(arena, p * p);
  Relation *relations = arena_alloc(arena, p, sizeof *relations); // by the column that goes
  Digits *digits = arena_alloc(arena, p, sizeof *digits);
  if (arena->failed) return run_out_of_memory(r->run);
  if (!invert(r, is_flat, work, inverse) || !is_any_nearly_dependent(r, inverse)) return STATUS_OK;
  r->digits = digits;
  for (size_t j = 0; j < p; j++) {
    digits[j] = digits_find(r->sample.values[j], r->sample.rows);
    kept += !is_flat[j];
  }
  Relation relation = {.coefficients = work + p};
  for (size_t j = p; j-- > 0 && 2 * found <= kept;)
    while (!relations[j].coefficients && is_rounded_relation(r, inverse, j, &relation)) {
      size_t chosen = most_dispensable(r, &relation, j);
      relations[chosen] = relation;
      relation.coefficients = arena_doubles(arena, p);
      if (arena->failed) return run_out_of_memory(r->run);
      found++;
      remove_from_inverse(p, chosen, inverse, work);
    }
  if (2 * found > kept) return STATUS_OK;
  for (size_t j = 0; j < p; j++)
    is_dependent[j] |= relations[j].coefficients && has_own_source(r, &relations[j], inverse);
  return STATUS_OK;
}

static Status find_in_sample(Relations *r, Arena *arena, bool *is_dependent) {
  Status status = correlate(r, arena);
  double *factor = arena_doubles(arena, r->p * r->p);
  Relation relation = {.coefficients = arena_doubles(arena, r->p)};
  bool *is_flat = arena_alloc(arena, r->p, sizeof *is_flat);
  if (status || arena->failed) return status ? status : run_out_of_memory(r->run);
  find_exact(r, factor, relation, is_flat, is_dependent);
  if (r->sample.rows < r->p + SPARE_ROWS) return STATUS_OK;
  return find_rounded(r, arena, factor, is_flat, is_dependent);
}

// docs/methods.md: Dependent columns.
Status relations_find(Run *run, const Dataset *data, const double *weights, const Moments *moments,
                      bool *is_dependent) {
  SCOPED Arena arena = {0};
  Relations r = {
      .run = run, .data = data, .weights = weights, .moments = moments, .p = data->columns};
  size_t distinct = dataset_total_rows(data);
  if (r.p < 2) return STATUS_OK;
  if (r.p <= MOST_COLUMNS) {
    r.sample = dataset_spaced_rows(&arena, r.data, r.weights,
                                   (size_t)fmax(SAMPLED_ROWS, 2.0 * (double)r.p));
    distinct = keep_usable(&r, &arena, &r.sample);
  }
  if (arena.failed) return run_out_of_memory(run);
  if (distinct < LEAST_ROWS_FOR_COPIES) return STATUS_OK;
  Status status = copies_find(run, data, moments, is_dependent);
  if (status || r.sample.rows < r.p + SPARE_ROWS_IF_EXACT) return status;
  return find_in_sample(&r, &arena, is_dependent);
}
