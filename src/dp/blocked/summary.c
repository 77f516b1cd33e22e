#include "dp/blocked/summary.h"

#include "dp/blocked/factors.h"
#include "dp/blocked/parameters.h"
#include "mixture/density/elliptical/tails.h"
#include "mixture/predict/assign.h"
#include <math.h>
#include <string.h>

enum {
  USUAL_GROUPS = 32,    // that a shelf has room for in each draw
  MOST_ROOM = 1 << 20,  // 8 MB a chain
  SETTLING_PASSES = 20, // at fixed labels, for the tails and the gaps to find their level
  AVERAGED_PASSES = 40,
  FACTOR_ROUNDS = 4, // of settling, which take about as many passes
};

size_t shelf_room(Model model, size_t draws) {
  size_t each = parameters_form(model, USUAL_GROUPS).size + 1;
  return 1 + (each * draws < MOST_ROOM ? each * draws : MOST_ROOM);
}

// docs/dirichlet-methods.md: Point estimate and prediction.
static void draw_weights(Chain *chain, double *shapes, Mixture *mixture) {
  const Clusters *clusters = &chain->clusters;
  Process process = clusters->prior.process;
  for (int c = 0; c < clusters->count; c++) shapes[c] = clusters->each[c].size - process.discount;
  shapes[clusters->count] = process.alpha + clusters->count * process.discount;
  double *weights = mixture_weights(mixture);
  stream_dirichlet(&chain->stream, shapes, clusters->count + 1, weights);
  for (int c = 0; c <= clusters->count; c++) weights[c] = fmax(weights[c], exp(LOWEST_LOG));
}

// To the range of a finite mixture's.
static void limit_df(Mixture *mixture) {
  double *df = mixture_parameter(mixture, "df", 0);
  for (int g = 0; df && g < mixture->form.groups; g++) df[g] = fmin(fmax(df[g], LEAST_DF), MOST_DF);
}

Status shelf_add_draw(Run *run, Shelf *shelf, Chain *chain) {
  SCOPED Arena arena = {0};
  int groups = chain->clusters.count + 1;
  Mixture mixture = {.form = parameters_form(chain->blocked->model, groups)};
  if (shelf->used + 1 + mixture.form.size >= shelf->room) {
    shelf->used = shelf->room;
    return STATUS_OK;
  }
  double *shapes = arena_doubles(&arena, groups);
  if (!shapes) return run_out_of_memory(run);
  shelf->values[shelf->used] = groups;
  mixture.values = shelf->values + shelf->used + 1;
  shelf->used += 1 + mixture.form.size;
  parameters_draw(chain, &chain->stream, &mixture);
  parameters_add_unopened(chain, &mixture);
  draw_weights(chain, shapes, &mixture);
  limit_df(&mixture);
  return STATUS_OK;
}

size_t shelf_read(Arena *arena, const double *values, Model model, Mixture *mixtures) {
  size_t count = 0;
  for (; values[0] > 0; count++) {
    mixtures[count] = parameters_new(arena, model, (int)values[0]);
    if (arena->failed) break;
    memcpy(mixtures[count].values, values + 1, mixtures[count].form.size * sizeof *values);
    values += 1 + mixtures[count].form.size;
  }
  return count;
}

// The degrees of freedom are averaged as their inverses, which are 0 for a Gaussian.
static void invert_df(Mixture *mixture) {
  double *df = mixture_parameter(mixture, "df", 0);
  for (int g = 0; df && g < mixture->form.groups; g++) df[g] = 1 / df[g];
}

Status summary_settle(Run *run, Chain *chain) {
  bool has_factors = chain->clusters.prior.rank > 0;
  Status status = STATUS_OK;
  for (int round = 0; round < (has_factors ? FACTOR_ROUNDS : SETTLING_PASSES) && !status; round++)
    status = (has_factors ? factors_settle : blocked_pass)(run, chain, PASS_HOLDING);
  return status;
}

static Status average_means(Run *run, Chain *chain, Mixture *means, Mixture *average) {
  for (int pass = 0; pass < AVERAGED_PASSES; pass++) {
    Status status = blocked_pass(run, chain, PASS_HOLDING);
    if (status) return status;
    parameters_draw(chain, NULL, means);
    invert_df(means);
    for (size_t i = 0; i < means->form.size; i++) average->values[i] += means->values[i];
  }
  for (size_t i = 0; i < means->form.size; i++) average->values[i] /= AVERAGED_PASSES;
  invert_df(average);
  limit_df(average);
  return STATUS_OK;
}

// Loadings turn from pass to pass, and cannot be averaged.
static Status take_factors(Chain *chain, Mixture *mixture) {
  parameters_draw(chain, NULL, mixture);
  limit_df(mixture);
  return STATUS_OK;
}

// Sorts the estimate, and fits its mixture to these rows.
static Status fit_to_labels(Run *run, const Rows *rows, Model model, Stream stream,
                            Estimate *estimate) {
  SCOPED Arena arena = {0};
  Clusters *clusters = &estimate->clusters;
  Chain chain;
  Status status = estimate_sort(run, &rows->data, estimate);
  if (!status)
    status = blocked_chain_new(run, &arena, rows, model, &clusters->prior, DEFAULT_MOVES, stream,
                               &chain);
  if (status) return status;
  estimate->mixture = parameters_new(clusters->arena, model, clusters->count);
  Mixture means = parameters_new(&arena, model, clusters->count);
  if (arena.failed || clusters->arena->failed) return run_out_of_memory(run);
  memcpy(chain.labels, estimate->labels, rows->data.rows * sizeof *chain.labels);
  status = chain_rebuild(run, &chain, clusters->count);
  if (!status) status = summary_settle(run, &chain);
  if (!status)
    status = clusters->prior.rank ? take_factors(&chain, &estimate->mixture)
                                  : average_means(run, &chain, &means, &estimate->mixture);
  for (int c = 0; c < clusters->count; c++)
    mixture_weights(&estimate->mixture)[c] = estimate->sizes[c] / (double)rows->data.rows;
  return status;
}

Status summary_make(Run *run, Arena *arena, const Setting *setting, const Prior *prior,
                    Stream stream, int groups, Estimate *estimate) {
  estimate->clusters = clusters_new(arena, prior);
  estimate->sizes = arena_doubles(arena, groups);
  if (!clusters_reserve(&estimate->clusters, groups)) return run_out_of_memory(run);
  estimate->clusters.count = groups;
  Status status = fit_to_labels(run, setting->rows, setting->model, stream, estimate);
  if (status || !setting_is_jittered(setting)) return status;
  status = mixture_assign(run, setting->rows, &estimate->mixture,
                          &(Assignment){.labels = estimate->labels});
  return status ? status : fit_to_labels(run, setting->rows, setting->model, stream, estimate);
}
