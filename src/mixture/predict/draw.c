#include "mixture/predict/draw.h"

#include "numeric/linalg.h"
#include "parallel/blocks.h"
#include "parallel/threads.h"
#include <gsl/gsl_randist.h>
#include <math.h>

typedef struct {
  const Mixture *roots; // with Cholesky factors for covariances, and square roots for noise
  const Stream *stream;
  const Draws *draws;
} Job;

static bool take_roots(Mixture *mixture) {
  int p = mixture->form.columns;
  for (int g = 0; g < mixture->form.groups; g++) {
    double *spread = mixture_spread(mixture, g);
    if (mixture->form.is_dense && !cholesky(p, spread)) return false;
    for (int j = 0; !mixture->form.is_dense && j < p; j++) spread[j] = sqrt(spread[j]);
  }
  return true;
}

// A Gaussian row with mean 0 and the group's covariance.
static void draw_residual(const Mixture *roots, int group, Stream *stream, double *row) {
  size_t p = roots->form.columns;
  const double *root = mixture_spread(roots, group);
  for (size_t j = 0; j < p; j++) row[j] = stream_normal(stream);
  for (size_t j = p; j-- > 0;) {
    row[j] *= roots->form.is_dense ? root[j * p + j] : root[j];
    for (size_t k = 0; roots->form.is_dense && k < j; k++) row[j] += root[j * p + k] * row[k];
  }
  for (int k = 0; k < roots->form.rank; k++) {
    double factor = stream_normal(stream);
    for (size_t j = 0; j < p; j++) row[j] += factor * mixture_loadings(roots, group)[k * p + j];
  }
}

static Status draw_block(Run *run, void *context, size_t block, int worker) {
  (void)worker;
  const Job *job = context;
  const Mixture *roots = job->roots;
  const Draws *draws = job->draws;
  SCOPED Arena arena = {0};
  double *row = arena_doubles(&arena, roots->form.columns);
  if (arena.failed) return run_out_of_memory(run);
  Stream stream = stream_split(job->stream, block);
  gsl_rng generator = stream_gsl(&stream);
  for (size_t i = block * BLOCK_ROWS; i < (block + 1) * BLOCK_ROWS && i < draws->rows; i++) {
    int group = (int)stream_choose(&stream, roots->weights, roots->form.groups, 1);
    double df = roots->df[group];
    double stretch = roots->form.is_t ? sqrt(df / gsl_ran_chisq(&generator, df)) : 1;
    const double *mean = mixture_mean(roots, group);
    draw_residual(roots, group, &stream, row);
    draws->labels[i] = group;
    for (int j = 0; j < roots->form.columns; j++)
      draws->values[j][i] = draws->center[j] + draws->scale[j] * (mean[j] + stretch * row[j]);
  }
  return STATUS_OK;
}

Status mixture_draw(Run *run, const Mixture *mixture, const Stream *stream, const Draws *draws) {
  SCOPED Arena arena = {0};
  Mixture roots = mixture_new(&arena, mixture->form);
  if (arena.failed) return run_out_of_memory(run);
  mixture_copy(&roots, mixture);
  if (!take_roots(&roots))
    return run_fail(run, STATUS_INVALID, "a covariance is not positive definite");
  size_t blocks = divide_up(draws->rows, BLOCK_ROWS);
  return parallel_for(run, "drawing rows", blocks, draw_block, &(Job){&roots, stream, draws});
}
