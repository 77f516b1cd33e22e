#include "dp/gibbs/chain.h"

#include "data/dataset.h"
#include "dp/blocked/blocked.h"
#include "dp/gibbs/rounded.h"
#include "dp/model/categories.h"
#include "dp/model/regression.h"
#include <math.h>
#include <string.h>

enum { REBUILD_INTERVAL = 64 }; // sweeps, after which the moments are rid of their rounding errors

// Rounded cells can move little, and drawing them costs about a collapsed sweep.
enum { ROUNDED_INTERVAL = 32, BLOCKED_ROUNDED_INTERVAL = 4 };

enum { STRENGTH_STEPS = 2 }; // for each cluster in a sweep

// Of the passes that may open clusters. With factors those cost half as much again.
enum { OPENING_INTERVAL = 2, FACTOR_OPENING_INTERVAL = 4 };

static Status reserve_logs(Run *run, Chain *chain) {
  Clusters *clusters = &chain->clusters;
  if (chain->log_columns < clusters->capacity) {
    chain->log_columns = clusters->capacity;
    chain->logs = arena_doubles(clusters->arena, tile_offset(chain->log_columns));
  }
  return clusters->arena->failed ? run_out_of_memory(run) : STATUS_OK;
}

Status chain_rebuild(Run *run, Chain *chain, int count) {
  clusters_from_labels(&chain->clusters, chain->data, chain->labels, count);
  return reserve_logs(run, chain);
}

Status chain_restore(Run *run, Chain *chain, const Clusters *clusters, const int32_t *labels) {
  memcpy(chain->labels, labels, chain->data->rows * sizeof *labels);
  clusters_copy(&chain->clusters, clusters);
  return reserve_logs(run, chain);
}

Status chain_new(Run *run, Arena *arena, const Dataset *data, const Prior *prior, Moves moves,
                 Stream stream, Chain *chain) {
  *chain = (Chain){
      .data = data,
      .moves = moves,
      .stream = stream,
      .clusters = clusters_new(arena, prior),
      .labels = arena_alloc(arena, data->rows + TILE_PADDING, sizeof(int32_t)),
      .row = arena_doubles(arena, prior->stride),
      .tile = arena_doubles(arena, tile_offset(data->columns)),
      .halves = {cluster_new(arena, prior), cluster_new(arena, prior)},
      .whole = cluster_new(arena, prior),
      .members = arena_alloc(arena, data->rows + 1, sizeof(size_t)),
      .sides = arena_alloc(arena, data->rows, sizeof(bool)),
  };
  return arena->failed ? run_out_of_memory(run) : chain_rebuild(run, chain, 1);
}

Status chain_append(Run *run, Chain *chain, const Cluster *cluster) {
  if (chain->clusters.count == CHAIN_MOST_CLUSTERS)
    return run_fail(run, STATUS_INVALID, "a chain opened more than %d clusters; lower alpha",
                    CHAIN_MOST_CLUSTERS);
  clusters_append(&chain->clusters, cluster);
  return reserve_logs(run, chain);
}

Status chain_open(Run *run, Chain *chain) {
  Cluster *empty = &chain->clusters.each[chain->clusters.count];
  empty->tail = GAUSSIAN_TAIL;
  return chain_append(run, chain, empty);
}

void chain_relabel(Chain *chain, int from, int to) {
  int32_t *labels = chain->labels;
  for (size_t i = 0, rows = chain->data->rows; i < rows; i++)
    labels[i] = labels[i] == from ? to : labels[i];
}

void chain_remove(Chain *chain, int cluster) {
  clusters_remove(&chain->clusters, cluster);
  if (cluster < chain->clusters.count) chain_relabel(chain, chain->clusters.count, cluster);
}

void chain_remove_empty(Chain *chain) {
  for (int c = chain->clusters.count - 1; c >= 0; c--)
    if (chain->clusters.each[c].size == 0) chain_remove(chain, c);
}

static Status move_row(Run *run, Chain *chain, size_t row, int to) {
  Clusters *clusters = &chain->clusters;
  if (to == clusters->count) {
    Status status = chain_open(run, chain);
    if (status) return status;
  }
  int from = chain->labels[row];
  const CategoryPrior *categories = &clusters->prior.categories;
  categories_count(categories, clusters->marks.codes, row, 1, clusters->each[to].counts);
  categories_count(categories, clusters->marks.codes, row, -1, clusters->each[from].counts);
  dataset_read_row(chain->data, row, chain->row);
  cluster_move_row(&clusters->prior, &clusters->each[to], chain->row, 1);
  chain->labels[row] = to;
  if (clusters->each[from].size > 1)
    cluster_move_row(&clusters->prior, &clusters->each[from], chain->row, -1);
  else
    chain_remove(chain, from);
  return STATUS_OK;
}

static void add_category_logs(Chain *chain, size_t first, int count) {
  const Clusters *clusters = &chain->clusters;
  for (int c = 0; c <= clusters->count; c++)
    for (int i = 0; i < count; i++)
      chain->logs[tile_offset(c) + i] +=
          categories_predict(&clusters->prior.categories, clusters->marks.codes, first + i,
                             clusters->each[c].counts, chain->labels[first + i] == c);
}

// Rows move among the Gaussian clusters alone, where their scales are 1. The others stay.
static void keep_to_gaussians(Chain *chain, const int32_t *labels, const int32_t *stays,
                              int count) {
  const Clusters *clusters = &chain->clusters;
  for (int i = 0; i < count; i++) {
    chain->logs[tile_offset(clusters->count) + i] += log(TAIL_CHANCES[GAUSSIAN_TAIL]);
    if (clusters->each[labels[i]].tail == GAUSSIAN_TAIL) continue;
    for (int c = 0; c <= clusters->count; c++)
      chain->logs[tile_offset(c) + i] = c == stays[i] ? 0 : -INFINITY;
  }
}

