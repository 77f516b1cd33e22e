// Weights that depend on covariates: a multinomial logit. With x a row's standardized covariates,
//
//   p(group | x) is in proportion to weight x exp(intercept + slopes . x)
//
// The weights stay the groups' shares of all the rows, which the other terms and the search rely
// on. A coordinate holds the whole constant, log weight + intercept.
#include "mixture/density/covariates.h"

#include "mixture/density/density.h"
#include "numeric/linalg.h"
#include <math.h>
#include <string.h>

// Times the rows: it makes the equations regular, although a shift of all groups changes nothing.
static const double RIDGE = 1e-9;

// Where a covariate separates the groups, Newton's step has no bound. No coefficient moves farther.
static const double LONGEST_STEP = 4;

// The slope of rows that lack a covariate has a Gaussian prior of this precision. Without it, a few
// such rows would rule a group out for all later ones.
static const double GAP_PRECISION = 0.5;

static const Parameter *list_parameters(const Term *term) {
  (void)term;
  static const Parameter parameters[] = {
      {.name = "intercept", .extent = ONE_NUMBER},
      {.name = "slopes", .extent = PER_COVARIATE, .is_beside_previous = true},
      {0}};
  return parameters;
}

// One group's coefficients.
static size_t width_of(const Term *term) {
  return 1 + (size_t)term->columns;
}

static double count_parameters(const Term *term, const Model *model) {
  (void)model;
  return (term->components - 1) * term->columns;
}

// A row that lacks a covariate is at the centre of them all, and has 1 in the indicator of such
// rows, which is the term's last column. False if the term has none, and so cannot tell the row's
// odds.
static bool read_row(const Term *term, const Covariates *covariates, size_t row, size_t step,
                     double *cells) {
  bool has_gap = false;
  for (int j = 0; j < covariates->read; j++) {
    cells[j * step] = (covariates->values[j][row] - covariates->center[j]) / covariates->scale[j];
    has_gap |= isnan(cells[j * step]);
  }
  for (int j = has_gap ? 0 : covariates->read; j < term->columns; j++)
    cells[j * step] = has_gap && j == covariates->read;
  return !has_gap || term->columns > covariates->read;
}

// Tiles.
typedef struct {
  double *design;  // 1, and then the covariates; all 0 where the odds cannot be told
  double *odds;    // of each group, as logs
  double *chances; // of each group
  double *log_totals, *masses, *work;
  double *zeros, *unused_sums;
} Logit;

static void *new_scratch(Arena *arena, const Term *term, const Batch *batch) {
  (void)batch;
  Logit *own = arena_alloc(arena, 1, sizeof *own);
  if (!own) return NULL;
  *own = (Logit){.design = arena_doubles(arena, tile_offset(1 + term->columns)),
                 .odds = arena_doubles(arena, tile_offset(term->components)),
                 .chances = arena_doubles(arena, tile_offset(term->components)),
                 .log_totals = arena_doubles(arena, TILE_STRIDE),
                 .masses = arena_doubles(arena, TILE_STRIDE),
                 .work = arena_doubles(arena, TILE_STRIDE),
                 .zeros = arena_doubles(arena, width_of(term)),
                 .unused_sums = arena_doubles(arena, width_of(term))};
  return own;
}

static bool prepare(TermPoint *point, double *log_constants) {
  (void)point, (void)log_constants;
  return true;
}

static void find_odds(const TermPoint *point, int rows, int group, const Logit *own) {
  size_t width = width_of(&point->term);
  double *odds = own->odds + tile_offset(group);
  kernels()->fill(rows, log(point->weights[group]), odds);
  for (size_t j = 0; j < width; j++) {
    double coefficient = point->parameters[group * width + j];
    const double *cells = own->design + j * TILE_STRIDE;
    for (int i = 0; i < rows; i++) odds[i] += coefficient * cells[i];
  }
}

// Rows without covariates keep the plain weights. docs/methods.md: Covariates.
static void add_logs(const TermPoint *point, Batch *batch, void *scratch) {
  const Logit *own = scratch;
  const Covariates *covariates = &batch->rows->covariates;
  int rows = batch->tile.rows;
  if (covariates->read == 0) return;
  for (int i = 0; i < batch->count; i++)
    own->design[i] = read_row(&point->term, covariates, batch->index[i], TILE_STRIDE,
                              own->design + TILE_STRIDE + i);
  for (int g = 0; g < point->groups; g++) find_odds(point, rows, g, own);
  kernels()->normalize(rows, point->groups, LOWEST_LOG, own->odds, own->chances, own->log_totals);
  for (int g = 0; g < point->groups; g++) {
    if (point->weights[g] == 0) continue;
    double log_weight = log(point->weights[g]), *logs = batch->logs + tile_offset(g);
    const double *odds = own->odds + tile_offset(g);
    for (int i = 0; i < rows; i++) logs[i] += odds[i] - log_weight - own->log_totals[i];
  }
}

