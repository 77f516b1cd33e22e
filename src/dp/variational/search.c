// Finds the cluster count of the variational method. A short chain on a sample gives the start.
// Merges, deletions, splits and births (after Hughes and Sudderth 2013) are then tried on all the
// rows, and each is kept only if it raises the bound, with the scale integrated out.
#include "dp/variational/search.h"

#include "data/dataset.h"
#include "dp/gibbs/chain.h"
#include "dp/variational/variational.h"
#include <math.h>

enum {
  START_ROWS = 2048,        // of the first chain: they show every cluster of 1% or so
  START_SWEEPS = 20,        // on that many rows, and as much work on fewer
  MOST_START_SWEEPS = 400,  // about a sampler's burn-in
  SPLIT_SAMPLE = 16384,     // the rows among which splits are sought, whatever the data's size
  SPLIT_ROWS = 1024,        // of one cluster
  SPLIT_SWEEPS = 4,         // a clear split is accepted within their 40 proposals
  FEWEST_HALVED_ROWS = 200, // on fewer, a chain does as well
  SMALL_RATIO = 3,          // a cluster this much smaller than its partner may be a mere tail
  TRIAL_PASSES = 12,        // that a move has to beat the best bound
  MOST_ROUNDS = 30,         // of growth, each of which can double the clusters
  MOST_STEPS = 4096,        // that the trace holds
};

// The passes before each of the first attempts to remove clusters.
static const int EARLY_PASSES[] = {2, 6, 18};

typedef struct {
  Run *run;
  const Dataset *data;
  AscentRules ascent;
  Stream stream;
  MeanField best, trial;
  Cluster merged;
  double *log_density; // of each row under the best; the labels are in the result
  Approximation *result;
} MoveSearch;

static void record_step(MoveSearch *search) {
  Approximation *result = search->result;
  if (result->steps < MOST_STEPS) result->steps++;
  int step = result->steps - 1;
  result->traces[TRACE_GROUPS][step] = search->best.clusters.count;
  result->traces[TRACE_ALPHA][step] = search->best.clusters.prior.process.alpha;
  result->traces[TRACE_LOG_DENSITY][step] =
      search->best.bound +
      (double)dataset_total_rows(search->data) * predictive_log_units(search->data);
}

static Status take_pass(MoveSearch *search, MeanField *field, double *gain) {
  double before = field->bound;
  search->result->passes++;
  Status status = mean_field_step(search->run, search->data, field);
  *gain = field->bound - before;
  return status;
}

static Status ascend(MoveSearch *search, int passes) {
  if (passes > search->ascent.max_iterations) passes = search->ascent.max_iterations;
  for (int pass = 0; pass < passes; pass++) {
    if (search->result->converged) break;
    double gain = 0;
    Status status = take_pass(search, &search->best, &gain);
    if (status) return status;
    record_step(search);
    search->result->converged = fabs(gain) < search->ascent.tolerance;
  }
  return STATUS_OK;
}

static Status begin_trial(MoveSearch *search) {
  search->trial.bound = -INFINITY;
  bool copied = clusters_copy(&search->trial.clusters, &search->best.clusters);
  return copied ? STATUS_OK : run_out_of_memory(search->run);
}

static double evidence(const MeanField *field) {
  return field->bound + clusters_log_scale_volume(&field->clusters);
}

static void keep_trial(MoveSearch *search) {
  MeanField former = search->best;
  search->best = search->trial;
  search->trial = former;
  search->result->converged = false;
  record_step(search);
}

// Gives the trial up once its last gain, kept up to the end, would not close the gap.
// docs/dirichlet-methods.md: Variational inference under a given prior.
static Status judge_trial(MoveSearch *search, bool *kept) {
  *kept = false;
  for (int left = TRIAL_PASSES - 1; left >= 0; left--) {
    double gain = 0;
    Status status = take_pass(search, &search->trial, &gain);
    if (status || search->trial.clusters.count == search->best.clusters.count) return status;
    bool is_smaller = search->trial.clusters.count < search->best.clusters.count;
    double lead = evidence(&search->trial) - evidence(&search->best);
    *kept = lead > (is_smaller ? 0 : TRIAL_PASSES * search->ascent.tolerance);
    if (*kept || lead + left * gain < 0) break;
  }
  if (*kept) keep_trial(search);
  return STATUS_OK;
}

