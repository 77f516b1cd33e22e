// Moves a few rows between a cluster's tail and a Gaussian cluster of their own. A split or a merge
// keeps the rows' scales, which suit only one of the two, so these proposals draw them afresh.
#include "data/dataset.h"
#include "dp/blocked/blocked.h"
#include "dp/model/categories.h"
#include "kernels/reading.h"
#include <gsl/gsl_randist.h>
#include <math.h>

enum { MOST_STRAYS = 48 }; // each one that joins costs a tile's work

// The chain's work clusters hold the host without the strays, the strays, and the whole.
typedef struct {
  Chain *chain;
  const Prior *prior;
  Cluster *host, *own, *whole;
  double df;                  // of the host's tail, and the whole's
  size_t strays[MOST_STRAYS]; // the first is the anchor
  int count;
  size_t members; // of the whole
  int label;      // that the strays have, or -1 if they are yet to be drawn
} Shedding;

static Shedding shedding_of(Chain *chain, const Cluster *host, int label) {
  return (Shedding){.chain = chain,
                    .prior = &chain->clusters.prior,
                    .host = &chain->halves[0],
                    .own = &chain->halves[1],
                    .whole = &chain->whole,
                    .df = TAIL_DF[host->tail],
                    .label = label};
}

// Squared distances from a cluster, at its mean precision. Takes up to a tile of rows.
static void measure(const Shedding *shedding, const Cluster *cluster, const size_t *rows, int count,
                    double *distances) {
  Chain *chain = shedding->chain;
  Student student = cluster->student;
  student.join = (StudentTerms){.power = 1, .step = shedding->prior->df + cluster->size};
  _Alignas(64) double logs[TILE_ROWS];
  shedding->prior->kernel->logs(tile_gather(chain->data, rows, count, chain->tile), &student, NULL,
                                0, logs);
  for (int i = 0; i < count; i++) distances[i] = expm1(logs[i]);
}

// Lists the rows that have either label, and gives their distances from the whole.
static double *measure_members(Shedding *shedding, int label) {
  Chain *chain = shedding->chain;
  double *distances = chain->blocked->distances;
  for (size_t i = 0; i < chain->data->rows; i++) {
    chain->members[shedding->members] = i;
    shedding->members += chain->labels[i] == label || chain->labels[i] == shedding->label;
  }
  for (size_t first = 0; first < shedding->members; first += TILE_ROWS)
    measure(shedding, shedding->whole, chain->members + first,
            tile_count(shedding->members - first), distances + first);
  return distances;
}

// Far rows are likelier anchors. Returns the log chance of the one that is drawn, or was given.
static double choose_anchor(Shedding *shedding, const double *distances) {
  Chain *chain = shedding->chain;
  double total = 0, chosen = 0;
  for (size_t m = 0; m < shedding->members; m++) total += 1 + distances[m] * distances[m];
  double target = total * stream_uniform(&chain->stream);
  for (size_t m = 0; m < shedding->members; m++) {
    double weight = 1 + distances[m] * distances[m];
    if (shedding->label < 0 && target >= 0) shedding->strays[0] = chain->members[m];
    if (chain->members[m] == shedding->strays[0]) chosen = weight;
    target -= weight;
  }
  return log(chosen / total);
}

static void add_stray(Shedding *shedding, size_t row) {
  Chain *chain = shedding->chain;
  shedding->strays[shedding->count++] = row;
  categories_count(&shedding->prior->categories, chain->clusters.marks.codes, row, 1,
                   shedding->own->counts);
  dataset_read_row(chain->data, row, chain->row);
  cluster_move_row(shedding->prior, shedding->own, chain->row, 1);
}

// The log of the whole's size times its t density, but for the part that depends on the row.
static double log_staying_constant(const Shedding *shedding) {
  const Cluster *whole = shedding->whole;
  int p = shedding->prior->columns;
  double log_det = whole->log_det - p * log(shedding->prior->df + whole->size);
  return log(whole->size) + shedding->chain->blocked->normalizers[whole->tail * (p + 1) + p] -
         log_det / 2;
}

