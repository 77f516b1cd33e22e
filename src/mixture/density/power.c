// A power transformation of each plain number, common to all components. As a term, its log density
// is the log Jacobian, and it hands the transformed cells on to the elliptical term.
#include "data/anchors.h"
#include "mixture/density/elliptical/missing.h"
#include "mixture/density/power/climb.h"
#include <math.h>
#include <string.h>

// A column that is far from its origin hardly bends, and its power would swamp an extrapolation.
static const double MOST_POWER_UNIT = 100;

// Up to so many cells, each tile's logarithms are kept from pass to pass. More would leave the
// cache.
enum { MOST_KEPT_CELLS = 1 << 15 };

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
  BentBatch *own = arena_alloc(arena, 1, sizeof *own);
  if (!own) return NULL;
  size_t rows = batch->rows->data.rows;
  bool is_kept = batch->rows->tiles && rows * term->columns <= MOST_KEPT_CELLS;
  own->count = is_kept ? divide_up(rows, TILE_ROWS) : 1;
  own->tiles = arena_alloc(arena, own->count, sizeof *own->tiles);
  for (size_t k = 0; k < own->count && !arena->failed; k++)
    own->tiles[k] = (BentTile){.parameters = arena_doubles(arena, term->size),
                               .is_any_outside = arena_alloc(arena, term->columns, sizeof(bool)),
                               .logs = arena_doubles(arena, tile_offset(term->columns)),
                               .bent = arena_doubles(arena, tile_offset(term->columns)),
                               .rates = arena_doubles(arena, tile_offset(term->columns)),
                               .log_jacobian = arena_doubles(arena, TILE_STRIDE)};
  return own;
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

static void bend_tile(const TermPoint *point, const Batch *batch, bool has_logs, BentTile *own) {
  int rows = batch->tile.rows;
  kernels()->fill(rows, 0, own->log_jacobian);
  for (int j = 0; j < point->term.columns; j++) {
    Curve curve = curve_in(&point->term, point->parameters, j);
    const double *cells = tile_column(batch->tile, j);
    double *logs = own->logs + tile_offset(j);
    BentCells bent = {.values = own->bent + tile_offset(j),
                      .rates = own->rates + tile_offset(j),
                      .log_slopes = own->log_jacobian};
    if (!has_logs) own->is_any_outside[j] = kernels()->log_ratios(rows, &curve, cells, logs);
    kernels()->bend_cells(rows, &curve, cells, logs, bent);
    if (own->is_any_outside[j]) mend_outside(rows, &curve, cells, logs, bent);
  }
  own->position = batch->position;
  memcpy(own->parameters, point->parameters, point->term.size * sizeof(double));
}

// Whether a tile was last bent for these rows, and with the same parameters from `first` on.
static bool is_bent_alike(const TermPoint *point, const Batch *batch, const BentTile *own,
                          size_t first) {
  if (!batch->rows->tiles || own->position != batch->position) return false;
  for (size_t i = first * point->term.columns; i < point->term.size; i++)
    if (own->parameters[i] != point->parameters[i]) return false;
  return true;
}

// A run changes only the powers, and its opening steps not even those.
static void add_logs(const TermPoint *point, Batch *batch, void *scratch) {
  BentBatch *all = scratch;
  BentTile *own = &all->tiles[(batch->position - 1) / TILE_ROWS % all->count];
  if (!is_bent_alike(point, batch, own, POWER))
    bend_tile(point, batch, is_bent_alike(point, batch, own, ORIGIN), own);
  all->current = own;
  batch->numbers.values = own->bent;
  for (int g = 0; g < point->term.components; g++)
    kernels()->add_column(batch->tile.rows, own->log_jacobian, batch->logs + tile_offset(g));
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