// The cluster whose merge with `own` gains most, or -1. A merge also loses entropy, so one that
// gains nothing here cannot raise the bound, but for what the scale's entries gain by adapting.
static int find_partner(MoveSearch *search, int own) {
  const Clusters *clusters = &search->best.clusters;
  const Prior *prior = &clusters->prior;
  double most = log(process_opening(prior->process, clusters->count - 1));
  if (prior->learns_scale) most -= prior->columns * (prior->order + 1) / 2.0 + 2;
  int partner = -1;
  for (int other = 0; other < clusters->count; other++) {
    if (other == own || clusters->each[other].size < clusters->each[own].size) continue;
    cluster_unite(prior, &clusters->each[own], &clusters->each[other], &search->merged);
    double gain = cluster_score(prior, &search->merged) -
                  cluster_score(prior, &clusters->each[own]) -
                  cluster_score(prior, &clusters->each[other]);
    if (!(gain > most)) continue;
    most = gain;
    partner = other;
  }
  return partner;
}

// Removes a cluster, whose rows go to `partner`, or with -1 to whichever clusters suit them.
static Status try_removal(MoveSearch *search, int cluster, int partner, bool *kept) {
  Status status = begin_trial(search);
  if (status) return status;
  Clusters *clusters = &search->trial.clusters;
  Cluster *each = clusters->each;
  if (partner >= 0) cluster_unite(&clusters->prior, &each[partner], &each[cluster], &each[partner]);
  clusters_remove(clusters, cluster);
  return judge_trial(search, kept);
}

// Tries to merge each cluster that overlaps a larger one, and to delete those that are small too.
static Status shrink(MoveSearch *search) {
  Status status = STATUS_OK;
  for (int c = search->best.clusters.count - 1; c >= 0 && !status; c--) {
    const Clusters *clusters = &search->best.clusters;
    int partner = c < clusters->count ? find_partner(search, c) : -1;
    if (partner < 0) continue;
    bool is_small = SMALL_RATIO * clusters->each[c].size < clusters->each[partner].size;
    bool kept = false;
    status = try_removal(search, c, partner, &kept);
    if (!status && !kept && is_small) status = try_removal(search, c, -1, &kept);
  }
  return status;
}

static Status predict(MoveSearch *search, const Dataset *data, PredictiveOutputs wanted) {
  SCOPED Arena arena = {0};
  const Clusters *clusters = &search->best.clusters;
  Predictive predictive = predictive_new(&arena, &clusters->prior, clusters->count);
  if (arena.failed) return run_out_of_memory(search->run);
  predictive_add(&predictive, clusters, (double)dataset_total_rows(search->data), 1, false);
  return predictive_apply(search->run, &predictive, data, wanted);
}

static Status append_all(MoveSearch *search, const Clusters *from, Clusters *to) {
  for (int c = 0; c < from->count; c++)
    if (!clusters_append(to, &from->each[c])) return run_out_of_memory(search->run);
  return STATUS_OK;
}

// Appends the chain's clusters, grown to hold `size` rows in all.
static Status adopt_clusters(MoveSearch *search, Chain *chain, double size, Clusters *to) {
  clusters_grow(&chain->clusters, size / (double)chain->data->rows);
  return append_all(search, &chain->clusters, to);
}

static Status start_chain(MoveSearch *search, Arena *arena, const Dataset *sample, Prior prior,
                          Chain *chain) {
  prior_tabulate(arena, &prior, sample->rows);
  if (arena->failed) return run_out_of_memory(search->run);
  Stream stream = stream_next(&search->stream);
  return chain_new(search->run, arena, sample, &prior, DEFAULT_MOVES, stream, chain);
}

// Rows, each with a cluster that is drawn from its memberships. The likeliest one would cut off the
// clusters' tails, and make them look like several.
typedef struct {
  Dataset sample;
  int32_t *labels;
  size_t *rows; // work space
} LabelledSample;

static Status label_sample(MoveSearch *search, Arena *arena, LabelledSample *labelled) {
  SCOPED Arena own = {0};
  labelled->sample = dataset_sample(arena, search->data, SPLIT_SAMPLE);
  size_t rows = labelled->sample.rows, k = search->best.clusters.count;
  labelled->labels = arena_alloc(arena, rows, sizeof(int32_t));
  labelled->rows = arena_alloc(arena, rows, sizeof(size_t));
  double *posterior = arena_doubles(&own, rows * k);
  if (arena->failed || own.failed) return run_out_of_memory(search->run);
  Status status = predict(search, &labelled->sample, (PredictiveOutputs){.posterior = posterior});
  if (status) return status;
  for (size_t i = 0; i < rows; i++)
    labelled->labels[i] = (int32_t)stream_choose(&search->stream, posterior + i * k, k, 1);
  return STATUS_OK;
}

