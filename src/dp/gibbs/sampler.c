// Runs the chains of a DP mixture and pools what they drew.
#include "dp/gibbs/sampler.h"

#include "dp/blocked/blocked.h"
#include "dp/blocked/summary.h"
#include "dp/gibbs/rounded.h"
#include "parallel/tasks.h"
#include <math.h>
#include <string.h>

// A chain keeps its partition at evenly spaced sweeps. At some of those, the snapshots, it keeps
// alpha and the scale too, and the predictive density is the average over them.
enum {
  LABEL_BUDGET = 1 << 20,  // the labels that a chain keeps: 2 MB
  FEWEST_DRAWS = 25,       // of a chain, however many rows there are
  SNAPSHOT_ROWS = 1 << 16, // rows x snapshots: more rows leave less doubt to average over
  FEWEST_SNAPSHOTS = 8,    // of all chains
  MOST_SNAPSHOTS = 2000,   // each adds to the cost of every prediction
  MOST_MIXTURES = 200,     // the snapshots of the blocked sampler, which hold all their parameters
};

static const double PREDICTIVE_BUDGET = 4e6; // the numbers of the predictive density: 32 MB

typedef struct {
  const Setting *setting;
  Prior prior;
  Sampling sampling;
  const Stream *stream;
  size_t kept, draws, snapshots; // of one chain
  size_t mixture_room;           // the numbers that its mixtures may take
  size_t record_size;
  char *records;
  SweepMeter *meter;
} SamplerJob;

// A view of one chain's result.
typedef struct {
  double *traces;    // `kept` values of each
  double *snapshots; // each is alpha and then the scale
  double *mixtures;
  uint16_t *labels;
} ChainRecord;

static TaskResult record_bytes(void *context, size_t chain) {
  const SamplerJob *job = context;
  return (TaskResult){.data = job->records + chain * job->record_size, .size = job->record_size};
}

static ChainRecord record_of(const SamplerJob *job, size_t chain) {
  ChainRecord record = {.traces = (double *)(job->records + chain * job->record_size)};
  record.snapshots = record.traces + TRACES * job->kept;
  record.mixtures = record.snapshots + job->snapshots * (1 + job->prior.size);
  record.labels = (uint16_t *)(record.mixtures + job->mixture_room);
  return record;
}

// The last of stretch `index`, when `total` things are cut into `count` stretches.
static size_t stretch_end(size_t index, size_t count, size_t total) {
  return (index + 1) * total / count - 1;
}

static Status record_trace(Run *run, const SamplerJob *job, const Chain *chain, double *trace) {
  double log_density = chain_log_density(chain);
  trace[TRACE_GROUPS * job->kept] = chain->clusters.count;
  trace[TRACE_ALPHA * job->kept] = chain->clusters.prior.process.alpha;
  trace[TRACE_LOG_DENSITY * job->kept] = log_density;
  return isfinite(log_density) ? STATUS_OK : prior_breakdown(run, &job->prior);
}

static void record_snapshot(const Prior *prior, double *values) {
  values[0] = prior->process.alpha;
  memcpy(values + 1, prior->scale, prior->size * sizeof *values);
}

// The sweeps after the burn-in.
static Status record_sweeps(Run *run, const SamplerJob *job, Chain *chain, ChainRecord record) {
  size_t draw = 0, snapshot = 0;
  Shelf shelf = {.values = record.mixtures, .room = job->mixture_room};
  for (size_t sweep = 0; sweep < job->kept; sweep++) {
    Status status = chain_sweep(run, chain);
    if (!status) status = record_trace(run, job, chain, record.traces + sweep);
    if (status) return status;
    if (sweep < stretch_end(draw, job->draws, job->kept)) continue;
    chain_record_labels(chain, record.labels + draw * chain->data->rows);
    if (draw >= stretch_end(snapshot, job->snapshots, job->draws)) {
      record_snapshot(&chain->clusters.prior, record.snapshots + snapshot * (1 + job->prior.size));
      snapshot++;
      if (chain->blocked) status = shelf_add_draw(run, &shelf, chain, job->setting->weights);
    }
    if (status) return status;
    draw++;
  }
  return STATUS_OK;
}

Status sampler_new_chain(Run *run, Arena *arena, const Setting *setting, const Prior *prior,
                         Moves moves, Stream stream, Chain *chain) {
  Rows rows =
      setting->rows ? setting_jittered_rows(arena, setting) : (Rows){.data = setting->jittered};
  Rounded *rounded = setting_is_jittered(setting)
                         ? rounded_new(arena, setting->data, setting->widths, &rows.data)
                         : NULL;
  if (arena->failed) return run_out_of_memory(run);
  if (rounded) rows.data = rounded->drawn;
  Status status = setting->rows ? blocked_chain_new(run, arena, &rows, setting->model, prior, moves,
                                                    stream, chain)
                                : chain_new(run, arena, rounded ? &rounded->drawn : setting->data,
                                            prior, moves, stream, chain);
  chain->rounded = rounded;
  return status;
}

