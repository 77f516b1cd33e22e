// Columns of unordered categories, independent within a component: latent class analysis.
#include "mixture/density/density.h"
#include "mixture/model/held.h"
#include <math.h>
#include <string.h>

// Stands for the log of 0. It rules a component out, and yet a row that every component rules out
// goes to the one that does so in the fewest cells.
static const double IMPOSSIBLE_LOG = -200;

// EM never leaves a probability of 0, so a start's memberships are blurred by this fraction.
static const double OPENING_BLUR = 0.3;

// An extrapolated probability may fall to this fraction of the last one or of its frequency, and so
// never jumps to 0 unless EM does.
static const double STEEPEST_FALL = 0.3;

// A probability that changes by this much has moved as far as a mean does by its column's
// deviation.
static const double PROBABILITY_UNIT = 0.5;

// The levels of all the columns: the size of one component's parameters, and of its statistics.
static size_t level_count(const Term *term) {
  return term->size / term->components;
}

// A component's table has the log probabilities of each column, and then a 0 for a missing cell.
static size_t table_size(const Term *term) {
  return level_count(term) + term->columns;
}

static const Parameter *list_parameters(const Term *term) {
  (void)term;
  static const Parameter parameters[] = {{.name = "probabilities", .extent = PER_LEVEL}, {0}};
  return parameters;
}

static double count_parameters(const Term *term, const Model *model) {
  (void)model;
  return (double)(term->components * (level_count(term) - term->columns));
}

static void *new_cache(Arena *arena, const Term *term, const Rows *rows) {
  (void)rows;
  return arena_doubles(arena, term->components * table_size(term) + CATEGORY_TABLE_PADDING);
}

static bool prepare(TermPoint *point, double *log_constants) {
  (void)log_constants;
  const Term *term = &point->term;
  const double *probabilities = point->parameters;
  double *table = point->cache, *entry = table, least = exp(IMPOSSIBLE_LOG);
  for (int g = 0; g < term->components; g++)
    for (int j = 0; j < term->columns; j++) {
      for (int k = 0; k < term->levels[j]; k++, probabilities++)
        *entry++ = *probabilities > least ? *probabilities : least;
      *entry++ = 1;
    }
  kernels()->logarithms((int)(entry - table), table, table);
  return true;
}

// docs/methods.md: Categories.
static void add_logs(const TermPoint *point, Batch *batch, void *scratch) {
  (void)scratch;
  const Term *term = &point->term;
  kernels()->add_category_logs(batch_cells(batch, term), term->levels, point->cache,
                               table_size(term), term->components, batch->logs);
}

static size_t count_statistics(const Term *term, const Rows *rows) {
  (void)rows;
  return term->size;
}

static void add_statistics(const TermPoint *point, Batch *batch, void *scratch, double *sums) {
  (void)scratch;
  const Term *term = &point->term;
  kernels()->count_categories(batch_cells(batch, term), term->levels, batch->posterior,
                              term->components, level_count(term), sums);
}

static double sum_of(const double *values, int count) {
  double sum = 0;
  for (int k = 0; k < count; k++) sum += values[k];
  return sum;
}

static void open_estimator(Arena *arena, const Term *term, Estimator *estimator) {
  (void)arena;
  estimator->climbs_slowly = term->first_column == 0; // with no plain numbers to part the groups
}

static void start(const Estimator *estimator, const Mixture *warm_start, Stream *stream,
                  TermPoint *to) {
  (void)estimator, (void)stream;
  const Term *term = &to->term;
  double *probabilities = to->coordinates;
  if (warm_start) {
    memcpy(probabilities, mixture_parameter(warm_start, "probabilities", 0),
           term->size * sizeof(double));
    return;
  }
  for (int g = 0; g < term->components; g++)
    for (int j = 0; j < term->columns; j++)
      for (int k = 0; k < term->levels[j]; k++) *probabilities++ = 1.0 / term->levels[j];
}

// The prior's rows are spread evenly over a column's levels. docs/methods.md: The prior.
static void add_prior_rows(const Estimator *estimator, Cycle next, TermPoint *point) {
  (void)next;
  const ConjugatePrior *prior = estimator->model->prior;
  if (!prior) return;
  const Term *term = &point->term;
  double *counts = point->statistics;
  for (int g = 0; g < term->components; g++)
    for (int j = 0; j < term->columns; j++)
      for (int k = 0; k < term->levels[j]; k++) *counts++ += prior->rows / term->levels[j];
}

static double log_prior(const Estimator *estimator, const TermPoint *point) {
  const ConjugatePrior *prior = estimator->model->prior;
  if (!prior) return 0;
  const Term *term = &point->term;
  const double *logs = point->cache;
  double sum = 0;
  for (int g = 0; g < term->components; g++)
    for (int j = 0; j < term->columns; j++) {
      int levels = term->levels[j];
      sum += sum_of(logs, levels) / levels + log(levels);
      logs += levels + 1;
    }
  return prior->rows * sum;
}

// A column that a component has no cell of keeps its probabilities. docs/methods.md: Categories.
static void update(const Estimator *estimator, const TermPoint *from, Step step, TermPoint *to) {
  (void)estimator;
  const Term *term = &to->term;
  const double *counts = from->statistics;
  double *probabilities = to->coordinates, blur = step.cycle == CYCLE_OPENING ? OPENING_BLUR : 0;
  for (int g = 0; g < term->components; g++)
    for (int j = 0; j < term->columns; j++) {
      int levels = term->levels[j];
      double total = sum_of(counts, levels);
      if (total > 0)
        for (int k = 0; k < levels; k++)
          probabilities[k] = (1 - blur) * counts[k] / total + blur / levels;
      counts += levels;
      probabilities += levels;
    }
}

