// dpwb.native.dp_mixture
#include "bindings/binding.h"
#include "bindings/mixture.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include "bindings/shards.h"
#include "dp/coclustering.h"
#include "dp/gibbs/pilots.h"
#include "dp/model/tied.h"
#include "dp/variational/modal/search.h"
#include "dp/variational/search.h"
#include "mixture/predict/assign.h"
#include <string.h>

// The functions that fit and predict take the data and then the options.
// The blocked sampler also takes the engine's model.
enum { DATA = 1, OPTIONS, MODEL };

static const char *const TRACE_NAMES[TRACES] = {"groups", "alpha", "log_density"};

static Process check_process(lua_State *L) {
  return (Process){.alpha = field_number(L, OPTIONS, "alpha", 0),
                   .discount = field_number(L, OPTIONS, "discount", 0)};
}

// Pushes the result's table. False if that holds only the column that makes a fit impossible.
static bool prepare(lua_State *L, Arena *arena, const Dataset *data, Setting *setting) {
  PriorChoice choice = {
      .process = check_process(L),
      .learns_alpha = field_boolean(L, OPTIONS, "learns_alpha"),
      .is_dense = field_boolean(L, OPTIONS, "is_dense"),
      .has_tails = field_boolean(L, OPTIONS, "has_tails"),
      .rank = (int)field_integer(L, OPTIONS, "rank", 0),
      .kappa = field_number(L, OPTIONS, "kappa", 0),
      .df = field_number(L, OPTIONS, "df", 0),
      .firmness = field_number(L, OPTIONS, "firmness", 0),
      .mean = field_numbers(L, OPTIONS, "mean", NULL),
      .scale = field_numbers(L, OPTIONS, "scale", NULL),
  };
  binding_check(L, setting_new(session_run(L), arena, data, &choice, setting));
  lua_newtable(L);
  set_numbers(L, "widths", setting->widths, data->columns);
  if (setting->wild_column >= 0) {
    set_integer(L, "wild_column", setting->wild_column + 1);
    set_number(L, "wild_value", setting->wild_value);
  }
  return setting->wild_column < 0;
}

static void set_components(lua_State *L, const Dataset *data, const Estimate *estimate) {
  lua_createtable(L, estimate->clusters.count, 0);
  for (int c = 0; c < estimate->clusters.count; c++) {
    lua_newtable(L);
    set_number(L, "weight", estimate->sizes[c] / (double)dataset_total_rows(data));
    double *mean = sequence_push_numbers(L, data->columns);
    double *covariance = estimate->clusters.prior.is_dense
                             ? matrix_push(L, data->columns, data->columns)
                             : sequence_push_numbers(L, data->columns);
    estimate_component(estimate, data, c, mean, covariance);
    lua_setfield(L, -3, "covariance");
    lua_setfield(L, -2, "mean");
    lua_rawseti(L, -2, c + 1);
  }
  lua_setfield(L, -2, "components");
}

static void set_predictive(lua_State *L, const char *key, const Predictive *predictive) {
  set_numbers(L, key, predictive->values, predictive->count * predictive_width(predictive));
}

static void set_partition(lua_State *L, const Dataset *data, const Estimate *estimate) {
  memcpy(sequence_push_codes(L, data->rows), estimate->labels, data->rows * sizeof(int32_t));
  shards_mark(L, -1, data->shard);
  lua_setfield(L, -2, "labels");
  Sequence *sizes = set_numbers(L, "sizes", estimate->sizes, estimate->clusters.count);
  sizes->is_whole = !estimate->weights;
}

static void set_estimate(lua_State *L, const Dataset *data, const Estimate *estimate) {
  set_partition(L, data, estimate);
  set_components(L, data, estimate);
  set_predictive(L, "membership", &estimate->groups);
  set_predictive(L, "density", &estimate->density);
}

static void set_traces(lua_State *L, double *const *traces, size_t length) {
  lua_newtable(L);
  for (int t = 0; t < TRACES; t++) {
    Sequence *trace = set_numbers(L, TRACE_NAMES[t], traces[t], length);
    trace->is_whole = t == TRACE_GROUPS;
  }
  lua_setfield(L, -2, "traces");
}