static Status run_chain(Run *run, void *context, size_t index, int worker) {
  (void)worker;
  const SamplerJob *job = context;
  SCOPED Arena arena = {0};
  Chain chain = {0};
  Sampling sampling = job->sampling;
  Status status = sampler_new_chain(run, &arena, job->setting, &job->prior, sampling.moves,
                                    stream_split(job->stream, index), &chain);
  chain.meter = job->meter;
  if (status) return status;
  status = chain_burn_in_from(run, &chain, sampling.start, sampling.burn_in);
  return status ? status : record_sweeps(run, job, &chain, record_of(job, index));
}

static size_t clamp(size_t value, size_t least, size_t most) {
  if (value < least) value = least;
  return value < most ? value : most;
}

static void plan_records(Arena *arena, SamplerJob *job) {
  size_t rows = job->setting->data->rows, chains = job->sampling.chains;
  job->kept = job->sampling.sweeps - job->sampling.burn_in;
  job->draws = clamp(LABEL_BUDGET / rows, FEWEST_DRAWS, job->kept);
  size_t snapshots = job->setting->rows
                         ? MOST_MIXTURES
                         : clamp(SNAPSHOT_ROWS / rows, FEWEST_SNAPSHOTS, MOST_SNAPSHOTS);
  job->snapshots = clamp(snapshots / chains, 1, job->draws);
  if (job->setting->rows) job->mixture_room = shelf_room(job->setting->model, job->snapshots);
  size_t doubles = TRACES * job->kept + job->snapshots * (1 + job->prior.size) + job->mixture_room;
  doubles += divide_up(job->draws * rows * sizeof(uint16_t), sizeof(double));
  job->record_size = doubles * sizeof(double);
  job->records = arena_alloc(arena, chains, job->record_size);
}

static Status pool_records(Run *run, Arena *arena, const SamplerJob *job, Samples *samples) {
  const Dataset *data = job->setting->data;
  size_t chains = job->sampling.chains, each = job->draws * data->rows;
  uint16_t *labels = arena_alloc(arena, chains * each, sizeof *labels);
  for (int t = 0; t < TRACES; t++) samples->traces[t] = arena_doubles(arena, chains * job->kept);
  if (arena->failed) return run_out_of_memory(run);
  for (size_t c = 0; c < chains; c++) {
    ChainRecord record = record_of(job, c);
    memcpy(labels + c * each, record.labels, each * sizeof *labels);
    for (int t = 0; t < TRACES; t++)
      memcpy(samples->traces[t] + c * job->kept, record.traces + t * job->kept,
             job->kept * sizeof(double));
  }
  samples->draws = (Partitions){.count = chains * job->draws, .rows = data->rows, .labels = labels};
  double log_units = (double)data->rows * predictive_log_units(data);
  Status status = STATUS_OK;
  for (int t = 0; t < TRACES && !status; t++)
    status = diagnose_mixing(run, samples->traces[t], (int)chains, job->kept, &samples->mixing[t]);
  for (size_t i = 0; i < chains * job->kept; i++)
    samples->traces[TRACE_LOG_DENSITY][i] += log_units;
  return status;
}

typedef struct {
  double alpha;
  const double *scale;
  const uint16_t *labels;
  int groups;
} Snapshot;

// Neighbouring indices go to different chains.
static Snapshot snapshot_at(const SamplerJob *job, size_t index) {
  ChainRecord record = record_of(job, index % job->sampling.chains);
  size_t own = index / job->sampling.chains, draw = stretch_end(own, job->snapshots, job->draws);
  const double *values = record.snapshots + own * (1 + job->prior.size);
  double groups =
      record.traces[TRACE_GROUPS * job->kept + stretch_end(draw, job->draws, job->kept)];
  return (Snapshot){
      .alpha = values[0],
      .scale = values + 1,
      .labels = record.labels + draw * job->setting->data->rows,
      .groups = (int)groups,
  };
}

// How many snapshots the predictive density has room for, and their components in all.
static size_t affordable_snapshots(const SamplerJob *job, size_t *components) {
  size_t count = 0;
  for (; count < job->snapshots * job->sampling.chains; count++) {
    if ((double)(*components * job->prior.size) >= PREDICTIVE_BUDGET) break;
    *components += snapshot_at(job, count).groups + 1;
  }
  return count;
}

