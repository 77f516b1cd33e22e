#include "mixture/evidence/replicate.h"

#include "mixture/predict/draw.h"
#include <gsl/gsl_randist.h>
#include <math.h>

// Up to this many draws for each distinct row, picking them one by one beats binomial draws.
enum { FEW_DRAWS = 4 };

// The row of each draw, if the weights count rows. Fractions are carried on to the next row.
static size_t *list_copies(Arena *arena, const Problem *problem, size_t count) {
  size_t *copies = arena_alloc(arena, count, sizeof *copies);
  if (!copies) return NULL;
  const Rows *rows = &problem->rows;
  double reached = rows->weights[0], step = problem->count / (double)count;
  for (size_t i = 0, row = 0; i < count; i++) {
    while (reached < ((double)i + 0.5) * step && row + 1 < rows->data.rows) {
      row++;
      reached += rows->weights[row];
    }
    copies[i] = row;
  }
  return copies;
}

static bool are_few_whole(const Problem *problem) {
  const Rows *rows = &problem->rows;
  for (size_t i = 0; i < rows->data.rows; i++)
    if (rows->weights[i] != (double)(size_t)rows->weights[i]) return false;
  return problem->count <= FEW_DRAWS * (double)rows->data.rows;
}

static void draw_one_by_one(Arena *arena, const Problem *problem, Stream *stream, double *counts) {
  size_t count = (size_t)problem->count;
  const size_t *copies = list_copies(arena, problem, count);
  if (!copies) return;
  for (size_t i = 0; i < count; i++) counts[copies[stream_below(stream, count)]]++;
}

// GSL counts in unsigned integers. Beyond those a binomial is Gaussian, or else Poisson.
static double draw_binomial(Stream *stream, double trials, double chance) {
  gsl_rng rng = stream_gsl(stream);
  double mean = trials * chance;
  if (trials <= INT32_MAX) return gsl_ran_binomial(&rng, chance, (unsigned)trials);
  if (mean < sqrt(INT32_MAX)) return gsl_ran_poisson(&rng, mean);
  return fmin(round(mean + sqrt(mean * (1 - chance)) * stream_normal(stream)), trials);
}

static void draw_multinomial(const Problem *problem, Stream *stream, double *counts) {
  const Rows *rows = &problem->rows;
  double trials = round(problem->count), weight_left = problem->count;
  for (size_t i = 0; i < rows->data.rows; i++) {
    double chance = rows->weights[i] / fmax(weight_left, rows->weights[i]);
    counts[i] = draw_binomial(stream, trials, chance);
    trials -= counts[i];
    weight_left -= rows->weights[i];
  }
}

static void draw_dirichlet(const Problem *problem, Stream *stream, double *weights) {
  const Rows *rows = &problem->rows;
  stream_dirichlet(stream, rows->weights, rows->data.rows, weights);
  for (size_t i = 0; i < rows->data.rows; i++) weights[i] *= problem->count;
}

static Status reweigh(Run *run, Arena *arena, const Recipe *recipe, Stream *stream, Rows *rows) {
  const Problem *problem = &recipe->origin->problem;
  double *weights = arena_doubles(arena, rows->data.rows);
  if (!weights) return run_out_of_memory(run);
  rows->weights = weights;
  if (recipe->kind == REPLICATE_REWEIGHTED)
    draw_dirichlet(problem, stream, weights);
  else if (are_few_whole(problem))
    draw_one_by_one(arena, problem, stream, weights);
  else
    draw_multinomial(problem, stream, weights);
  return arena->failed ? run_out_of_memory(run) : STATUS_OK;
}

// Test arena->failed afterwards.
static double **new_columns(Arena *arena, size_t rows, int count) {
  double **columns = arena_alloc(arena, count, sizeof *columns);
  double *cells = arena_doubles(arena, rows * count);
  for (int j = 0; j < count && !arena->failed; j++) columns[j] = cells + j * rows;
  return columns;
}

