#include "dp/model/predictive.h"

#include "kernels/reading.h"

#include <math.h>
#include <string.h>

// A component is its StudentTerms, and from here on its location and its precision.
enum { LOCATION = TILE_PADDING };

size_t predictive_width(const Predictive *predictive) {
  size_t stride = tile_padded(predictive->columns);
  return LOCATION + stride + stride * (predictive->is_dense ? predictive->columns : 1);
}

Predictive predictive_new(Arena *arena, const Prior *prior, size_t capacity) {
  Predictive predictive = {.columns = prior->columns, .is_dense = prior->is_dense};
  predictive.values = arena_alloc(arena, capacity, predictive_width(&predictive) * sizeof(double));
  return predictive;
}

// docs/dirichlet-methods.md: Point estimate and prediction.
void predictive_add(Predictive *predictive, const Clusters *clusters, double rows, double weight,
                    bool with_new_cluster) {
  Process process = clusters->prior.process;
  size_t width = predictive_width(predictive);
  for (int c = 0; c < clusters->count + with_new_cluster; c++) {
    const Student *student = &clusters->each[c].student;
    StudentTerms terms = student->join;
    terms.constant += log(weight / (process.alpha + rows));
    if (c == clusters->count) terms.constant += log(process_opening(process, c));
    double *values = predictive->values + predictive->count * width;
    predictive->count++;
    memcpy(values, &terms, sizeof terms);
    memcpy(values + LOCATION, student->location, (width - LOCATION) * sizeof *values);
  }
}

double predictive_log_units(const Dataset *data) {
  double sum = 0;
  for (int j = 0; j < data->columns; j++) sum -= log(data->scale[j]);
  return sum;
}

typedef struct {
  const Predictive *predictive;
  PredictiveOutputs wanted;
  double log_units;
} PredictiveJob;

// For each component, a column of the log of its weight times its density.
static void component_logs(const Predictive *predictive, Tile tile, double *logs) {
  const StudentKernels *kernel =
      predictive->is_dense ? &kernels()->dense_student : &kernels()->diagonal_student;
  for (int c = 0; c < predictive->count; c++) {
    double *values = predictive->values + c * predictive_width(predictive);
    Student student = {.location = values + LOCATION};
    student.precision = student.location + tile_padded(tile.columns);
    memcpy(&student.join, values, sizeof student.join);
    kernel->logs(tile, &student, NULL, 0, logs + tile_offset(c));
  }
}

static void predict_tile(void *context, Tile tile, size_t first, int count, double *sums) {
  (void)sums;
  const PredictiveJob *job = context;
  const Kernels *kernel = kernels();
  int k = job->predictive->count;
  double *logs = tile_column(tile, tile.columns), *posterior = logs + tile_offset(k);
  component_logs(job->predictive, tile, logs);
  _Alignas(64) double log_density[TILE_ROWS], labels[TILE_ROWS], unused[2][TILE_ROWS];
  kernel->normalize(tile.rows, k, LOWEST_LOG, logs, posterior, log_density);
  PredictiveOutputs wanted = job->wanted;
  if (wanted.labels)
    kernel->summarize(tile.rows, k, logs, posterior, log_density, labels, unused[0], unused[1]);
  for (int i = 0; i < count; i++) {
    if (wanted.labels) wanted.labels[first + i] = (int32_t)labels[i];
    if (wanted.log_density) wanted.log_density[first + i] = log_density[i] + job->log_units;
    if (!wanted.posterior) continue;
    for (int c = 0; c < k; c++)
      wanted.posterior[(first + i) * k + c] = posterior[tile_offset(c) + i];
  }
}

Status predictive_apply(Run *run, const Predictive *predictive, const Dataset *data,
                        PredictiveOutputs wanted) {
  PredictiveJob job = {
      .predictive = predictive, .wanted = wanted, .log_units = predictive_log_units(data)};
  return tile_sum(run, data, 2 * predictive->count, predict_tile, &job, 1, &(double){0});
}
