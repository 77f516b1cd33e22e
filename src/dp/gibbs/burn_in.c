// A chain's start: short pilot runs from few and many clusters, of which the best goes on.
#include "dp/gibbs/chain.h"

#include "dp/blocked/blocked.h"
#include "dp/blocked/factors.h"
#include "dp/blocked/summary.h"
#include "dp/means/means.h"
#include <math.h>
#include <string.h>

enum {
  FEWEST_PILOTS = 3, // from one cluster, a few and many
  MOST_PILOTS = 8,
  PILOT_SWEEPS = 40,      // enough to merge most of the surplus clusters
  MOST_PILOT_GROUPS = 40, // a sweep's cost grows with them
  FACTOR_GROUPS = 16,     // that a search with factors starts from
  FACTOR_GROUP_ROWS = 10, // their least mean size
  SETTLING_STEPS = 20,    // of alpha and the scale, which would otherwise undo the partition
};

// The last pilot starts from this many clusters for each square root of the rows.
static const double GROUPS_PER_ROOT = 1.5;

static const double CROWDED_FRACTION = 0.75; // of its start, which a search with factors may spare

// The prior settles on the partition.
static Status start_at(Run *run, Chain *chain, const int32_t *labels) {
  int count = 0;
  for (size_t i = 0; i < chain->data->rows; i++) {
    chain->labels[i] = labels[i];
    if (labels[i] >= count) count = labels[i] + 1;
  }
  if (chain->blocked) blocked_forget(chain);
  Status status = chain_rebuild(run, chain, count);
  if (!status) chain_remove_empty(chain);
  for (int step = 0; step < SETTLING_STEPS && !status; step++) {
    clusters_learn(&chain->clusters, (double)chain->data->rows, NULL);
    status = run_poll(run);
  }
  return status;
}

// From a rough k-means partition.
static Status restart(Run *run, Chain *chain, int groups) {
  SCOPED Arena arena = {0};
  Means means = {.data = chain->data, .metric = METRIC_SQUARED, .arena = &arena};
  Status status = means_start(run, &means);
  if (!status) status = means_grow(run, &means, groups, false, &chain->stream);
  return status ? status : start_at(run, chain, means.labels);
}

// A search can only lower the count, so one that spares most clusters starts again from twice as
// many.
static Status search_factors(Run *run, Chain *chain, int groups) {
  int most = (int)divide_up(chain->data->rows, FACTOR_GROUP_ROWS);
  for (;; groups *= 2) {
    Status status = restart(run, chain, groups < most ? groups : most);
    if (!status) status = factors_search(run, chain);
    if (status || groups >= most || chain->clusters.count < CROWDED_FRACTION * groups)
      return status;
  }
}

// The mean log density over the second half of the sweeps.
static Status run_pilot(Run *run, Chain *chain, int groups, int sweeps, double *density) {
  Status status = (chain->clusters.prior.rank ? search_factors : restart)(run, chain, groups);
  *density = 0;
  for (int left = sweeps; left > 0 && !status; left--) {
    status = chain_sweep(run, chain);
    if (2 * left <= sweeps + 1)
      *density += chain_log_density(chain) + clusters_log_scale_volume(&chain->clusters);
  }
  return status;
}

// For a pilot from 0, the first, to 1.
static int pilot_groups(const Chain *chain, double place) {
  double rows = (double)chain->data->rows;
  if (chain->clusters.prior.rank) return FACTOR_GROUPS;
  return (int)ceil(pow(fmin(GROUPS_PER_ROOT * sqrt(rows), MOST_PILOT_GROUPS), place));
}

// Splits alone miss clusters that differ in few of many directions, and merges alone miss those
// that k-means cuts across.
static Status run_pilots(Run *run, Chain *chain, int pilots, int sweeps) {
  SCOPED Arena arena = {0};
  size_t rows = chain->data->rows;
  Clusters best = clusters_new(&arena, &chain->clusters.prior);
  int32_t *labels = arena_alloc(&arena, rows, sizeof *labels);
  if (arena.failed) return run_out_of_memory(run);
  double highest = -INFINITY;
  for (int pilot = 0; pilot < pilots; pilot++) {
    double density = 0;
    Status status =
        run_pilot(run, chain, pilot_groups(chain, pilot / (pilots - 1.0)), sweeps, &density);
    if (status) return status;
    if (pilot > 0 && !(density > highest)) continue;
    highest = density;
    memcpy(labels, chain->labels, rows * sizeof *labels);
    if (!clusters_copy(&best, &chain->clusters)) return run_out_of_memory(run);
  }
  Status status = chain_restore(run, chain, &best, labels);
  if (!status && chain->rounded) status = chain_rebuild(run, chain, best.count);
  return !status && chain->blocked ? blocked_pass(run, chain, PASS_HOLDING) : status;
}

// docs/dirichlet-methods.md: Collapsed Gibbs sampling.
Status chain_burn_in(Run *run, Chain *chain, int sweeps) {
  int budget = sweeps - (sweeps + 3) / 4; // the best pilot has the last quarter to itself
  int pilots = (int)fmin(MOST_PILOTS, fmax(FEWEST_PILOTS, (double)budget / PILOT_SWEEPS));
  bool needs_search = chain->clusters.prior.rank > 0; // which every pilot then makes
  if (needs_search) pilots = FEWEST_PILOTS;
  int each = budget / pilots < PILOT_SWEEPS ? budget / pilots : PILOT_SWEEPS;
  Status status = each > 0 || needs_search ? run_pilots(run, chain, pilots, each) : STATUS_OK;
  for (int done = pilots * each; done < sweeps && !status; done++) status = chain_sweep(run, chain);
  return status;
}

Status chain_burn_in_from(Run *run, Chain *chain, const int32_t *labels, int sweeps) {
  if (!labels) return chain_burn_in(run, chain, sweeps);
  Status status = start_at(run, chain, labels);
  if (!status) status = summary_settle(run, chain);
  for (int done = 0; done < sweeps && !status; done++) status = chain_sweep(run, chain);
  return status;
}
