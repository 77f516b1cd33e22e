// A power transformation of each plain number, common to all components. As a term, its log density
// is the log Jacobian, and it hands the transformed cells on to the elliptical term.
#include "data/anchors.h"
#include "mixture/density/elliptical/missing.h"
#include "mixture/density/power/climb.h"
#include <math.h>

// A column that is far from its origin hardly bends, and its power would swamp an extrapolation.
static const double MOST_POWER_UNIT = 100;

static const Parameter *list_parameters(const Term *term) {
  (void)term;
  static const Parameter parameters[] = {
      [POWER] = {.name = "power", .extent = PER_COLUMN, .is_common = true},
      [ORIGIN] = {.name = "origin", .extent = PER_COLUMN, .is_common = true},
      [PIVOT] = {.name = "pivot", .extent = PER_COLUMN, .is_common = true},
      [LOWER] = {.name = "lower", .extent = PER_COLUMN, .is_common = true},
      [UPPER] = {.name = "upper", .extent = PER_COLUMN, .is_common = true},
      {0}};
  return parameters;
}

static double count_parameters(const Term *term, const Model *model) {
  int count = 0;
  for (int j = 0; j < term->columns; j++) count += !is_power_held(model, j);
  return count;
}

static void *new_scratch(Arena *arena, const Term *term, const Batch *batch) {
  (void)batch;
  BentBatch *bent = arena_alloc(arena, 1, sizeof *bent);
  if (!bent) return NULL;
  bent->logs = arena_doubles(arena, tile_offset(term->columns));
  bent->bent = arena_doubles(arena, tile_offset(term->columns));
  bent->rates = arena_doubles(arena, tile_offset(term->columns));
  return bent;
}

// The kernels take a cell outside the range for the range's end.
static void mend_outside(int rows, const Curve *curve, const double *cells, const double *logs,
                         BentCells bent) {
  for (int i = 0; i < rows; i++) {
    if (!(cells[i] < curve->lower || cells[i] > curve->upper)) continue;
    bent.values[i] = curve_apply(curve, cells[i]);
    bent.log_slopes[i] += curve_log_slope(curve, cells[i]) - (curve->power - 1) * logs[i];
  }
}

static void add_logs(const TermPoint *point, Batch *batch, void *scratch) {
  BentBatch *own = scratch;
  int rows = batch->tile.rows;
  _Alignas(64) double log_jacobian[TILE_ROWS];
  kernels()->fill(rows, 0, log_jacobian);
  for (int j = 0; j < point->term.columns; j++) {
    Curve curve = curve_in(&point->term, point->parameters, j);
    const double *cells = tile_column(batch->tile, j);
    double *logs = own->logs + tile_offset(j);
    BentCells bent = {.values = own->bent + tile_offset(j),
                      .rates = own->rates + tile_offset(j),
                      .log_slopes = log_jacobian};
    bool is_any_outside = kernels()->log_ratios(rows, &curve, cells, logs);
    kernels()->bend_cells(rows, &curve, cells, logs, bent);
    if (is_any_outside) mend_outside(rows, &curve, cells, logs, bent);
  }
  batch->numbers.values = own->bent;
  for (int g = 0; g < point->term.components; g++)
    kernels()->add_column(rows, log_jacobian, batch->logs + tile_offset(g));
}

// A warm start keeps its curves, and one that has none is exact at power 1.
static void start(const Estimator *estimator, const Mixture *warm_start, Stream *stream,
                  TermPoint *to) {
  (void)stream;
  const double *given = warm_start ? mixture_parameter(warm_start, "power", 0) : NULL;
  size_t p = to->term.columns;
  for (size_t j = 0; j < p; j++) {
    Curve curve = given ? curve_in(&to->term, given, (int)j) : estimator->problem->anchors[j].curve;
    bool is_held = is_power_held(estimator->model, estimator->problem->column_order[j]);
    to->coordinates[POWER * p + j] = is_held || (warm_start && !given) ? 1 : curve.power;
    to->coordinates[ORIGIN * p + j] = curve.origin;
    to->coordinates[PIVOT * p + j] = curve.pivot;
    to->coordinates[LOWER * p + j] = curve.lower;
    to->coordinates[UPPER * p + j] = curve.upper;
  }
  to->memory[0] = 0;
}

static void find_units(const Estimator *estimator, const Term *term, double *units) {
  for (int j = 0; j < term->columns; j++)
    units[j] = fmin(1 / estimator->problem->anchors[j].spread, MOST_POWER_UNIT);
}

static double see_ties(const TermPoint *point, int column, double near, Ties *ties) {
  Curve curve = curve_in(&point->term, point->parameters, column);
  double slope = exp(curve_log_slope(&curve, curve_invert(&curve, near)));
  ties->step *= slope;
  ties->grain *= slope * slope;
  for (Spike *spike = ties->spikes; spike < ties->spikes + SPIKES; spike++)
    spike->value = curve_apply(&curve, spike->value);
  return slope;
}

// A gap gets each component's median given the row, averaged over the posterior. A mean would
// rest on the far tail, where the curve is a guess.
static void answer(const TermPoint *point, const Batch *batch, void *scratch, const double *labels,
                   const Answers *answers) {
  (void)labels;
  if (!answers->imputed) return;
  const Residuals *residuals = next_scratch(batch, scratch);
  for (int i = 0; i < batch->count; i++)
    for (int gap = 0; gap < batch->gaps.counts[i]; gap++) {
      int j = batch_gap_column(batch, i, gap);
      Curve curve = curve_in(&point->term, point->parameters, j);
      double value = 0;
      for (int g = 0; g < point->term.components; g++)
        value += batch->posterior[tile_offset(g) + i] *
                 curve_invert(&curve, missing_mean(next_point(point), batch, residuals, g, i, gap));
      answers->imputed[j][batch->index[i]] = value;
    }
}

static void draw(const Term *term, const double *parameters, int component, Stream *stream,
                 double *cells) {
  (void)component, (void)stream;
  for (int j = 0; j < term->columns; j++) {
    Curve curve = curve_in(term, parameters, j);
    cells[j] = curve_invert(&curve, cells[j]);
  }
}

const Density power_density = {
    .name = "power",
    .list_parameters = list_parameters,
    .count_parameters = count_parameters,
    .new_cache = power_new_cache,
    .new_scratch = new_scratch,
    .prepare = power_prepare,
    .add_logs = add_logs,
    .count_statistics = power_count_statistics,
    .add_statistics = power_add_statistics,
    .open = power_open,
    .start = start,
    .update = power_update,
    .venture = power_venture,
    .realize = power_realize,
    .find_units = find_units,
    .see_ties = see_ties,
    .answer = answer,
    .draw = draw,
};