// A new row keeps the class and the covariates of the row that it stands in for.
static void copy_conditions(Arena *arena, const Rows *from, const size_t *copies, Rows *to) {
  size_t count = to->data.rows;
  int32_t *known = from->known ? arena_alloc(arena, count, sizeof *known) : NULL;
  double **covariates = new_columns(arena, count, from->covariates.count);
  if (arena->failed) return;
  if (known)
    for (size_t i = 0; i < count; i++) known[i] = from->known[copies[i]];
  for (int j = 0; j < from->covariates.count; j++)
    for (size_t i = 0; i < count; i++) covariates[j][i] = from->covariates.values[j][copies[i]];
  to->known = known;
  to->covariates.values = (const double *const *)covariates;
}

// A number with heaps is missing if its event is, and also where the event has happened.
static void copy_gaps(const Origin *origin, const size_t *copies, const Draws *draws) {
  const Rows *rows = &origin->problem.rows;
  for (int j = 0; j < rows->data.columns; j++) {
    int given = origin->problem.column_order[j];
    int events = j < rows_numbers(rows) ? origin->given.heap_columns[given] : -1;
    const double *cells = rows->data.values[events < 0 ? j : events];
    for (size_t i = 0; i < draws->rows; i++)
      if (isnan(cells[copies[i]]) || (events >= 0 && draws->values[events][i] > 0))
        draws->values[j][i] = NAN;
  }
}

static double first_present(const Dataset *data, int column) {
  for (size_t i = 0; i < data->rows; i++)
    if (!isnan(data->values[column][i])) return data->values[column][i];
  return 0;
}

static void round_as_recorded(const Problem *problem, const Draws *draws) {
  for (int j = 0; j < rows_numbers(&problem->rows); j++) {
    double step = problem->ties[j].step, base = first_present(&problem->rows.data, j);
    double *cells = draws->values[j];
    if (step == 0) continue;
    for (size_t i = 0; i < draws->rows; i++)
      cells[i] = base + step * rint((cells[i] - base) / step);
  }
}

static Status simulate(Run *run, Arena *arena, const Recipe *recipe, Stream *stream, Rows *rows) {
  const Problem *problem = &recipe->origin->problem;
  size_t count = (size_t)round(problem->count);
  const size_t *copies = list_copies(arena, problem, count);
  if (!copies) return run_out_of_memory(run);
  rows->data.rows = count;
  copy_conditions(arena, &problem->rows, copies, rows);
  Draws draws = {.rows = count,
                 .center = rows->data.center,
                 .scale = rows->data.scale,
                 .known = rows->known,
                 .covariates = rows->covariates,
                 .values = new_columns(arena, count, rows->data.columns),
                 .labels = arena_alloc(arena, count, sizeof(int32_t))};
  if (arena->failed) return run_out_of_memory(run);
  Status status = mixture_draw(run, recipe->mixture, stream, &draws);
  if (status) return status;
  copy_gaps(recipe->origin, copies, &draws);
  if (recipe->kind == REPLICATE_RECORDED) round_as_recorded(problem, &draws);
  rows->data.values = (const double *const *)draws.values;
  rows->weights = NULL;
  rows->tiles = NULL;
  rows->patterns = (Patterns){0};
  return STATUS_OK;
}

static Status scale_anew(Run *run, Arena *arena, const Problem *origin, Rows *rows) {
  Moments *moments = arena_alloc(arena, rows->data.columns, sizeof *moments);
  double *scale = arena_doubles(arena, rows->data.columns);
  if (arena->failed) return run_out_of_memory(run);
  Status status = dataset_moments(run, &rows->data, rows->weights, moments);
  for (int j = 0; j < rows->data.columns; j++) {
    bool has_spread = j < rows_numbers(rows) && moments[j].variance > 0;
    scale[j] = has_spread ? sqrt(moments[j].variance / origin->variance[j]) : 1;
  }
  rows->data.scale = scale;
  rows->tiles = NULL;
  return status;
}

// docs/methods.md: The bootstrap.
Status replicate_make(Run *run, Arena *arena, const Recipe *recipe, Stream *stream, Rows *rows) {
  *rows = recipe->origin->problem.rows;
  Status status = recipe->kind >= REPLICATE_SIMULATED ? simulate(run, arena, recipe, stream, rows)
                                                      : reweigh(run, arena, recipe, stream, rows);
  if (status || !recipe->needs_scaling) return status;
  return scale_anew(run, arena, &recipe->origin->problem, rows);
}