static void set_mixing(lua_State *L, const Mixing *mixing) {
  lua_newtable(L);
  for (int t = 0; t < TRACES; t++) {
    lua_newtable(L);
    set_number(L, "ess", mixing[t].ess);
    set_number(L, "rhat", mixing[t].rhat);
    lua_setfield(L, -2, TRACE_NAMES[t]);
  }
  lua_setfield(L, -2, "diagnostics");
}

static Sampling check_sampling(lua_State *L, const Setting *setting) {
  if (dataset_is_distributed(setting->data))
    binding_fail(L, "method \"gibbs\" cannot run on a distributed frame");
  Sampling sampling = {
      .chains = (int)field_integer(L, OPTIONS, "chains", 1),
      .sweeps = (int)field_integer(L, OPTIONS, "sweeps", 1),
      .burn_in = (int)field_integer(L, OPTIONS, "burn_in", 0),
      .moves = DEFAULT_MOVES,
      .start = field_codes(L, OPTIONS, "start", NULL),
  };
  sampling.moves.proposals = (int)field_integer(L, OPTIONS, "proposals", 0);
  return sampling;
}

// Adds to the result's table what both samplers give.
static Samples run_sampler(lua_State *L, Arena *arena, const Setting *setting) {
  Sampling sampling = check_sampling(L, setting);
  Stream stream = session_analysis_stream(L, OPTIONS);
  Samples samples = {0};
  binding_check(L, posterior_sample(session_run(L), arena, setting, sampling, &stream, &samples));
  set_traces(L, samples.traces, (size_t)sampling.chains * (sampling.sweeps - sampling.burn_in));
  set_mixing(L, samples.mixing);
  lua_pushlstring(L, (const char *)samples.draws.labels,
                  samples.draws.count * samples.draws.rows * sizeof(uint16_t));
  lua_setfield(L, -2, "draws");
  return samples;
}

static int sample(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  Dataset data = shards_dataset(L, DATA, arena);
  Setting setting;
  if (!prepare(L, arena, &data, &setting)) return 1;
  Samples samples = run_sampler(L, arena, &setting);
  set_estimate(L, &data, &samples.estimate);
  return 1;
}

static void push_mixture(lua_State *L, const Mixture *mixture) {
  lua_newtable(L);
  set_integer(L, "groups", mixture->form.groups);
  int rank = form_find(&mixture->form, "mean")->rank;
  if (rank) set_integer(L, "factors", rank);
  set_numbers(L, "values", mixture->values, mixture->form.size);
}

static void set_mixtures(lua_State *L, const Samples *samples) {
  push_mixture(L, &samples->estimate.mixture);
  lua_setfield(L, -2, "mixture");
  lua_newtable(L);
  for (size_t m = 0; m < samples->mixture_count; m++) {
    push_mixture(L, &samples->mixtures[m]);
    lua_rawseti(L, -2, (lua_Integer)m + 1);
  }
  lua_setfield(L, -2, "mixtures");
}

// As prepare. The setting points to the rows and their plain numbers.
static bool prepare_blocked(lua_State *L, Arena *arena, Setting *setting) {
  Rows *rows = arena_alloc(arena, 1, sizeof *rows);
  Dataset *numbers = arena_alloc(arena, 1, sizeof *numbers);
  binding_check_arena(L, arena);
  *rows = rows_check(L, DATA, MODEL, arena);
  *numbers = rows_of_numbers(rows);
  if (!prepare(L, arena, numbers, setting)) return false;
  setting_add_rows(arena, setting, rows, model_check_table(L, MODEL, arena));
  setting->weights = field_numbers(L, OPTIONS, "copy_weights", NULL);
  binding_check_arena(L, arena);
  return true;
}

static int sample_blocked(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  Setting setting;
  if (!prepare_blocked(L, arena, &setting)) return 1;
  Samples samples = run_sampler(L, arena, &setting);
  set_partition(L, setting.data, &samples.estimate);
  set_mixtures(L, &samples);
  return 1;
}

