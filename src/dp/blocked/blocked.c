#include "dp/blocked/blocked.h"

#include "dp/blocked/latent.h"
#include "dp/blocked/opening.h"
#include "dp/blocked/parameters.h"
#include "dp/model/categories.h"
#include "mixture/density/elliptical/distances.h"
#include "mixture/density/elliptical/tails.h"
#include "parallel/blocks.h"
#include <math.h>

// The gaps start at the prior's mean.
static void complete_rows(Arena *arena, Blocked *blocked, const Prior *prior) {
  const Dataset *data = &blocked->rows.data;
  size_t n = data->rows, p = prior->columns;
  blocked->cells = arena_doubles(arena, n * p);
  blocked->completed = dataset_of_cells(arena, blocked->cells, n, prior->columns);
  if (arena->failed) return;
  for (size_t j = 0; j < p; j++)
    for (size_t i = 0; i < n; i++) {
      double cell = dataset_cell(data, i, (int)j);
      blocked->cells[j * n + i] = isnan(cell) ? prior->mean[j] : cell;
    }
}

static Blocked *blocked_new(Arena *arena, const Rows *rows, Model model, const Prior *prior) {
  size_t n = rows->data.rows, p = prior->columns;
  Blocked *blocked = arena_alloc(arena, 1, sizeof *blocked);
  if (!blocked) return NULL;
  *blocked = (Blocked){
      .rows = *rows,
      .model = model,
      .scales = arena_doubles(arena, n),
      .scores = prior->rank ? arena_doubles(arena, n * prior->rank) : NULL,
      .score_deviations = prior->rank ? arena_doubles(arena, n * prior->rank) : NULL,
      .distances = arena_doubles(arena, n + TILE_PADDING),
      .dimensions = arena_doubles(arena, n + TILE_PADDING),
      .deviations = rows_have_missing(rows) ? arena_doubles(arena, n * p) : NULL,
      .normalizers = arena_doubles(arena, TAILS * (p + 1)),
  };
  complete_rows(arena, blocked, prior);
  if (arena->failed) return NULL;
  for (size_t t = 0; t < TAILS; t++)
    for (size_t present = 0; present <= p; present++)
      blocked->normalizers[t * (p + 1) + present] = tails_log_normalizer(TAIL_DF[t], (int)present);
  return blocked;
}

Status blocked_chain_new(Run *run, Arena *arena, const Rows *rows, Model model, const Prior *prior,
                         Moves moves, Stream stream, Chain *chain) {
  Blocked *blocked = blocked_new(arena, rows, model, prior);
  if (!blocked) return run_out_of_memory(run);
  if (prior->rank) moves = (Moves){0};
  Status status = chain_new(run, arena, &blocked->completed, prior, moves, stream, chain);
  if (status) return status;
  chain->blocked = blocked;
  chain->clusters.marks = (Marks){.scales = blocked->scales,
                                  .scores = blocked->scores,
                                  .codes = rows->data.values + prior->columns};
  blocked_forget(chain);
  return chain_rebuild(run, chain, 1);
}

void blocked_forget(Chain *chain) {
  for (size_t i = 0; i < chain->data->rows; i++) chain->blocked->scales[i] = 1;
  for (int c = 0; c < chain->clusters.capacity; c++) chain->clusters.each[c].tail = GAUSSIAN_TAIL;
}

typedef struct {
  Chain *chain;
  PassKind kind;
  int doomed; // the cluster that is dissolved, or -1
  Point point;
  Batch *batch;
  int count;       // of the clusters that have a row
  double *chances; // of one row: in each component, and alone
  double *work;
  Offers offers; // of the batch, in an opening pass
} BlockedPass;

static bool is_complete(const BlockedPass *pass, int position) {
  return pass->batch->dimensions[position] == pass->chain->data->columns;
}

// Rows join only clusters that keep so many others, and so every move can be undone.
static int fewest_others(const BlockedPass *pass) {
  return pass->kind == PASS_OPENING ? 2 : 1;
}

static bool may_move(const BlockedPass *pass, int position, const Cluster *own) {
  if (pass->kind == PASS_HOLDING) return false;
  if (own->size > fewest_others(pass) || own - pass->chain->clusters.each == pass->doomed)
    return true;
  return pass->kind == PASS_OPENING && own->size == 1 && own->tail == GAUSSIAN_TAIL &&
         is_complete(pass, position);
}

// The weight of a Gaussian cluster of the row's own, on the scale of the batch's posterior.
static double chance_alone(const BlockedPass *pass, int position) {
  if (pass->kind != PASS_OPENING || !is_complete(pass, position)) return 0;
  const Clusters *clusters = &pass->chain->clusters;
  const Prior *prior = &clusters->prior;
  double log_density =
      pass->offers.log_densities[position] +
      categories_predict(&prior->categories, clusters->marks.codes, pass->batch->index[position],
                         clusters->each[clusters->count].counts, false);
  double opening = process_opening(prior->process, pass->count);
  double log_ratio = fmin(log_density - pass->batch->log_density[position], HIGHEST_LOG_ODDS);
  return opening * TAIL_CHANCES[GAUSSIAN_TAIL] * exp(log_ratio);
}