// The statistics are the gradient, and then matrices of sums of x x' over the groups' rows: a plain
// one, and for each pair of groups one that is weighted by the product of their chances.
static size_t matrix_offset(const Term *term, size_t index) {
  return term->size + index * width_of(term) * width_of(term);
}

static size_t pair_offset(const Term *term, size_t later, size_t earlier) {
  return matrix_offset(term, 1 + later * (later - 1) / 2 + earlier);
}

static size_t count_statistics(const Term *term, const Rows *rows) {
  (void)rows;
  return pair_offset(term, term->components, 0);
}

static void add_gradient(const Logit *own, Tile design, const double *posterior,
                         const double *chances, double *gradient) {
  for (int i = 0; i < design.rows; i++) own->work[i] = posterior[i] - own->masses[i] * chances[i];
  for (int j = 0; j < design.columns; j++)
    gradient[j] += kernels()->dot(design.rows, own->work, tile_column(design, j));
}

static void add_statistics(const TermPoint *point, Batch *batch, void *scratch, double *sums) {
  const Logit *own = scratch;
  const Term *term = &point->term;
  Tile design = {.values = own->design, .rows = batch->tile.rows, .columns = 1 + term->columns};
  kernels()->fill(design.rows, 0, own->masses);
  for (int g = 0; g < point->groups; g++)
    for (int i = 0; i < design.rows; i++) own->masses[i] += batch->posterior[tile_offset(g) + i];
  kernels()->dense_scatter(design, own->zeros, own->masses, own->unused_sums,
                           sums + matrix_offset(term, 0));
  for (int g = 0; g < point->groups; g++) {
    const double *chances = own->chances + tile_offset(g);
    add_gradient(own, design, batch->posterior + tile_offset(g), chances,
                 sums + g * width_of(term));
    for (int h = 0; h < g; h++) {
      for (int i = 0; i < design.rows; i++)
        own->work[i] = own->masses[i] * chances[i] * own->chances[tile_offset(h) + i];
      kernels()->dense_scatter(design, own->zeros, own->work, own->unused_sums,
                               sums + pair_offset(term, g, h));
    }
  }
}

// The state is room for a step and its matrix.
static void open(Arena *arena, const Term *term, Estimator *estimator) {
  estimator->state = arena_doubles(arena, term->size * (1 + term->size));
}

// Sets the coordinates from parameters, which may be NULL for zeros, at the coordinates' weights.
static void place(const double *parameters, TermPoint *to) {
  for (size_t i = 0; i < to->term.size; i++) to->coordinates[i] = parameters ? parameters[i] : 0;
  for (int g = 0; g < to->groups; g++)
    to->coordinates[g * width_of(&to->term)] += log(to->coordinate_weights[g]);
}

static void start(const Estimator *estimator, const Mixture *warm_start, Stream *stream,
                  TermPoint *to) {
  (void)estimator, (void)stream;
  place(warm_start ? mixture_parameter(warm_start, "intercept", 0) : NULL, to);
}

// Adds factor x scatter to the blocks (g, g) and (h, h), and takes it from the block (g, h).
static void add_pair(const Term *term, size_t g, size_t h, double factor, const double *scatter,
                     double *matrix) {
  size_t width = width_of(term), size = term->size;
  for (size_t a = 0; a < width; a++)
    for (size_t b = 0; b < width; b++) {
      double entry = factor * scatter[a >= b ? a * width + b : b * width + a];
      matrix[(g * width + a) * size + g * width + b] += entry;
      matrix[(h * width + a) * size + h * width + b] += entry;
      matrix[(g * width + a) * size + h * width + b] -= entry;
    }
}

// A bold step takes minus the Hessian. A safe one takes Böhning's (1992) bound on that, in which
// every product of two chances is 1 / (2 groups).
static void fill_curvature(const TermPoint *from, bool is_bold, double ridge, double *matrix) {
  const Term *term = &from->term;
  memset(matrix, 0, term->size * term->size * sizeof *matrix);
  for (size_t i = 0; i < term->size; i++) matrix[i * term->size + i] = ridge;
  for (int g = 0; g < from->groups; g++)
    for (int h = 0; h < g; h++) {
      size_t offset = is_bold ? pair_offset(term, g, h) : matrix_offset(term, 0);
      add_pair(term, g, h, is_bold ? 1 : 0.5 / from->groups, from->statistics + offset, matrix);
    }
}