// Lists a pilot of the blocked sampler for each of the options' `kappas`, or one for the default.
static int run_pilots(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  Setting setting;
  if (!prepare_blocked(L, arena, &setting)) return 1;
  size_t count = 0, rows = setting.data->rows;
  const double *kappas = field_numbers(L, OPTIONS, "kappas", &count);
  if (!kappas) {
    kappas = &setting.prior.kappa;
    count = 1;
  }
  Pilot **pilots = arena_alloc(arena, count, sizeof(Pilot *));
  binding_check_arena(L, arena);
  Sampling sampling = check_sampling(L, &setting);
  sampling.chains = (int)count;
  Stream stream = session_analysis_stream(L, OPTIONS);
  binding_check(L, pilots_run(session_run(L), arena, &setting, sampling, kappas, &stream, pilots));
  for (size_t c = 0; c < count; c++) {
    lua_newtable(L);
    set_number(L, "kappa", kappas[c]);
    set_number(L, "log_density", pilots[c]->log_density);
    memcpy(sequence_push_codes(L, rows), pilots[c]->labels, rows * sizeof(int32_t));
    lua_setfield(L, -2, "labels");
    lua_rawseti(L, -2, (lua_Integer)c + 1);
  }
  return 1;
}

static int approximate(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  Dataset data = shards_dataset(L, DATA, arena);
  Setting setting;
  if (!prepare(L, arena, &data, &setting)) return 1;
  AscentRules ascent = {.tolerance = field_number(L, OPTIONS, "tolerance", 0),
                        .max_iterations = (int)field_integer(L, OPTIONS, "max_iterations", 1)};
  Stream stream = session_analysis_stream(L, OPTIONS);
  Approximation result;
  binding_check(L,
                posterior_approximate(session_run(L), arena, &setting, ascent, &stream, &result));
  set_estimate(L, &data, &result.estimate);
  set_traces(L, result.traces, result.steps);
  set_integer(L, "iterations", result.passes);
  set_boolean(L, "converged", result.converged);
  return 1;
}

static ModalOptions check_modal_options(lua_State *L, Arena *arena) {
  return (ModalOptions){
      .model = model_check_table(L, MODEL, arena),
      .process = check_process(L),
      .learns_alpha = field_boolean(L, OPTIONS, "learns_alpha"),
      .may_drop_tails = field_boolean(L, OPTIONS, "may_drop_tails"),
      .may_drop_factors = field_boolean(L, OPTIONS, "may_drop_factors"),
      .is_pilot = field_boolean(L, OPTIONS, "is_pilot"),
      .tolerance = field_number(L, OPTIONS, "tolerance", 0),
      .max_iterations = (int)field_integer(L, OPTIONS, "max_iterations", 1),
  };
}

static void set_modal_fit(lua_State *L, const Rows *rows, ModalFit *fit) {
  push_mixture(L, &fit->mixture);
  lua_setfield(L, -2, "mixture");
  push_mixture(L, &fit->predictive);
  lua_setfield(L, -2, "predictive");
  double *traces[TRACES] = {[TRACE_GROUPS] = fit->records.clusters,
                            [TRACE_ALPHA] = fit->alphas,
                            [TRACE_LOG_DENSITY] = fit->records.bounds};
  set_traces(L, traces, fit->records.count);
  set_integer(L, "iterations", fit->records.passes);
  set_boolean(L, "converged", fit->converged);
  set_number(L, "weight_divisor", fit->weight_divisor);
  set_boolean(L, "has_tails", fit->model.tails);
  Assignment assignment = {.labels = sequence_push_codes(L, rows->data.rows)};
  assignment.sizes = sequence_push_numbers(L, fit->model.groups);
  binding_check(L, mixture_assign(session_run(L), rows, &fit->mixture, &assignment));
  shards_test(L, -1)->is_whole = !rows->weights;
  lua_setfield(L, -3, "sizes");
  shards_mark(L, -1, rows->data.shard);
  lua_setfield(L, -2, "labels");
}

static int approximate_modal(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  Rows rows = rows_check(L, DATA, MODEL, arena);
  Dataset numbers = rows_of_numbers(&rows);
  Setting setting;
  if (!prepare(L, arena, &numbers, &setting)) return 1;
  ModalOptions options = check_modal_options(L, arena);
  ModalFit *fit = arena_alloc(arena, 1, sizeof *fit);
  binding_check_arena(L, arena);
  const double *variances = field_numbers(L, DATA, "variances", NULL);
  Stream stream = session_analysis_stream(L, OPTIONS);
  binding_check(L, modal_search(session_run(L), arena, &rows, variances, &options, stream, fit));
  set_modal_fit(L, &rows, fit);
  return 1;
}

static int repeats(lua_State *L) {
  Dataset data = dataset_check(L, DATA, binding_push_arena(L));
  bool are_repeats = false;
  int32_t *originals = sequence_push_codes(L, data.rows);
  binding_check(L, tied_find_repeats(session_run(L), &data, originals, &are_repeats));
  return are_repeats;
}

