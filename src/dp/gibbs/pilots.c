#include "dp/gibbs/pilots.h"

#include "parallel/tasks.h"
#include <math.h>

typedef struct {
  const Setting *setting;
  Sampling sampling;
  const double *kappas;
  const Stream *stream;
  Pilot **pilots;
  size_t pilot_size;
} PilotJob;

static TaskResult pilot_bytes(void *context, size_t index) {
  const PilotJob *job = context;
  return (TaskResult){.data = job->pilots[index], .size = job->pilot_size};
}

static Status observe(Run *run, Arena *arena, Chain *chain, size_t sweeps, Pilot *pilot) {
  size_t rows = chain->data->rows;
  uint16_t *labels = arena_alloc(arena, sweeps * rows, sizeof *labels);
  if (!labels) return run_out_of_memory(run);
  for (size_t sweep = 0; sweep < sweeps; sweep++) {
    Status status = chain_sweep(run, chain);
    if (status) return status;
    pilot->log_density += chain_log_density(chain) / (double)sweeps;
    chain_record_labels(chain, labels + sweep * rows);
  }
  if (!isfinite(pilot->log_density)) return prior_breakdown(run, &chain->clusters.prior);
  int groups = 0;
  Partitions draws = {.count = sweeps, .rows = rows, .labels = labels};
  return partitions_estimate(run, &draws, pilot->labels, &groups);
}

static Status run_pilot(Run *run, void *context, size_t index, int worker) {
  (void)worker;
  const PilotJob *job = context;
  const Dataset *data = job->setting->data;
  Sampling sampling = job->sampling;
  SCOPED Arena arena = {0};
  Prior prior = job->setting->prior;
  prior.kappa = job->kappas[index];
  prior_tabulate(&arena, &prior, data->rows);
  Pilot *pilot = job->pilots[index];
  pilot->log_density = (double)data->rows * predictive_log_units(data);
  Chain chain = {0};
  Status status = sampler_new_chain(run, &arena, job->setting, &prior, sampling.moves,
                                    stream_split(job->stream, index), &chain);
  if (!status) status = chain_burn_in_from(run, &chain, sampling.start, sampling.burn_in);
  return status ? status : observe(run, &arena, &chain, sampling.sweeps - sampling.burn_in, pilot);
}

Status pilots_run(Run *run, Arena *arena, const Setting *setting, Sampling sampling,
                  const double *kappas, const Stream *stream, Pilot **pilots) {
  PilotJob job = {.setting = setting,
                  .sampling = sampling,
                  .kappas = kappas,
                  .stream = stream,
                  .pilots = pilots,
                  .pilot_size = sizeof(Pilot) + setting->data->rows * sizeof(int32_t)};
  for (int c = 0; c < sampling.chains; c++) pilots[c] = arena_alloc(arena, 1, job.pilot_size);
  if (arena->failed) return run_out_of_memory(run);
  Tasks tasks = {
      .count = sampling.chains, .step = run_pilot, .result = pilot_bytes, .context = &job};
  return tasks_run(run, &tasks);
}