// The members from `first` choose in turn, up to a tile of them or until one joins the strays.
// Returns how many chose. docs/dirichlet-methods.md: Strays.
static int choose_until_one_joins(Shedding *shedding, size_t first, const double *distances,
                                  double *log_chance) {
  Chain *chain = shedding->chain;
  const size_t *rows = chain->members + first;
  int count = tile_count(shedding->members - first);
  double constant = log_staying_constant(shedding),
         power = (shedding->df + shedding->prior->columns) / 2;
  _Alignas(64) double logs[TILE_ROWS];
  shedding->prior->kernel->logs(tile_gather(chain->data, rows, count, chain->tile),
                                &shedding->own->student, NULL, 0, logs);
  for (int i = 0; i < count; i++) {
    if (rows[i] == shedding->strays[0]) continue;
    double log_odds = logs[i] - constant + power * log1p(distances[first + i] / shedding->df);
    double odds = exp(fmin(log_odds, HIGHEST_LOG_ODDS));
    bool joins = shedding->label < 0 ? stream_uniform(&chain->stream) * (1 + odds) < odds
                                     : chain->labels[rows[i]] == shedding->label;
    *log_chance += log((joins ? odds : 1) / (1 + odds));
    if (!joins) continue;
    if (shedding->count == MOST_STRAYS)
      *log_chance = NAN;
    else
      add_stray(shedding, rows[i]);
    return i + 1;
  }
  return count;
}

// The log chance that the whole sheds these strays, which it draws unless they have a label. It is
// NaN if they are too many.
static double gather_strays(Shedding *shedding, int host) {
  const Clusters *clusters = &shedding->chain->clusters;
  const double *distances = measure_members(shedding, host);
  double log_chance = choose_anchor(shedding, distances);
  cluster_copy(shedding->prior, shedding->own, &clusters->each[clusters->count]);
  shedding->own->tail = GAUSSIAN_TAIL;
  shedding->count = 0;
  add_stray(shedding, shedding->strays[0]);
  for (size_t first = 0; first < shedding->members && !isnan(log_chance);)
    first += choose_until_one_joins(shedding, first, distances, &log_chance);
  return log_chance;
}

// Adds the strays to a cluster at their scales, or with a sign of -1 takes them out.
static void move_strays(const Shedding *shedding, Cluster *cluster, double sign) {
  Chain *chain = shedding->chain;
  double size = cluster->size + sign * shedding->count;
  for (const size_t *row = shedding->strays; row < shedding->strays + shedding->count; row++) {
    dataset_read_row(chain->data, *row, chain->row);
    cluster_add_row(shedding->prior, cluster, chain->row, sign * chain->blocked->scales[*row]);
    categories_count(&shedding->prior->categories, chain->clusters.marks.codes, *row, sign,
                     cluster->counts);
  }
  cluster_recount(cluster, size);
  cluster_refresh(shedding->prior, cluster);
}

// The strays' scales in the host's tail, which are first drawn if the strays have a label. Returns
// the log of what they add to the posterior's density, over the density of that draw.
static double weigh_scales(const Shedding *shedding) {
  if (shedding->host->tail == GAUSSIAN_TAIL) return 0;
  Chain *chain = shedding->chain;
  gsl_rng generator = stream_gsl(&chain->stream);
  double distances[MOST_STRAYS], half = shedding->df / 2,
                                 shape = half + shedding->prior->columns / 2.0;
  int sign = 0;
  double sum =
      shedding->count * (half * log(half) - lgamma_r(half, &sign) + lgamma_r(shape, &sign));
  measure(shedding, shedding->host, shedding->strays, shedding->count, distances);
  for (int s = 0; s < shedding->count; s++) {
    double *scale = chain->blocked->scales + shedding->strays[s], rate = half + distances[s] / 2;
    if (shedding->label >= 0) *scale = gsl_ran_gamma(&generator, shape, 1 / rate);
    sum += *scale * distances[s] / 2 - shape * log(rate);
  }
  return sum;
}

