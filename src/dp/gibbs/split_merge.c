// Sequentially allocated split-merge proposals (Dahl 2003). Two anchor rows start two halves, and
// the other members choose between them in random order. The acceptance ratio needs only the chance
// of those choices, so these things differ from the paper and leave the posterior exact:
//  - clusters are picked uniformly, not by size, as small ones are cheap and change most;
//  - members choose in growing batches, which is vector work;
//  - a merge is rejected as soon as that chance, which only falls, has fallen too low;
//  - at each doubling past a gate, a split that does not yet pay goes on only on a coin's toss.
#include "dp/gibbs/chain.h"

#include "data/dataset.h"
#include "dp/model/categories.h"
#include "kernels/reading.h"
#include <math.h>

typedef struct {
  Chain *chain;
  const Prior *prior;
  int clusters[2]; // of the anchors; the same for a split
  size_t anchors[2], members, allocated;
  int fewer;         // the cluster count when the two are one
  double log_chance; // of the choices so far
} Proposal;

static bool is_split(const Proposal *proposal) {
  return proposal->clusters[0] == proposal->clusters[1];
}

// Appends a cluster's rows to the members.
static void add_members(Proposal *proposal, int32_t cluster) {
  const Chain *chain = proposal->chain;
  const int32_t *labels = chain->labels;
  size_t count = proposal->members, *members = chain->members;
  for (size_t i = 0, rows = chain->data->rows; i < rows; i++) {
    members[count] = i;
    count += labels[i] == cluster;
  }
  proposal->members = count;
}

static void add_anchor(const Proposal *proposal, int side) {
  Chain *chain = proposal->chain;
  Cluster *half = &chain->halves[side];
  half->tail = chain->clusters.each[proposal->clusters[side]].tail;
  if (chain->clusters.marks.scales) {
    clusters_add_row(&chain->clusters, chain->data, proposal->anchors[side], half);
    cluster_refresh(proposal->prior, half);
    return;
  }
  dataset_read_row(chain->data, proposal->anchors[side], chain->row);
  cluster_move_row(proposal->prior, half, chain->row, 1);
}

// Each half starts with an anchor: a random row of its cluster, which leaves the members.
static void start_halves(Proposal *proposal) {
  Chain *chain = proposal->chain;
  for (int side = 0; side < 2; side++) {
    size_t first = is_split(proposal) ? 0 : proposal->members;
    if (side == 0 || !is_split(proposal)) add_members(proposal, proposal->clusters[side]);
    size_t *anchor =
        chain->members + first + stream_below(&chain->stream, proposal->members - first);
    proposal->anchors[side] = *anchor;
    proposal->members--;
    *anchor = chain->members[proposal->members];
    cluster_copy(proposal->prior, &chain->halves[side],
                 &chain->clusters.each[chain->clusters.count]);
    add_anchor(proposal, side);
  }
}

// The next members of a Fisher-Yates shuffle.
static Tile next_batch(Proposal *proposal, int count) {
  Chain *chain = proposal->chain;
  size_t *rest = chain->members + proposal->allocated;
  for (int i = 0; i < count; i++) {
    size_t other = i + stream_below(&chain->stream, proposal->members - proposal->allocated - i);
    size_t row = rest[other];
    rest[other] = rest[i];
    rest[i] = row;
  }
  return tile_gather(chain->data, rest, count, chain->tile);
}

static void add_category_logs(const Proposal *proposal, const size_t *rows, int count,
                              double *logs) {
  const Chain *chain = proposal->chain;
  for (int side = 0; side < 2; side++)
    for (int i = 0; i < count; i++)
      logs[tile_offset(side) + i] +=
          categories_predict(&proposal->prior->categories, chain->clusters.marks.codes, rows[i],
                             chain->halves[side].counts, false);
}