static double gap_precision(const Estimator *estimator, const Term *term) {
  return term->columns > estimator->problem->rows.covariates.read ? GAP_PRECISION : 0;
}

static double log_prior(const Estimator *estimator, const TermPoint *point) {
  const Term *term = &point->term;
  double squares = 0;
  for (size_t i = term->columns; i < term->size; i += width_of(term))
    squares += point->parameters[i] * point->parameters[i];
  return -gap_precision(estimator, term) * squares / 2;
}

static void add_prior(const TermPoint *from, double precision, double *gradient, double *matrix) {
  const Term *term = &from->term;
  for (size_t i = term->columns; i < term->size; i += width_of(term)) {
    gradient[i] -= precision * from->parameters[i];
    matrix[i * term->size + i] += precision;
  }
}

// docs/methods.md: Covariates.
static void update(const Estimator *estimator, const TermPoint *from, Step step, TermPoint *to) {
  if (step.cycle == CYCLE_OPENING) {
    place(from->parameters, to);
    return;
  }
  size_t size = to->term.size;
  double *change = estimator->state, *matrix = change + size, longest = LONGEST_STEP;
  fill_curvature(from, step.kind == STEP_BOLD, RIDGE * estimator->problem->count, matrix);
  memcpy(change, from->statistics, size * sizeof *change);
  add_prior(from, gap_precision(estimator, &from->term), change, matrix);
  if (!cholesky((int)size, matrix)) return;
  cholesky_solve((int)size, matrix, change);
  for (size_t i = 0; i < size; i++) longest = fmax(longest, fabs(change[i]));
  for (size_t i = 0; i < size; i++) to->coordinates[i] += change[i] * LONGEST_STEP / longest;
}

static FitStatus realize(const Estimator *estimator, const TermPoint *previous, StepKind kind,
                         TermPoint *point) {
  (void)estimator, (void)previous, (void)kind;
  memcpy(point->parameters, point->coordinates, point->term.size * sizeof(double));
  for (int g = 0; g < point->groups; g++)
    point->parameters[g * width_of(&point->term)] -= log(point->weights[g]);
  return FIT_SOUND;
}

const Density covariates_density = {
    .name = "covariates",
    .list_parameters = list_parameters,
    .count_parameters = count_parameters,
    .new_scratch = new_scratch,
    .prepare = prepare,
    .add_logs = add_logs,
    .count_statistics = count_statistics,
    .add_statistics = add_statistics,
    .open = open,
    .start = start,
    .update = update,
    .realize = realize,
    .log_prior = log_prior,
};

void covariates_chances(const Mixture *mixture, const Covariates *covariates, size_t row,
                        double *chances) {
  const Term *term = form_find(&mixture->form, "slopes");
  int groups = mixture->form.groups;
  double cells[MOST_COVARIATES + 1], highest = -INFINITY, total = 0;
  memcpy(chances, mixture_weights(mixture), groups * sizeof *chances);
  if (!term || covariates->read == 0 || !read_row(term, covariates, row, 1, cells)) return;
  for (int g = 0; g < groups; g++) {
    const double *own = mixture->values + term->offset + g * width_of(term);
    chances[g] = log(chances[g]) + own[0] + kernels()->dot(term->columns, own + 1, cells);
    highest = fmax(highest, chances[g]);
  }
  for (int g = 0; g < groups; g++) {
    chances[g] = exp(chances[g] - highest);
    total += chances[g];
  }
  for (int g = 0; g < groups; g++) chances[g] /= total;
}

void covariates_report(Mixture *mixture, const Covariates *covariates) {
  const Term *term = form_find(&mixture->form, "slopes");
  if (!term) return;
  size_t width = width_of(term);
  double *first = mixture->values + term->offset;
  for (int g = term->components - 1; g >= 0; g--) {
    double *own = first + g * width;
    for (size_t j = 0; j < width; j++) own[j] -= first[j];
    own[0] += log(mixture_weights(mixture)[g] / mixture_weights(mixture)[0]);
    for (int j = 0; j < covariates->read; j++) {
      own[1 + j] /= covariates->scale[j];
      own[0] -= own[1 + j] * covariates->center[j];
    }
  }
}