// The functions below take parts of a posterior, which is a table that a script can change.
static void check_unchanged(lua_State *L, bool is_consistent, const char *what) {
  if (!is_consistent) binding_fail(L, "this posterior was changed: %s", what);
}

static Predictive field_predictive(lua_State *L, const char *key, int columns) {
  size_t length = 0;
  Predictive predictive = {.columns = columns, .is_dense = field_boolean(L, OPTIONS, "is_dense")};
  predictive.values = (double *)field_numbers(L, OPTIONS, key, &length);
  size_t width = predictive_width(&predictive);
  check_unchanged(L, columns > 0 && length > 0 && length % width == 0,
                  "its clusters do not match its columns");
  predictive.count = (int)(length / width);
  return predictive;
}

static int memberships(lua_State *L) {
  Dataset data = shards_dataset(L, DATA, binding_push_arena(L));
  Predictive predictive = field_predictive(L, "membership", data.columns);
  PredictiveOutputs wanted = {.labels = sequence_push_codes(L, data.rows)};
  wanted.posterior = matrix_push(L, data.rows, predictive.count);
  binding_check(L, predictive_apply(session_run(L), &predictive, &data, wanted));
  shards_mark(L, -2, data.shard);
  shards_mark(L, -1, data.shard);
  return 2;
}

static int log_density(lua_State *L) {
  Dataset data = shards_dataset(L, DATA, binding_push_arena(L));
  Predictive predictive = field_predictive(L, "density", data.columns);
  PredictiveOutputs wanted = {.log_density = sequence_push_numbers(L, data.rows)};
  binding_check(L, predictive_apply(session_run(L), &predictive, &data, wanted));
  shards_mark(L, -1, data.shard);
  return 1;
}

// The Lua list at `index` of rows among `total`, counted from 0.
static const size_t *check_rows(lua_State *L, int index, size_t total, size_t *count) {
  Arena *arena = binding_push_arena(L);
  *count = luaL_len(L, index);
  size_t *rows = arena_alloc(arena, *count, sizeof *rows);
  binding_check_arena(L, arena);
  for (size_t i = 0; i < *count; i++) {
    lua_geti(L, index, (lua_Integer)i + 1);
    rows[i] = (size_t)lua_tointeger(L, -1) - 1;
    check_unchanged(L, rows[i] < total, "it has no such row");
    lua_pop(L, 1);
  }
  return rows;
}

static Partitions check_draws(lua_State *L) {
  size_t bytes = 0;
  Partitions draws = {.labels = (const uint16_t *)luaL_checklstring(L, 1, &bytes)};
  draws.rows = (size_t)lua_tointeger(L, 2);
  size_t labels = bytes / sizeof *draws.labels;
  check_unchanged(L, draws.rows > 0 && labels > 0 && labels % draws.rows == 0,
                  "fitted_rows does not match its draws");
  draws.count = labels / draws.rows;
  return draws;
}

static int coclustering_from_draws(lua_State *L) {
  Partitions draws = check_draws(L);
  size_t count = 0;
  const size_t *rows = check_rows(L, 3, draws.rows, &count);
  double *probabilities = matrix_push(L, count, count);
  binding_check(L, coclustering_of_draws(session_run(L), &draws, rows, count, probabilities));
  return 1;
}

static int coclustering_from_memberships(lua_State *L) {
  size_t total = 0, groups = 0, count = 0;
  const double *posterior = matrix_values(L, 1, &total, &groups);
  const size_t *rows = check_rows(L, 2, total, &count);
  coclustering_of_memberships(posterior, (int)groups, rows, count, matrix_push(L, count, count));
  return 1;
}

int open_dp_mixture(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"repeats", repeats},
      {"sample", sample},
      {"sample_blocked", sample_blocked},
      {"run_pilots", run_pilots},
      {"approximate", approximate},
      {"approximate_modal", approximate_modal},
      {"memberships", memberships},
      {"log_density", log_density},
      {"coclustering_from_draws", coclustering_from_draws},
      {"coclustering_from_memberships", coclustering_from_memberships},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  set_integer(L, "MOST_FACTORS", MOST_FACTORS);
  set_integer(L, "PILOT_ROWS", FIRST_ROWS);
  return 1;
}