// Gives the number of components if the row is to be alone.
// docs/dirichlet-methods.md: Tails, gaps and categories.
static int draw_label(BlockedPass *pass, int position, int from) {
  Chain *chain = pass->chain;
  int components = pass->point.mixture.form.groups;
  double total = chance_alone(pass, position);
  pass->chances[components] = total;
  for (int c = 0; c < components; c++) {
    double size = chain->clusters.each[c].size;
    double share = size < fewest_others(pass) ? 0 : size - chain->clusters.prior.process.discount;
    pass->chances[c] = share * pass->batch->posterior[tile_offset(c) + position];
    total += pass->chances[c];
  }
  return total > 0 ? (int)stream_choose(&chain->stream, pass->chances, components + 1, total)
                   : from;
}

// Only the clusters' sizes follow the row.
static Status move_row(Run *run, BlockedPass *pass, int position) {
  Chain *chain = pass->chain;
  Clusters *clusters = &chain->clusters;
  int32_t *label = chain->labels + pass->batch->index[position];
  clusters->each[*label].size--;
  pass->count -= clusters->each[*label].size == 0;
  *label = draw_label(pass, position, *label);
  if (*label == pass->point.mixture.form.groups) {
    Status status = opening_accept(run, chain, pass->batch, &pass->offers, position);
    if (status) return status;
  }
  pass->count += clusters->each[*label].size == 0;
  clusters->each[*label].size++;
  return STATUS_OK;
}

static Status visit_batch(Run *run, BlockedPass *pass) {
  Chain *chain = pass->chain;
  const Clusters *clusters = &chain->clusters;
  Blocked *blocked = chain->blocked;
  Batch *batch = pass->batch;
  const Residuals *residuals = batch->scratch[NUMBERS_TERM];
  point_expect(&pass->point, batch, NULL, LOWEST_LOG);
  if (pass->kind == PASS_OPENING) opening_offer(chain, batch, &pass->offers);
  for (int i = 0; i < batch->count; i++) {
    size_t row = batch->index[i];
    blocked->log_density += batch->logs[tile_offset(chain->labels[row]) + i];
    Status status =
        may_move(pass, i, &clusters->each[chain->labels[row]]) ? move_row(run, pass, i) : STATUS_OK;
    if (status) return status;
    blocked->dimensions[row] = batch->dimensions[i];
    if (chain->labels[row] < pass->point.mixture.form.groups)
      blocked->distances[row] = residuals->distances[tile_offset(chain->labels[row]) + i];
  }
  latent_expect(chain, &pass->point.terms[NUMBERS_TERM], batch, pass->work);
  return run_poll(run);
}

static Status visit_rows(Run *run, BlockedPass *pass) {
  size_t rows = pass->chain->data->rows;
  for (size_t first = 0; first < rows; first += BLOCK_ROWS) {
    batch_open(pass->batch, first, block_length(rows - first));
    while (batch_next(pass->batch)) {
      Status status = visit_batch(run, pass);
      if (status) return status;
    }
  }
  chain_remove_empty(pass->chain);
  return STATUS_OK;
}

static Status make_pass(Run *run, Chain *chain, PassKind kind, int doomed) {
  SCOPED Arena arena = {0};
  Blocked *blocked = chain->blocked;
  const Rows *rows = &blocked->rows;
  int count = chain->clusters.count;
  Mixture mixture = parameters_new(&arena, blocked->model, count);
  if (arena.failed) return run_out_of_memory(run);
  BlockedPass pass = {
      .chain = chain,
      .kind = kind,
      .doomed = doomed,
      .count = count,
      .point = point_at(&arena, &mixture, rows),
      .batch = batches_new(&arena, 1, rows, &mixture.form),
      .chances = arena_doubles(&arena, count + 1),
      .work = arena_doubles(&arena, latent_work(rows, &mixture.form.terms[NUMBERS_TERM])),
  };
  if (arena.failed) return run_out_of_memory(run);
  blocked->log_density = clusters_log_density(&chain->clusters, (double)chain->data->rows) -
                         parameters_draw(&chain->clusters, &chain->stream, &mixture);
  if (!point_prepare(&pass.point)) return prior_breakdown(run, &chain->clusters.prior);
  if (doomed >= 0) pass.point.log_constants[doomed] = -INFINITY;
  Status status = visit_rows(run, &pass);
  if (!status && kind != PASS_OPENING) status = latent_draw_tails(run, chain);
  if (status) return status;
  latent_draw_rows(chain);
  return chain_rebuild(run, chain, chain->clusters.count);
}

// docs/dirichlet-methods.md: Tails, gaps and categories.
Status blocked_pass(Run *run, Chain *chain, PassKind kind) {
  return make_pass(run, chain, kind, -1);
}

Status blocked_dissolve(Run *run, Chain *chain, int cluster) {
  return make_pass(run, chain, PASS_MOVING, cluster);
}