static void reset_scales(const Shedding *shedding) {
  for (int s = 0; s < shedding->count; s++)
    shedding->chain->blocked->scales[shedding->strays[s]] = 1;
}

// The log ratio of the strays apart to the whole, but for their scales and the chance of shedding
// them. `fewer` counts the clusters with the whole. docs/dirichlet-methods.md: Strays.
static double log_ratio_apart(const Shedding *shedding, int fewer) {
  const Prior *prior = shedding->prior;
  double opening = process_opening(prior->process, fewer);
  return log(opening / ((fewer + 1) * shedding->count)) + cluster_score(prior, shedding->host) +
         cluster_score(prior, shedding->own) - cluster_score(prior, shedding->whole);
}

static Status try_shedding(Run *run, Chain *chain, int host, double log_uniform) {
  Cluster *whole = &chain->clusters.each[host];
  Shedding shedding = shedding_of(chain, whole, -1);
  shedding.whole = whole;
  double log_chance = gather_strays(&shedding, host);
  if (isnan(log_chance) || shedding.count == whole->size) return STATUS_OK;
  cluster_copy(shedding.prior, shedding.host, whole);
  move_strays(&shedding, shedding.host, -1);
  double log_ratio = log_ratio_apart(&shedding, chain->clusters.count) - weigh_scales(&shedding);
  if (!(log_uniform < log_ratio - log_chance)) return STATUS_OK;
  cluster_copy(shedding.prior, whole, shedding.host);
  reset_scales(&shedding);
  for (int s = 0; s < shedding.count; s++)
    chain->labels[shedding.strays[s]] = chain->clusters.count;
  return chain_append(run, chain, shedding.own);
}

// A random one of them comes first.
static void list_strays(Shedding *shedding) {
  Chain *chain = shedding->chain;
  for (size_t i = 0; i < chain->data->rows; i++)
    if (chain->labels[i] == shedding->label) shedding->strays[shedding->count++] = i;
  size_t *anchor = shedding->strays + stream_below(&chain->stream, shedding->count), row = *anchor;
  *anchor = shedding->strays[0];
  shedding->strays[0] = row;
}

static void try_absorbing(Chain *chain, int host, int gone, double log_uniform) {
  Cluster *each = chain->clusters.each;
  if (each[gone].tail != GAUSSIAN_TAIL || each[gone].size > MOST_STRAYS) return;
  Shedding shedding = shedding_of(chain, &each[host], gone);
  shedding.host = &each[host];
  list_strays(&shedding);
  Shedding listed = shedding; // gathering them again may stop early
  double log_scales = weigh_scales(&shedding);
  cluster_copy(shedding.prior, shedding.own, &each[gone]);
  cluster_copy(shedding.prior, shedding.whole, shedding.host);
  move_strays(&shedding, shedding.whole, 1);
  double least = log_uniform + log_ratio_apart(&shedding, chain->clusters.count - 1) - log_scales;
  if (!(least < 0) || !(least < gather_strays(&shedding, host))) {
    reset_scales(&listed);
    return;
  }
  cluster_copy(shedding.prior, shedding.host, shedding.whole);
  chain_relabel(chain, gone, host);
  chain_remove(chain, gone);
}

// docs/dirichlet-methods.md: Strays.
Status chain_shed_or_absorb(Run *run, Chain *chain) {
  int count = chain->clusters.count, host = (int)stream_below(&chain->stream, count);
  double log_uniform = stream_log_uniform(&chain->stream);
  if (stream_uniform(&chain->stream) < 0.5) return try_shedding(run, chain, host, log_uniform);
  if (count == 1) return STATUS_OK;
  int gone = (int)stream_below(&chain->stream, count - 1);
  try_absorbing(chain, host, gone + (gone >= host), log_uniform);
  return STATUS_OK;
}
