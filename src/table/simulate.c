#include "table/simulate.h"

#include "base/arena.h"
#include "parallel/threads.h"

static const double LOWEST_CENTER = -10, HIGHEST_CENTER = 15, SD_OF_MEANS = 5;

typedef struct {
  const Stream *stream;
  const Simulation *simulation;
} SimulationJob;

static Status draw_column(Run *run, void *context, size_t column, int worker) {
  (void)worker;
  const SimulationJob *job = context;
  const Simulation *simulation = job->simulation;
  SCOPED Arena arena = {0};
  double *means = arena_doubles(&arena, simulation->groups);
  if (arena.failed) return run_out_of_memory(run);
  Stream stream = stream_split(job->stream, column + 1);
  double center = LOWEST_CENTER + (HIGHEST_CENTER - LOWEST_CENTER) * stream_uniform(&stream);
  for (int g = 0; g < simulation->groups; g++)
    means[g] = center + SD_OF_MEANS * stream_normal(&stream);
  for (size_t i = 0; i < simulation->rows; i++)
    simulation->values[column][i] = means[simulation->labels[i]] + stream_normal(&stream);
  return STATUS_OK;
}

Status simulate_groups(Run *run, const Stream *stream, const Simulation *simulation) {
  Stream label_stream = stream_split(stream, 0);
  for (size_t i = 0; i < simulation->rows; i++)
    simulation->labels[i] = (int32_t)stream_below(&label_stream, simulation->groups);
  return parallel_for(run, NULL, simulation->columns, draw_column,
                      &(SimulationJob){.stream = stream, .simulation = simulation});
}
