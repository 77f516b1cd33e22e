// A uniform background: one density for any row, over the cells that it
// has. The box gives that density its height and its draws their range. It holds outside the box
// too, so that the farther a row lies from every group, the surer it is to be an outlier.
#include "mixture/density/density.h"
#include <math.h>

// Where no row needs the background its weight falls toward 0, and stops here: too little to move
// any likelihood, and enough for a row that no group explains.
static const double LEAST_WEIGHT = 1e-18;

// An extrapolation may shrink the weight by no more than this, since one that is nearly 0 grows
// back too slowly to look like a climb.
static const double MOST_SHRINKING = 10;

// As for the groups' weights.
static const double WEIGHT_UNIT = 0.3;

static const Parameter *list_parameters(const Term *term) {
  (void)term;
  static const Parameter parameters[] = {
      {.name = "background_weight", .extent = ONE_NUMBER, .is_common = true},
      {.name = "low", .extent = PER_COLUMN, .is_common = true},
      {.name = "width", .extent = PER_COLUMN, .is_common = true},
      {0}};
  return parameters;
}

enum { WEIGHT, LOWS };

static size_t first_width(const Term *term) {
  return LOWS + (size_t)term->columns;
}

static double count_parameters(const Term *term, const Model *model) {
  bool has_volume = term->columns > term->whole_columns;
  return 1 + (has_volume && model->blocks->background.is_learned);
}

// The cache holds the log of each width.
static void *new_cache(Arena *arena, const Term *term, const Rows *rows) {
  (void)rows;
  return arena_doubles(arena, term->columns);
}

// docs/methods.md: Uniform noise.
static bool prepare(TermPoint *point, double *log_constants) {
  double weight = point->parameters[WEIGHT], *log_widths = point->cache;
  for (int g = 0; g < point->groups; g++) log_constants[g] += log1p(-weight);
  log_constants[point->groups] += log(weight);
  for (int j = 0; j < point->term.columns; j++) {
    log_widths[j] = log(point->parameters[first_width(&point->term) + j]);
    log_constants[point->groups] -= log_widths[j];
  }
  return true;
}

// A missing cell gives its column's width back.
static void add_logs(const TermPoint *point, Batch *batch, void *scratch) {
  (void)scratch;
  const double *log_widths = point->cache;
  double *logs = batch->logs + tile_offset(point->groups);
  int first = batch_has_gaps(batch) ? 0 : batch->numbers.columns;
  for (int j = first; j < point->term.columns; j++) {
    const double *cells = tile_column(batch->tile, j);
    for (int i = 0; i < batch->count; i++) logs[i] += isnan(cells[i]) ? log_widths[j] : 0;
  }
}

// A run opens with at least one row's worth, so that the background can grow if it should.
static double opening_weight(const Estimator *estimator, double weight) {
  return fmax(weight, 1 / (estimator->problem->count + 1));
}

static void start(const Estimator *estimator, const Mixture *warm_start, Stream *stream,
                  TermPoint *to) {
  (void)stream;
  const Background *box = &estimator->model->blocks->background;
  const double *weight = warm_start ? mixture_parameter(warm_start, "background_weight", 0) : NULL;
  to->coordinates[WEIGHT] = opening_weight(estimator, weight ? *weight : 0);
  for (int j = 0; j < to->term.columns; j++) {
    int given = estimator->problem->column_order[j];
    to->coordinates[LOWS + j] = box->low[given];
    to->coordinates[first_width(&to->term) + j] = box->width[given];
  }
}

static void update(const Estimator *estimator, const TermPoint *from, Step step, TermPoint *to) {
  double total = 0;
  for (int g = 0; g <= from->groups; g++) total += from->tallies[g].count;
  double weight = from->tallies[from->groups].count / total;
  to->coordinates[WEIGHT] =
      step.cycle == CYCLE_OPENING ? opening_weight(estimator, weight) : weight;
}

static FitStatus realize(const Estimator *estimator, const TermPoint *previous, StepKind kind,
                         TermPoint *point) {
  (void)estimator;
  double least = kind == STEP_BOLD ? previous->parameters[WEIGHT] / MOST_SHRINKING : 0;
  point->coordinates[WEIGHT] = fmax(point->coordinates[WEIGHT], fmax(least, LEAST_WEIGHT));
  for (size_t i = 0; i < point->term.size; i++) point->parameters[i] = point->coordinates[i];
  return point->parameters[WEIGHT] < 1 ? FIT_SOUND : fit_flaw(FIT_EMPTIED);
}

static void find_units(const Estimator *estimator, const Term *term, double *units) {
  (void)estimator, (void)term;
  units[WEIGHT] = WEIGHT_UNIT;
}

// A missing count arrives as the groups' expectation. Even odds change no likeliest category.
static void impute_counts(const TermPoint *point, const Batch *batch, double *const *imputed) {
  const Term *term = &point->term;
  const double *posterior = batch->posterior + tile_offset(point->groups);
  for (int j = term->columns - term->whole_columns; j < term->columns; j++) {
    if (term->levels[j] > 0) continue;
    double middle = (point->parameters[first_width(term) + j] - 1) / 2;
    for (int i = 0; i < batch->count; i++) {
      double *cell = &imputed[j][batch->index[i]];
      if (isnan(tile_column(batch->tile, j)[i])) *cell += posterior[i] * (middle - *cell);
    }
  }
}

// The background expects a missing number in the middle of its box.
static void answer(const TermPoint *point, const Batch *batch, void *scratch, const double *labels,
                   const Answers *answers) {
  (void)scratch, (void)labels;
  if (!answers->imputed) return;
  impute_counts(point, batch, answers->imputed);
  const double *posterior = batch->posterior + tile_offset(point->groups);
  const double *lows = point->parameters + LOWS;
  const double *widths = point->parameters + first_width(&point->term);
  for (int i = 0; i < batch->count; i++)
    for (int gap = 0; gap < batch->gaps.counts[i]; gap++) {
      int j = batch_gap_column(batch, i, gap);
      answers->imputed[j][batch->index[i]] += posterior[i] * (lows[j] + widths[j] / 2);
    }
}

static void draw(const Term *term, const double *parameters, int component, Stream *stream,
                 double *cells) {
  (void)component;
  for (int j = 0; j < term->columns; j++) {
    cells[j] = parameters[LOWS + j] + parameters[first_width(term) + j] * stream_uniform(stream);
    if (j >= term->columns - term->whole_columns) cells[j] = floor(cells[j]);
  }
}

const Density uniform_density = {
    .name = "uniform",
    .list_parameters = list_parameters,
    .count_parameters = count_parameters,
    .new_cache = new_cache,
    .prepare = prepare,
    .add_logs = add_logs,
    .start = start,
    .update = update,
    .realize = realize,
    .find_units = find_units,
    .answer = answer,
    .draw = draw,
};