static FitStatus realize(const Estimator *estimator, const TermPoint *previous, StepKind kind,
                         TermPoint *point) {
  (void)estimator;
  const Term *term = &point->term;
  double *probabilities = point->coordinates;
  if (kind == STEP_BOLD)
    for (size_t i = 0; i < term->size; i++) {
      double frequency = previous->statistics[i] / previous->tallies[i / level_count(term)].count;
      double least = STEEPEST_FALL * fmin(previous->parameters[i], frequency);
      if (!(probabilities[i] > least)) probabilities[i] = least;
    }
  for (int g = 0; g < term->components; g++)
    for (int j = 0; j < term->columns; j++) {
      double inverse_total = 1 / sum_of(probabilities, term->levels[j]);
      for (int k = 0; k < term->levels[j]; k++) *probabilities++ *= inverse_total;
    }
  memcpy(point->parameters, point->coordinates, term->size * sizeof(double));
  return FIT_SOUND;
}

static void find_units(const Estimator *estimator, const Term *term, double *units) {
  (void)estimator;
  for (size_t i = 0; i < term->size; i++) units[i] = PROBABILITY_UNIT;
}

// Categories alone can tell apart no more parameters than their cross table has free cells.
static FitStatus check_model(const Problem *problem, Model *model) {
  const Rows *rows = &problem->rows;
  double cells = 1, free_levels = 0;
  for (int j = 0; j < rows->data.columns; j++) {
    if (rows->levels[j] == 0) return FIT_SOUND;
    cells *= rows->levels[j];
    free_levels += rows->levels[j] - 1;
  }
  double unknown_groups = model->groups - rows->known_classes;
  double wanted = unknown_groups * (free_levels + 1) - (model->held ? model->held->count : 0);
  return wanted > cells ? fit_flaw(FIT_UNIDENTIFIED) : FIT_SOUND;
}

// A cell's deviance, -2 log p, is shifted to have the mean and the variance of a chi-square.
static void add_deviance(const double *probabilities, const double *logs, int levels, int level,
                         double *distance, double *dimension) {
  double mean = 0, square = 0;
  for (int k = 0; k < levels; k++) {
    mean += probabilities[k] * -2 * logs[k];
    square += probabilities[k] * 4 * logs[k] * logs[k];
  }
  double degrees = fmax(square - mean * mean, 0) / 2;
  *distance += -2 * logs[level] - mean + degrees;
  *dimension += degrees;
}

static int likeliest_level(const TermPoint *point, const Batch *batch, int i, size_t first,
                           int levels) {
  int best = 0;
  double highest = 0;
  for (int k = 0; k < levels; k++) {
    double chance = 0;
    for (int g = 0; g < point->term.components; g++)
      chance += batch->posterior[tile_offset(g) + i] *
                point->parameters[g * level_count(&point->term) + first + k];
    if (chance > highest) best = k;
    highest = fmax(highest, chance);
  }
  return best;
}

// A chi-square of fewer degrees lies mostly below its mean, where the likeliest row of a nearly
// pure class is. That row would count as atypical, or with no degrees as having no cell.
static const double LEAST_DIMENSIONS = 1;

static void answer_row(const TermPoint *point, const Batch *batch, int i, int label,
                       const Answers *answers) {
  const Term *term = &point->term;
  const double *probabilities = point->parameters + label * level_count(term);
  const double *table = (const double *)point->cache + label * table_size(term);
  size_t row = batch->index[i], first = 0;
  bool has_deviance = false;
  for (int j = 0; j < term->columns; j++) {
    double cell = tile_column(batch->tile, term->first_column + j)[i];
    if (isnan(cell) && answers->imputed)
      answers->imputed[term->first_column + j][row] =
          likeliest_level(point, batch, i, first, term->levels[j]);
    if (!isnan(cell) && answers->distances) {
      add_deviance(probabilities + first, table + first + j, term->levels[j], (int)cell,
                   answers->distances + row, answers->dimensions + row);
      has_deviance = true;
    }
    first += term->levels[j];
  }
  if (has_deviance) answers->dimensions[row] = fmax(answers->dimensions[row], LEAST_DIMENSIONS);
}

static void answer(const TermPoint *point, const Batch *batch, void *scratch, const double *labels,
                   const Answers *answers) {
  (void)scratch;
  if (!answers->distances && !answers->imputed) return;
  for (int i = 0; i < batch->count; i++) answer_row(point, batch, i, (int)labels[i], answers);
}

static void draw(const Term *term, const double *parameters, int component, Stream *stream,
                 double *cells) {
  const double *probabilities = parameters + component * level_count(term);
  for (int j = 0; j < term->columns; j++) {
    cells[j] = (double)stream_choose(stream, probabilities, term->levels[j], 1);
    probabilities += term->levels[j];
  }
}

const Density categorical_density = {
    .name = "categorical",
    .list_parameters = list_parameters,
    .count_parameters = count_parameters,
    .new_cache = new_cache,
    .prepare = prepare,
    .add_logs = add_logs,
    .count_statistics = count_statistics,
    .add_statistics = add_statistics,
    .finish_statistics = add_prior_rows,
    .log_prior = log_prior,
    .open = open_estimator,
    .start = start,
    .update = update,
    .realize = realize,
    .find_units = find_units,
    .check_model = check_model,
    .answer = answer,
    .draw = draw,
};
