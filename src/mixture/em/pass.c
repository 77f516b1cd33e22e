#include "mixture/em/pass.h"

#include "mixture/density/missing.h"
#include <string.h>

// A posterior below exp(-50) = 2e-22 cannot move a sum, and costs time as a subnormal number.
static const double NEGLIGIBLE_LOG = -50;

// Well-separated components each own few of a tile's rows. From this many columns on it pays to
// collect those rows in a tile of the component's own, and take the scatter when that is full.
enum { SPARSE_COLUMNS = 16 };

typedef struct Sparse {
  int count;
  double *values, *weights;
} Sparse;

typedef struct {
  const Pass *pass;
  const Components *components;
  Memberships fixed;
  const Statistics *layout;
} Job;

static Statistics statistics_layout(const Rows *rows, Form form) {
  bool is_by_dimension = form.is_t && rows_have_missing(rows);
  size_t size = TALLIES + form.columns + form_spread_size(form);
  return (Statistics){form, size + (is_by_dimension ? form.columns + 1 : 0), is_by_dimension, NULL};
}

static size_t statistics_size(const Statistics *statistics) {
  return 1 + statistics->form.groups * statistics->group_size;
}

Statistics statistics_new(Arena *arena, const Rows *rows, Form form) {
  Statistics statistics = statistics_layout(rows, form);
  statistics.values = arena_doubles(arena, statistics_size(&statistics));
  return statistics;
}

GroupStatistics statistics_of(const Statistics *statistics, int group) {
  double *tallies = statistics->values + 1 + group * statistics->group_size;
  double *moments = tallies + TALLIES + statistics->form.columns;
  double *after = moments + form_spread_size(statistics->form);
  return (GroupStatistics){tallies, tallies + TALLIES, moments,
                           statistics->is_by_dimension ? after : NULL};
}

Pass pass_new(const Run *run, Arena *arena, const Rows *rows, Form form) {
  Statistics layout = statistics_layout(rows, form);
  Pass pass = {.rows = rows};
  pass.plan = block_sum_plan(run, arena, &rows->data, statistics_size(&layout));
  pass.batches = batches_new(arena, pass.plan.workers, rows, form);
  if (!form.is_dense || form.columns < SPARSE_COLUMNS || form.groups == 1) return pass;
  size_t count = (size_t)pass.plan.workers * form.groups;
  pass.sparse = arena_alloc(arena, count, sizeof(Sparse));
  for (size_t i = 0; pass.sparse && i < count; i++)
    pass.sparse[i] = (Sparse){0, arena_doubles(arena, tile_offset(form.columns)),
                              arena_doubles(arena, TILE_STRIDE)};
  return pass;
}

static void flush(Sparse *sparse, int columns, const Component *c, GroupStatistics own) {
  Tile tile = {sparse->values, tile_padded(sparse->count), columns};
  if (sparse->count == 0) return;
  for (int i = sparse->count; i < tile.rows; i++) sparse->weights[i] = 0;
  kernels()->dense_scatter(tile, c->mean, sparse->weights, own.sums, own.moments);
  sparse->count = 0;
}

static void add_dense(Tile tile, const double *weights, Sparse *sparse, const Component *c,
                      GroupStatistics own) {
  int kept = sparse ? kernels()->count_positive(tile.rows, weights) : 0;
  // Moving a row costs about as much as 8 of its columns do in the scatter.
  if (!sparse || kept * (tile.columns + 8) > tile.rows * tile.columns * 3 / 4) {
    kernels()->dense_scatter(tile, c->mean, weights, own.sums, own.moments);
    return;
  }
  if (sparse->count + kept > TILE_ROWS) flush(sparse, tile.columns, c, own);
  kernels()->keep_weighted(tile, weights, sparse->values + sparse->count,
                           sparse->weights + sparse->count);
  sparse->count += kept;
}

static void add_component(const Batch *batch, const Components *components, int group,
                          Sparse *sparse, GroupStatistics own) {
  const Kernels *kernel = kernels();
  const Component *c = &components->each[group];
  Form form = components->form;
  Tile tile = batch_tile(batch, group);
  size_t column = tile_offset(group);
  _Alignas(64) double weights[TILE_ROWS];

  kernel->gaussian_weights(tile.rows, batch->posterior + column, batch->row_weights, weights,
                           own.tallies);
  missing_add_covariance(batch, components, group, weights, own.moments);
  for (int i = 0; own.by_dimension && i < batch->count; i++)
    own.by_dimension[(int)batch->dimensions[i]] += weights[i];
  if (form.is_t)
    kernel->t_weights(tile.rows, c->df, batch->dimensions, batch->distances + column,
                      batch->log_terms + column, weights, own.tallies);
  if (form.is_dense)
    add_dense(tile, weights, sparse, c, own);
  else
    kernel->low_rank_scatter(tile, c->mean, weights, form.rank, batch_scores(batch, form, group),
                             own.sums, own.moments, own.moments + form.columns);
}

static void apply_memberships(Batch *batch, int groups, Memberships fixed) {
  for (int i = 0; fixed.labels && i < batch->count; i++)
    if (fixed.labels[batch->index[i]] < 0) batch->row_weights[i] = 0;
  for (int i = 0; fixed.posterior && i < batch->count; i++)
    for (int g = 0; g < groups; g++)
      batch->posterior[tile_offset(g) + i] = fixed.posterior[batch->index[i] * groups + g];
}

static void add_block(void *context, size_t first, size_t count, int worker, double *sums) {
  const Job *job = context;
  const Pass *pass = job->pass;
  Form form = job->components->form;
  Batch *batch = &pass->batches[worker];
  Sparse *sparse = pass->sparse ? pass->sparse + (size_t)worker * form.groups : NULL;
  const int32_t *labels = job->fixed.labels ? job->fixed.labels : pass->rows->known;
  Statistics statistics = *job->layout;
  statistics.values = sums;

  for (batch_open(batch, first, count); batch_next(batch, form);) {
    batch_expect(batch, job->components, labels, NEGLIGIBLE_LOG);
    apply_memberships(batch, form.groups, job->fixed);
    sums[0] += kernels()->dot(batch->tile.rows, batch->row_weights, batch->log_density);
    for (int g = 0; g < form.groups; g++)
      add_component(batch, job->components, g, sparse ? sparse + g : NULL,
                    statistics_of(&statistics, g));
  }
  for (int g = 0; sparse && g < form.groups; g++)
    flush(sparse + g, form.columns, &job->components->each[g], statistics_of(&statistics, g));
}

Status pass_run(Run *run, const Pass *pass, const Components *components, Memberships fixed,
                Statistics *statistics) {
  Job job = {pass, components, fixed, statistics};
  return block_sum_run(run, &pass->plan, add_block, &job, statistics->values);
}
