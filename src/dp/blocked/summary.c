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

// The chain's clusters, with each row counted by its weight. Test arena->failed afterwards.
// docs/dirichlet-methods.md: Row weights.
static Clusters weigh_clusters(Arena *arena, const Chain *chain, const double *weights) {
  if (!weights) return chain->clusters;
  Clusters weighed = clusters_new(arena, &chain->clusters.prior);
  if (!clusters_copy(&weighed, &chain->clusters)) return weighed;
  weighed.prior.size_terms = NULL;
  weighed.marks = chain->clusters.marks;
  weighed.marks.weights = weights;
  clusters_from_labels(&weighed, chain->data, chain->labels, weighed.count);
  return weighed;
}

// A row of little weight cannot pay the whole discount.
// docs/dirichlet-methods.md: Point estimate and prediction.
static void draw_weights(const Clusters *clusters, Stream *stream, double *shapes,
                         Mixture *mixture) {
  Process process = clusters->prior.process;
  for (int c = 0; c < clusters->count; c++)
    shapes[c] = clusters->each[c].size - process.discount * fmin(1, clusters->each[c].size);
  shapes[clusters->count] = process_opening(process, clusters->count);
  double *weights = mixture_weights(mixture);
  stream_dirichlet(stream, shapes, clusters->count + 1, weights);
  for (int c = 0; c <= clusters->count; c++) weights[c] = fmax(weights[c], exp(LOWEST_LOG));
}

// To the range of a finite mixture's.
static void limit_df(Mixture *mixture) {
  double *df = mixture_parameter(mixture, "df", 0);
  for (int g = 0; df && g < mixture->form.groups; g++) df[g] = fmin(fmax(df[g], LEAST_DF), MOST_DF);
}

Status shelf_add_draw(Run *run, Shelf *shelf, Chain *chain, const double *weights) {
  SCOPED Arena arena = {0};
  int groups = chain->clusters.count + 1;
  Mixture mixture = {.form = parameters_form(chain->blocked->model, groups)};
  if (shelf->used + 1 + mixture.form.size >= shelf->room) {
    shelf->used = shelf->room;
    return STATUS_OK;
  }
  double *shapes = arena_doubles(&arena, groups);
  Clusters clusters = weigh_clusters(&arena, chain, weights);
  if (arena.failed) return run_out_of_memory(run);
  shelf->values[shelf->used] = groups;
  mixture.values = shelf->values + shelf->used + 1;
  shelf->used += 1 + mixture.form.size;
  parameters_draw(&clusters, &chain->stream, &mixture);
  parameters_add_unopened(&clusters, &mixture);
  draw_weights(&clusters, &chain->stream, shapes, &mixture);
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

static Status take_means(Run *run, Chain *chain, const double *weights, Mixture *means) {
  SCOPED Arena arena = {0};
  Clusters clusters = weigh_clusters(&arena, chain, weights);
  if (arena.failed) return run_out_of_memory(run);
  parameters_draw(&clusters, NULL, means);
  return STATUS_OK;
}

static Status average_means(Run *run, Chain *chain, const double *weights, Mixture *average) {
  SCOPED Arena arena = {0};
  Mixture means = mixture_new(&arena, &average->form);
  if (arena.failed) return run_out_of_memory(run);
  for (int pass = 0; pass < AVERAGED_PASSES; pass++) {
    Status status = blocked_pass(run, chain, PASS_HOLDING);
    if (!status) status = take_means(run, chain, weights, &means);
    if (status) return status;
    invert_df(&means);
    for (size_t i = 0; i < means.form.size; i++) average->values[i] += means.values[i];
  }
  for (size_t i = 0; i < means.form.size; i++) average->values[i] /= AVERAGED_PASSES;
  invert_df(average);
  return STATUS_OK;
}

// Of a settled chain. Loadings turn from pass to pass, and cannot be averaged.
static Status estimate_mixture(Run *run, Chain *chain, Estimate *estimate) {
  int count = chain->clusters.count;
  Mixture *mixture = &estimate->mixture;
  *mixture = parameters_new(estimate->clusters.arena, chain->blocked->model, count);
  if (estimate->clusters.arena->failed) return run_out_of_memory(run);
  Status status = (chain->clusters.prior.rank ? take_means : average_means)(
      run, chain, estimate->weights, mixture);
  limit_df(mixture);
  double total = 0;
  for (int c = 0; c < count; c++) total += estimate->sizes[c];
  for (int c = 0; c < count; c++) mixture_weights(mixture)[c] = estimate->sizes[c] / total;
  return status;
}

// Sorts the estimate, and fits its mixture to the rows as given.
static Status fit_to_labels(Run *run, const Setting *setting, Stream stream, Estimate *estimate) {
  SCOPED Arena arena = {0};
  const Rows *rows = setting->rows;
  Chain chain;
  Status status = estimate_sort(run, &rows->data, estimate);
  if (!status)
    status = blocked_chain_new(run, &arena, rows, setting->model, &estimate->clusters.prior,
                               DEFAULT_MOVES, stream, &chain);
  if (status) return status;
  memcpy(chain.labels, estimate->labels, rows->data.rows * sizeof *chain.labels);
  status = chain_rebuild(run, &chain, estimate->clusters.count);
  if (!status) status = summary_settle(run, &chain);
  return status ? status : estimate_mixture(run, &chain, estimate);
}

Status summary_make(Run *run, Arena *arena, const Setting *setting, const Prior *prior,
                    Stream stream, int groups, Estimate *estimate) {
  estimate->clusters = clusters_new(arena, prior);
  estimate->weights = setting->weights;
  estimate->sizes = arena_doubles(arena, groups);
  if (!clusters_reserve(&estimate->clusters, groups)) return run_out_of_memory(run);
  estimate->clusters.count = groups;
  Status status = fit_to_labels(run, setting, stream, estimate);
  if (status || !setting_is_jittered(setting)) return status;
  status = mixture_assign(run, setting->rows, &estimate->mixture,
                          &(Assignment){.labels = estimate->labels});
  return status ? status : fit_to_labels(run, setting, stream, estimate);
}