// Sets alpha and the scale to their means over the first `count` snapshots.
static void average_prior(const SamplerJob *job, size_t count, Prior *prior) {
  double *scale = prior_work_matrix(prior, WORK_SCALE), weight = 1 / (double)count;
  memset(scale, 0, prior->size * sizeof *scale);
  prior->process.alpha = 0;
  for (size_t s = 0; s < count; s++) {
    Snapshot snapshot = snapshot_at(job, s);
    prior->process.alpha += weight * snapshot.alpha;
    for (size_t i = 0; i < prior->size; i++) scale[i] += weight * snapshot.scale[i];
  }
  prior_set_scale(prior, scale);
}

// Makes the predictive density, and leaves the clusters' prior at the snapshots' mean.
// docs/dirichlet-methods.md: Point estimate and prediction.
static Status average_snapshots(Run *run, const SamplerJob *job, Estimate *estimate) {
  Clusters *clusters = &estimate->clusters;
  Prior *prior = &clusters->prior;
  const Dataset *data = job->setting->data;
  size_t components = 0;
  size_t count = affordable_snapshots(job, &components);
  estimate->density = predictive_new(clusters->arena, prior, components);
  double weight = 1 / (double)count;
  if (clusters->arena->failed) return run_out_of_memory(run);
  for (size_t s = 0; s < count; s++) {
    Snapshot snapshot = snapshot_at(job, s);
    prior->process.alpha = snapshot.alpha;
    prior_set_scale(prior, snapshot.scale);
    for (size_t i = 0; i < data->rows; i++) estimate->labels[i] = snapshot.labels[i];
    if (!clusters_from_labels(clusters, data, estimate->labels, snapshot.groups))
      return run_out_of_memory(run);
    predictive_add(&estimate->density, clusters, (double)data->rows, weight, true);
  }
  average_prior(job, count, prior);
  return STATUS_OK;
}

static Status make_estimate(Run *run, Arena *arena, const SamplerJob *job, Samples *samples) {
  const Setting *setting = job->setting;
  Estimate *estimate = &samples->estimate;
  estimate->clusters = clusters_new(arena, &job->prior);
  estimate->labels = arena_alloc(arena, setting->data->rows, sizeof(int32_t));
  int groups = 0;
  Status status = average_snapshots(run, job, estimate);
  if (!status) status = partitions_estimate(run, &samples->draws, estimate->labels, &groups);
  if (status) return status;
  if (!clusters_from_labels(&estimate->clusters, setting->data, estimate->labels, groups))
    return run_out_of_memory(run);
  return estimate_finish(run, setting, estimate);
}

static Status make_blocked_estimate(Run *run, Arena *arena, const SamplerJob *job,
                                    Samples *samples) {
  size_t chains = job->sampling.chains;
  Estimate *estimate = &samples->estimate;
  Prior prior = prior_copy(arena, &job->prior);
  estimate->labels = arena_alloc(arena, job->setting->data->rows, sizeof(int32_t));
  samples->mixtures = arena_alloc(arena, chains * job->snapshots, sizeof(Mixture));
  samples->mixture_count = 0;
  if (arena->failed) return run_out_of_memory(run);
  for (size_t c = 0; c < chains; c++)
    samples->mixture_count += shelf_read(arena, record_of(job, c).mixtures, job->setting->model,
                                         samples->mixtures + samples->mixture_count);
  if (arena->failed) return run_out_of_memory(run);
  average_prior(job, chains * job->snapshots, &prior);
  int groups = 0;
  Status status = partitions_estimate(run, &samples->draws, estimate->labels, &groups);
  if (status) return status;
  return summary_make(run, arena, job->setting, &prior, stream_split(job->stream, chains), groups,
                      estimate);
}

Status posterior_sample(Run *run, Arena *arena, const Setting *setting, Sampling sampling,
                        const Stream *stream, Samples *samples) {
  SCOPED Arena own = {0};
  SweepMeter meter = {.run = run, .total = (size_t)sampling.chains * sampling.sweeps};
  SamplerJob job = {.setting = setting,
                    .prior = setting->prior,
                    .sampling = sampling,
                    .stream = stream,
                    .meter = &meter};
  prior_tabulate(arena, &job.prior, setting->data->rows);
  plan_records(&own, &job);
  if (arena->failed || own.failed) return run_out_of_memory(run);
  Tasks chains = {
      .label = "chains",
      .count = sampling.chains,
      .step = run_chain,
      .result = record_bytes,
      .context = &job,
  };
  Status status = tasks_run(run, &chains);
  if (!status) status = pool_records(run, arena, &job, samples);
  if (status) return status;
  return (setting->rows ? make_blocked_estimate : make_estimate)(run, arena, &job, samples);
}