// Draws a cluster for each of `count` rows as if the others stayed. `stays` is the choice that
// changes nothing, which for a row that is alone is to open a cluster.
// docs/dirichlet-methods.md: Collapsed Gibbs sampling.
static void draw_choices(Chain *chain, size_t first, int count, int32_t *stays, int32_t *choices) {
  const Clusters *clusters = &chain->clusters;
  const Prior *prior = &clusters->prior;
  const int32_t *labels = chain->labels + first;
  int k = clusters->count;
  Tile tile = {.values = chain->tile, .rows = tile_padded(count), .columns = prior->columns};
  kernels()->load_tile(chain->data, first, count, tile.values);
  for (int c = 0; c < k; c++) {
    double *logs = chain->logs + tile_offset(c);
    if (clusters->each[c].tail == GAUSSIAN_TAIL)
      prior->kernel->logs(tile, &clusters->each[c].student, labels, c, logs);
    else
      kernels()->fill(tile.rows, -INFINITY, logs);
  }

  _Alignas(64) double uniforms[TILE_ROWS];
  for (int i = 0; i < tile.rows; i++) {
    stays[i] = clusters->each[labels[i]].size > 1 ? labels[i] : k;
    uniforms[i] = stream_uniform(&chain->stream);
  }
  Student opening = clusters->each[k].student;
  opening.leave = opening.join;
  opening.join.constant += log(process_opening(prior->process, k));
  if (k > 1) opening.leave.constant += log(process_opening(prior->process, k - 1));
  prior->kernel->logs(tile, &opening, stays, k, chain->logs + tile_offset(k));
  if (prior->categories.columns) add_category_logs(chain, first, count);
  if (prior->has_tails) keep_to_gaussians(chain, labels, stays, count);
  kernels()->draw_columns(tile.rows, k + 1, chain->logs, uniforms, choices);
}

// Most rows stay, so several are drawn at once. The draws hold up to the first row that moves, and
// those after it are thrown away unseen: the chain is exactly that of one row at a time.
// docs/dirichlet-methods.md: Collapsed Gibbs sampling.
static Status gibbs_pass(Run *run, Chain *chain) {
  size_t rows = chain->data->rows;
  int span = TILE_PADDING;
  for (size_t first = 0; first < rows;) {
    int32_t stays[TILE_ROWS], choices[TILE_ROWS];
    int count = rows - first < (size_t)span ? (int)(rows - first) : span, stayed = 0;
    draw_choices(chain, first, count, stays, choices);
    while (stayed < count && choices[stayed] == stays[stayed]) stayed++;
    first += stayed;
    bool has_move = stayed < count;
    Status status = has_move ? move_row(run, chain, first, choices[stayed]) : run_poll(run);
    if (status) return status;
    if (has_move) {
      first++;
      span = tile_padded(span / 2);
    } else if (span < TILE_ROWS / 2) {
      span += TILE_PADDING;
    }
  }
  return STATUS_OK;
}

static Status make_proposals(Run *run, Chain *chain) {
  const Prior *prior = &chain->clusters.prior;
  Status status = STATUS_OK;
  for (int i = 0; i < chain->moves.proposals && !status; i++) {
    bool is_for_strays = prior->has_tails && prior->is_dense && i % 2 == 1;
    status = (is_for_strays ? chain_shed_or_absorb : chain_split_or_merge)(run, chain);
  }
  return status;
}

static void draw_strengths(Chain *chain) {
  Clusters *clusters = &chain->clusters;
  for (int c = 0; c < clusters->count; c++)
    for (int step = 0; step < STRENGTH_STEPS; step++)
      regression_draw_strengths(&clusters->prior, &clusters->each[c], &chain->stream);
}

// Without tails or factors, the Gibbs pass opens all the clusters.
static PassKind next_pass(const Chain *chain) {
  const Prior *prior = &chain->clusters.prior;
  if (!prior->has_tails && !prior->rank) return PASS_MOVING;
  int interval = prior->rank ? FACTOR_OPENING_INTERVAL : OPENING_INTERVAL;
  return chain->sweeps % interval == 0 ? PASS_OPENING : PASS_MOVING;
}

// docs/dirichlet-methods.md: Collapsed Gibbs sampling.
Status chain_sweep(Run *run, Chain *chain) {
  SweepMeter *meter = chain->meter;
  if (meter) run_report(meter->run, "chains", (double)meter->done++ / (double)meter->total);
  Status status = run_poll(run);
  chain->sweeps++;
  if (!status && chain->sweeps % REBUILD_INTERVAL == 0)
    status = chain_rebuild(run, chain, chain->clusters.count);
  int interval = chain->blocked ? BLOCKED_ROUNDED_INTERVAL : ROUNDED_INTERVAL;
  if (!status && chain->rounded && chain->sweeps % interval == 1) status = rounded_draw(run, chain);
  if (!status && chain->moves.has_gibbs_pass) status = gibbs_pass(run, chain);
  if (!status) status = make_proposals(run, chain);
  if (!status && chain->clusters.prior.rank) draw_strengths(chain);
  if (!status) clusters_learn(&chain->clusters, (double)chain->data->rows, &chain->stream);
  if (!status && chain->blocked) status = blocked_pass(run, chain, next_pass(chain));
  return status;
}

double chain_log_density(const Chain *chain) {
  if (chain->blocked) return chain->blocked->log_density;
  return clusters_log_density(&chain->clusters, (double)chain->data->rows);
}

void chain_record_labels(const Chain *chain, uint16_t *labels) {
  for (size_t i = 0; i < chain->data->rows; i++) labels[i] = (uint16_t)chain->labels[i];
}