// Up to `most` rows of a cluster. Test arena->failed afterwards.
static Dataset take_members(Arena *arena, const LabelledSample *labelled, int cluster,
                            size_t most) {
  size_t found = 0, *rows = labelled->rows;
  for (size_t i = 0; i < labelled->sample.rows; i++)
    if (labelled->labels[i] == cluster) rows[found++] = i;
  size_t count = found < most ? found : most;
  for (size_t i = 0; i < count; i++) rows[i] = rows[i * found / count];
  return dataset_take(arena, &labelled->sample, rows, count);
}

static Prior fixed_prior(const MoveSearch *search) {
  Prior prior = search->best.clusters.prior;
  prior.learns_alpha = false;
  prior.learns_scale = false;
  return prior;
}

// Replaces a cluster of the trial by those that a short chain finds among its rows.
static Status split_cluster(MoveSearch *search, const LabelledSample *labelled, int cluster) {
  SCOPED Arena arena = {0};
  Clusters *clusters = &search->trial.clusters;
  Dataset members = take_members(&arena, labelled, cluster, SPLIT_ROWS);
  if (!arena.failed && members.rows < 2) return STATUS_OK;
  Chain chain;
  Status status = start_chain(search, &arena, &members, fixed_prior(search), &chain);
  for (int sweep = 0; sweep < SPLIT_SWEEPS && !status; sweep++)
    status = chain_sweep(search->run, &chain);
  if (status || chain.clusters.count == 1) return status;
  double size = clusters->each[cluster].size;
  clusters_remove(clusters, cluster);
  return adopt_clusters(search, &chain, size, clusters);
}

static Status try_splits(MoveSearch *search, const LabelledSample *labelled, bool *kept) {
  Status status = begin_trial(search);
  for (int c = search->best.clusters.count - 1; c >= 0 && !status; c--)
    status = split_cluster(search, labelled, c);
  bool is_split = search->trial.clusters.count > search->best.clusters.count;
  return status || !is_split ? status : judge_trial(search, kept);
}

// Finds clusters that overlap too much for the few rows of a chain to tell them apart.
static Status try_halving(MoveSearch *search, const LabelledSample *labelled, int cluster,
                          bool *kept) {
  SCOPED Arena arena = {0};
  Prior prior = fixed_prior(search);
  Clusters halves = clusters_new(&arena, &prior);
  Dataset members = take_members(&arena, labelled, cluster, SPLIT_SAMPLE);
  if (arena.failed) return run_out_of_memory(search->run);
  if (members.rows < FEWEST_HALVED_ROWS) return STATUS_OK;
  double size = search->best.clusters.each[cluster].size, gain = 0;
  Status status = mean_field_halve(search->run, &members, size, &search->stream, &halves, &gain);
  if (status || !(gain > 0)) return status;
  status = begin_trial(search);
  if (status) return status;
  clusters_remove(&search->trial.clusters, cluster);
  status = append_all(search, &halves, &search->trial.clusters);
  return status ? status : judge_trial(search, kept);
}

// Whether a row lies farther out than the farthest of so many Gaussian rows is likely to, by the
// chi-squared bound of Laurent and Massart (2000).
static bool is_outlying(const MoveSearch *search, double log_density) {
  double rows = (double)dataset_total_rows(search->data), log_rows = log(rows);
  double typical = search->best.bound / rows + predictive_log_units(search->data);
  return typical - log_density > sqrt(search->data->columns * log_rows) + log_rows;
}

// Opens a cluster at the row that is explained worst: a rare cluster is in no sample.
static Status try_birth(MoveSearch *search, bool *kept) {
  const Prior *prior = &search->best.clusters.prior;
  double *row = arena_doubles(search->best.clusters.arena, prior->stride);
  if (!row) return run_out_of_memory(search->run);
  if (!is_outlying(search, dataset_extreme(search->data, search->log_density, -1, row)))
    return STATUS_OK;
  Status status = begin_trial(search);
  if (status) return status;
  cluster_clear(prior, &search->merged);
  cluster_add_row(prior, &search->merged, row, 1);
  cluster_refresh(prior, &search->merged);
  if (!clusters_append(&search->trial.clusters, &search->merged))
    return run_out_of_memory(search->run);
  return judge_trial(search, kept);
}