// A split draws each member's side. A merge asks how likely the sides are that they have.
// docs/dirichlet-methods.md: Split and merge.
static void choose_sides(Proposal *proposal, Tile tile, int count, bool *sides) {
  Chain *chain = proposal->chain;
  _Alignas(64) double logs[2 * TILE_STRIDE], chances[2 * TILE_STRIDE], log_totals[TILE_ROWS];
  for (int side = 0; side < 2; side++)
    proposal->prior->kernel->logs(tile, &chain->halves[side].student, NULL, 0,
                                  logs + tile_offset(side));
  const size_t *rows = chain->members + proposal->allocated;
  if (proposal->prior->categories.columns) add_category_logs(proposal, rows, count, logs);
  kernels()->normalize(tile.rows, 2, LOWEST_LOG, logs, chances, log_totals);
  double log_chance = 0;
  for (int i = 0; i < count; i++) {
    sides[i] = is_split(proposal) ? stream_uniform(&chain->stream) >= chances[i]
                                  : chain->labels[rows[i]] == proposal->clusters[1];
    log_chance += logs[tile_offset(sides[i]) + i] - log_totals[i];
  }
  proposal->log_chance += log_chance;
}

static void join_marked(const Proposal *proposal, Tile tile, int count, const bool *sides) {
  Chain *chain = proposal->chain;
  const size_t *rows = chain->members + proposal->allocated;
  Marks marks = chain->clusters.marks;
  for (int side = 0; side < 2; side++) {
    Cluster *half = &chain->halves[side];
    _Alignas(64) double weights[TILE_ROWS];
    double size = half->size, mass = 0;
    kernels()->fill(tile.rows, 0, weights);
    for (int i = 0; i < count; i++) {
      if (sides[i] != side) continue;
      weights[i] = marks.scales[rows[i]];
      mass += weights[i];
      size++;
      categories_count(&proposal->prior->categories, marks.codes, rows[i], 1, half->counts);
    }
    if (mass == 0) continue;
    cluster_add_tile(proposal->prior, half, tile, weights, mass);
    cluster_recount(half, size);
    cluster_refresh(proposal->prior, half);
  }
}

// A few rows are cheaper one by one, and many by their scatter and a new inverse.
static void join_sides(const Proposal *proposal, Tile tile, int count, const bool *sides) {
  Chain *chain = proposal->chain;
  if (count <= (proposal->prior->order + 1) / 2) {
    for (int i = 0; i < count; i++) {
      for (int j = 0; j < tile.columns; j++) chain->row[j] = tile_column(tile, j)[i];
      cluster_move_row(proposal->prior, &chain->halves[sides[i]], chain->row, 1);
    }
    return;
  }
  _Alignas(64) double weights[2][TILE_ROWS];
  int seconds = 0;
  for (int i = 0; i < tile.rows; i++) {
    int second = i < count ? sides[i] : 0;
    seconds += second;
    weights[0][i] = (i < count) - second;
    weights[1][i] = second;
  }
  for (int side = 0; side < 2; side++) {
    int size = side ? seconds : count - seconds;
    if (size == 0) continue;
    cluster_add_tile(proposal->prior, &chain->halves[side], tile, weights[side], size);
    cluster_refresh(proposal->prior, &chain->halves[side]);
  }
}

// The log of the posterior's ratio of two clusters to their union, times the ratio of the chances
// that a merge and a split pick them and the same anchors.
// docs/dirichlet-methods.md: Split and merge.
static double log_split_ratio(const Proposal *proposal, const Cluster *a, const Cluster *b,
                              const Cluster *whole) {
  const Prior *prior = proposal->prior;
  double opening = process_opening(prior->process, proposal->fewer);
  double picks = whole->size * (whole->size - 1) / (a->size * b->size * (proposal->fewer + 1));
  return log(opening * picks) + cluster_score(prior, a) + cluster_score(prior, b) -
         cluster_score(prior, whole);
}

static double log_ratio_to_union(const Proposal *proposal, const Cluster *a, const Cluster *b) {
  cluster_unite(proposal->prior, a, b, &proposal->chain->whole);
  return log_split_ratio(proposal, a, b, &proposal->chain->whole);
}

