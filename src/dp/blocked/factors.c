#include "dp/blocked/factors.h"

#include "dp/model/regression.h"
#include "numeric/linalg.h"
#include <math.h>
#include <string.h>

enum {
  SETTLING_ROUNDS = 3,
  ROUND_PASSES = 3, // in which a strong factor grows from the weakest
  JUDGED_PASSES = 2,
};

static Status learn_and_pass(Run *run, Chain *chain, PassKind kind) {
  if (kind != PASS_HOLDING)
    clusters_learn(&chain->clusters, (double)chain->data->rows, &chain->stream);
  return blocked_pass(run, chain, kind);
}

static void revive(Clusters *clusters) {
  for (Cluster *c = clusters->each; c < clusters->each + clusters->count; c++)
    for (int h = 0; h < clusters->prior.rank; h++)
      if (c->strengths[h] == 0) c->strengths[h] = 1;
  clusters_refresh(clusters);
}

Status factors_settle(Run *run, Chain *chain, PassKind kind) {
  SCOPED Arena arena = {0};
  Clusters *clusters = &chain->clusters;
  const Prior *prior = &clusters->prior;
  double *loadings = arena_doubles(&arena, (size_t)prior->rank * prior->columns);
  double *work = arena_doubles(&arena, symmetric_eigen_work(prior->rank));
  if (arena.failed) return run_out_of_memory(run);
  revive(clusters);
  for (int pass = 1; pass <= SETTLING_ROUNDS * ROUND_PASSES; pass++) {
    Status status = learn_and_pass(run, chain, kind);
    if (status) return status;
    if (pass % ROUND_PASSES) continue;
    for (int c = 0; c < clusters->count; c++)
      regression_prune(prior, &clusters->each[c], loadings, work);
  }
  return blocked_pass(run, chain, kind);
}

static Status settle_and_judge(Run *run, Chain *chain, double *density) {
  Status status = factors_settle(run, chain, PASS_MOVING);
  *density = 0;
  for (int pass = 0; pass < JUDGED_PASSES && !status; pass++) {
    status = learn_and_pass(run, chain, PASS_MOVING);
    *density += chain_log_density(chain) + clusters_log_scale_volume(&chain->clusters);
  }
  return status;
}

// While the density still rises by itself, any change would seem to pay.
static Status settle_fully(Run *run, Chain *chain, double *density) {
  *density = -INFINITY;
  for (;;) {
    double earlier = *density;
    Status status = settle_and_judge(run, chain, density);
    if (status || !(*density > earlier)) return status;
  }
}

// The cluster with so many smaller ones before it.
static int by_size(const Clusters *clusters, int place) {
  for (int c = 0;; c++) {
    int smaller = 0;
    for (int other = 0; other < clusters->count; other++) {
      double difference = clusters->each[other].size - clusters->each[c].size;
      smaller += difference < 0 || (difference == 0 && other < c);
    }
    if (smaller == place) return c;
  }
}

// docs/dirichlet-methods.md: Factors.
Status factors_search(Run *run, Chain *chain) {
  SCOPED Arena arena = {0};
  size_t rows = chain->data->rows;
  Clusters best = clusters_new(&arena, &chain->clusters.prior);
  int32_t *labels = arena_alloc(&arena, rows, sizeof *labels);
  double highest = 0, density = 0;
  Status status = settle_fully(run, chain, &highest);
  for (int spared = 0; !status && chain->clusters.count > 1 && spared < chain->clusters.count;) {
    if (!clusters_copy(&best, &chain->clusters)) return run_out_of_memory(run);
    memcpy(labels, chain->labels, rows * sizeof *labels);
    status = blocked_dissolve(run, chain, by_size(&best, spared));
    if (!status) status = settle_and_judge(run, chain, &density);
    if (status) return status;
    if (density > highest) {
      highest = density;
    } else {
      spared++;
      status = chain_restore(run, chain, &best, labels);
    }
  }
  return status ? status : blocked_pass(run, chain, PASS_HOLDING);
}