static Status start(MoveSearch *search) {
  SCOPED Arena arena = {0};
  Clusters *clusters = &search->best.clusters;
  Dataset sample = dataset_sample(&arena, search->data, START_ROWS);
  Chain chain;
  Status status = start_chain(search, &arena, &sample, clusters->prior, &chain);
  int sweeps =
      (int)fmin(MOST_START_SWEEPS, START_SWEEPS * START_ROWS / fmax(1, (double)sample.rows));
  if (!status) status = chain_burn_in(search->run, &chain, sweeps);
  if (status) return status;
  clusters->prior.process = chain.clusters.prior.process;
  prior_set_scale(&clusters->prior, chain.clusters.prior.scale);
  clusters_refresh(clusters);
  return adopt_clusters(search, &chain, (double)dataset_total_rows(search->data), clusters);
}

// Surplus clusters make the ascent crawl, so they go before it is left to converge.
static Status shrink_and_ascend(MoveSearch *search) {
  Status status = STATUS_OK;
  for (size_t i = 0; i < sizeof EARLY_PASSES / sizeof *EARLY_PASSES; i++) {
    if (status || search->result->converged) break;
    status = ascend(search, EARLY_PASSES[i]);
    if (!status) status = shrink(search);
  }
  if (!status) status = ascend(search, search->ascent.max_iterations);
  PredictiveOutputs wanted = {.labels = search->result->estimate.labels,
                              .log_density = search->log_density};
  return status ? status : predict(search, search->data, wanted);
}

static Status try_growth(MoveSearch *search, bool *kept) {
  SCOPED Arena arena = {0};
  LabelledSample labelled;
  Status status = label_sample(search, &arena, &labelled);
  if (!status) status = try_splits(search, &labelled, kept);
  if (!status && !*kept) status = try_birth(search, kept);
  if (*kept || labelled.sample.rows <= START_ROWS) return status;
  for (int c = search->best.clusters.count - 1; c >= 0 && !status; c--) {
    bool halved = false;
    if (c < search->best.clusters.count) status = try_halving(search, &labelled, c, &halved);
    *kept |= halved;
  }
  return status;
}

static Status improve(MoveSearch *search) {
  Status status = shrink_and_ascend(search);
  for (int round = 0; round < MOST_ROUNDS && !status; round++) {
    bool grown = false;
    run_report(search->run, "variational moves", (double)round / MOST_ROUNDS);
    status = try_growth(search, &grown);
    if (status || !grown) break;
    status = shrink_and_ascend(search);
  }
  run_report(search->run, "variational moves", 1);
  return status;
}

// docs/dirichlet-methods.md: Variational inference under a given prior.
Status posterior_approximate(Run *run, Arena *arena, const Setting *setting, AscentRules ascent,
                             const Stream *stream, Approximation *result) {
  const Prior *prior = &setting->prior;
  size_t rows = setting->data->rows;
  MoveSearch search = {
      .run = run,
      .data = &setting->jittered,
      .ascent = ascent,
      .stream = *stream,
      .best = {.clusters = clusters_new(arena, prior), .bound = -INFINITY},
      .trial = {.clusters = clusters_new(arena, prior), .bound = -INFINITY},
      .merged = cluster_new(arena, prior),
      .log_density = arena_doubles(arena, rows),
      .result = result,
  };
  *result = (Approximation){.estimate.labels = arena_alloc(arena, rows, sizeof(int32_t))};
  for (int t = 0; t < TRACES; t++) result->traces[t] = arena_doubles(arena, MOST_STEPS);
  Status status = arena->failed ? run_out_of_memory(run) : start(&search);
  if (!status) status = improve(&search);
  if (status) return status;
  Estimate *estimate = &result->estimate;
  estimate->clusters = search.best.clusters;
  estimate->density = predictive_new(arena, prior, estimate->clusters.count + 1);
  if (arena->failed) return run_out_of_memory(run);
  predictive_add(&estimate->density, &estimate->clusters, (double)dataset_total_rows(setting->data),
                 1, true);
  return estimate_finish(run, setting, estimate);
}