// docs/dirichlet-methods.md: Split and merge.
static bool passes_gate(Proposal *proposal) {
  Chain *chain = proposal->chain;
  if (log_ratio_to_union(proposal, &chain->halves[0], &chain->halves[1]) > proposal->log_chance)
    return true;
  proposal->log_chance -= M_LN2;
  return !is_split(proposal) || stream_uniform(&chain->stream) < 0.5;
}

// About twice the rows that have chosen, in whole vectors and up to a tile.
static int batch_size(const Proposal *proposal) {
  size_t rest = proposal->members - proposal->allocated, wanted = 1 + 2 * proposal->allocated;
  if (wanted > TILE_PADDING)
    wanted = wanted < TILE_ROWS ? wanted - wanted % TILE_PADDING : TILE_ROWS;
  return (int)(rest < wanted ? rest : wanted);
}

// False if the proposal is given up, at a gate or with its log chance below `least`.
static bool allocate(Proposal *proposal, double least) {
  size_t gate = proposal->chain->moves.first_gate;
  start_halves(proposal);
  while (proposal->allocated < proposal->members) {
    if (proposal->allocated >= gate) {
      if (!passes_gate(proposal)) return false;
      gate *= 2;
    }
    int count = batch_size(proposal);
    bool *sides = proposal->chain->sides + proposal->allocated;
    Tile tile = next_batch(proposal, count);
    choose_sides(proposal, tile, count, sides);
    if (proposal->log_chance < least) return false;
    (proposal->chain->clusters.marks.scales ? join_marked : join_sides)(proposal, tile, count,
                                                                        sides);
    proposal->allocated += count;
  }
  return true;
}

static Status try_split(Run *run, Proposal *proposal, double log_uniform) {
  Chain *chain = proposal->chain;
  const Prior *prior = proposal->prior;
  Cluster *whole = &chain->clusters.each[proposal->clusters[0]];
  if (whole->size < 2 || !allocate(proposal, -INFINITY)) return STATUS_OK;
  double log_ratio = log_split_ratio(proposal, &chain->halves[0], &chain->halves[1], whole);
  if (!(log_uniform < log_ratio - proposal->log_chance)) return STATUS_OK;
  cluster_copy(prior, whole, &chain->halves[0]);
  chain->labels[proposal->anchors[1]] = chain->clusters.count;
  for (size_t i = 0; i < proposal->members; i++)
    if (chain->sides[i]) chain->labels[chain->members[i]] = chain->clusters.count;
  return chain_append(run, chain, &chain->halves[1]);
}

static void try_merge(Proposal *proposal, double log_uniform) {
  Chain *chain = proposal->chain;
  int kept = proposal->clusters[0], gone = proposal->clusters[1];
  Cluster *each = chain->clusters.each;
  if (each[kept].tail != each[gone].tail) return; // as a split gives both halves the same
  double least = log_uniform + log_ratio_to_union(proposal, &each[kept], &each[gone]);
  if (!(least < 0) || !allocate(proposal, least)) return;
  cluster_unite(proposal->prior, &each[kept], &each[gone], &each[kept]);
  chain_relabel(chain, gone, kept);
  chain_remove(chain, gone);
}

// docs/dirichlet-methods.md: Split and merge.
Status chain_split_or_merge(Run *run, Chain *chain) {
  if (run_poll(run)) return STATUS_CANCELLED;
  int count = chain->clusters.count;
  int first = (int)stream_below(&chain->stream, count);
  Proposal proposal = {
      .chain = chain, .prior = &chain->clusters.prior, .clusters = {first, first}, .fewer = count};
  double log_uniform = stream_log_uniform(&chain->stream);
  if (stream_uniform(&chain->stream) < 0.5) return try_split(run, &proposal, log_uniform);
  if (count == 1) return STATUS_OK;
  proposal.fewer = count - 1;
  int second = (int)stream_below(&chain->stream, proposal.fewer);
  proposal.clusters[1] = second + (second >= first);
  try_merge(&proposal, log_uniform);
  return STATUS_OK;
}
