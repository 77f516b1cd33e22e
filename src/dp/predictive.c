#include "dp/predictive.h"

#include "dp/access.h"
#include <math.h>
#include <string.h>

// A component is its StudentTerms, and from here on its location and its precision.
enum { LOCATION = TILE_PADDING };

size_t predictive_width(const Predictive *predictive) {
  size_t stride = tile_padded(predictive->columns);
  return LOCATION + stride + stride * (predictive->is_dense ? predictive->columns : 1);
}

Predictive predictive_new(Arena *arena, const Prior *prior, size_t capacity) {
  Predictive predictive = {prior->columns, prior->is_dense, 0, NULL};
  predictive.values = arena_alloc(arena, capacity, predictive_width(&predictive) * sizeof(double));
  return predictive;
}

void predictive_add(Predictive *predictive, const Clusters *clusters, double rows, double share,
                    bool with_new_cluster) {
  Process process = clusters->prior.process;
  size_t width = predictive_width(predictive);
  for (int c = 0; c < clusters->count + with_new_cluster; c++) {
    const Student *student = &clusters->each[c].student;
    StudentTerms terms = student->join;
    terms.constant += log(share / (process.alpha + rows));
    if (c == clusters->count) terms.constant += log(process.alpha + c * process.discount);
    double *values = predictive->values + predictive->count++ * width;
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
  Prediction wanted;
  double log_units;
} Job;

static void predict_tile(void *context, Tile tile, size_t first, int count, double *sums) {
  (void)sums;
  const Job *job = context;
  const Predictive *predictive = job->predictive;
  const Kernels *kernel = kernels();
  int k = predictive->count;
  double *logs = tile_column(tile, tile.columns), *posterior = logs + tile_offset(k);
  for (int c = 0; c < k; c++) {
    double *values = predictive->values + c * predictive_width(predictive);
    Student student = {.location = values + LOCATION};
    student.precision = student.location + tile_padded(tile.columns);
    memcpy(&student.join, values, sizeof student.join);
    (predictive->is_dense ? kernel->dense_student : kernel->diagonal_student)
        .logs(tile, &student, NULL, 0, logs + tile_offset(c));
  }
  _Alignas(64) double log_density[TILE_ROWS], labels[TILE_ROWS], unused[2][TILE_ROWS];
  kernel->normalize(tile.rows, k, LOWEST_LOG, logs, posterior, log_density);
  Prediction wanted = job->wanted;
  if (wanted.labels)
    kernel->summarize(tile.rows, k, logs, posterior, log_density, labels, unused[0], unused[1]);
  for (int i = 0; i < count; i++) {
    if (wanted.labels) wanted.labels[first + i] = (int32_t)labels[i];
    if (wanted.log_density) wanted.log_density[first + i] = log_density[i] + job->log_units;
    for (int c = 0; wanted.posterior && c < k; c++)
      wanted.posterior[(first + i) * k + c] = posterior[tile_offset(c) + i];
  }
}

Status predictive_apply(Run *run, const Predictive *predictive, const Dataset *data,
                        Prediction wanted) {
  Job job = {predictive, wanted, predictive_log_units(data)};
  return tile_sum(run, data, 2 * predictive->count, predict_tile, &job, 1, &(double){0});
}
