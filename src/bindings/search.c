// dpwb.native.search
#include "bindings/search.h"

#include "bindings/binding.h"
#include "bindings/mixture.h"
#include "bindings/modules.h"
#include "bindings/prior.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include "bindings/shards.h"
#include "mixture/model/held.h"
#include <string.h>

// The arguments of `run`.
enum { DATA = 1, REQUESTS, OPTIONS, EARLIER_SUMMARY };

static const char *const STATUS_NAMES[] = {
    [FIT_CONVERGED] = "converged",
    [FIT_NOT_CONVERGED] = "not_converged",
    [FIT_UNFINISHED] = "unfinished",
    [FIT_EMPTIED] = "emptied",
    [FIT_COLLAPSED] = "collapsed",
    [FIT_TOO_FEW_ROWS] = "too_few_rows",
    [FIT_THIN] = "thin",
    [FIT_ON_ROUNDING] = "on_rounding",
    [FIT_ON_HEAP] = "on_heap",
    [FIT_ON_COPIES] = "on_copies",
    [FIT_COINCIDING] = "coinciding",
    [FIT_TOO_MANY_GROUPS] = "too_many_groups",
    [FIT_TOO_MANY_FACTORS] = "too_many_factors",
    [FIT_TOO_LITTLE_DATA] = "too_little_data",
    [FIT_UNIDENTIFIED] = "unidentified",
    [FIT_OUTRUN] = "no_start",
};

const char *fit_kind_name(FitKind kind) {
  return STATUS_NAMES[kind];
}

static const char SUMMARY_TYPE[] = "dpwb.native.DataSummary";

typedef struct {
  Arena arena;
  SampleDesign design;
  DataSummary summary;
} KeptSummary;

static int release_summary(lua_State *L) {
  arena_release(&((KeptSummary *)lua_touserdata(L, 1))->arena);
  return 0;
}

static bool is_same_design(SampleDesign a, SampleDesign b) {
  return a.size == b.size && memcmp(&a.stream, &b.stream, sizeof a.stream) == 0;
}

// Pushes the earlier summary if it has this design, and otherwise a new one.
static const DataSummary *push_summary(lua_State *L, SampleDesign design) {
  KeptSummary *kept = luaL_testudata(L, EARLIER_SUMMARY, SUMMARY_TYPE);
  if (kept && is_same_design(kept->design, design)) {
    lua_pushvalue(L, EARLIER_SUMMARY);
    return &kept->summary;
  }
  kept = binding_push_owner(L, sizeof *kept, SUMMARY_TYPE, release_summary);
  kept->design = design;
  Rows rows = rows_check(L, DATA, DATA, &kept->arena);
  const double *variances = field_numbers(L, DATA, "variances", NULL);
  binding_check(
      L, summary_take(session_run(L), &kept->arena, &rows, variances, design, &kept->summary));
  return &kept->summary;
}

// That of the request at `index`, or NULL.
static const Held *check_held(lua_State *L, int index, Arena *arena) {
  Held *held = NULL;
  if (lua_getfield(L, index, "held")) {
    int table = lua_gettop(L);
    held = arena_alloc(arena, 1, sizeof *held);
    binding_check_arena(L, arena);
    *held = (Held){.mixture = mixture_check(L, table, arena),
                   .count = field_number(L, table, "count", 0),
                   .ordered = (int)field_integer(L, table, "ordered", 0)};
  }
  lua_pop(L, 1);
  return held;
}

FitRequest request_check(lua_State *L, Shard shard, Arena *arena) {
  int index = lua_gettop(L);
  FitRequest request = {.model = model_check_table(L, index, arena),
                        .is_hint = field_boolean(L, index, "is_hint"),
                        .is_resumed = field_boolean(L, index, "is_resumed")};
  request.model.prior = prior_check_table(L, index, arena);
  request.model.held = check_held(L, index, arena);
  request.initial.memberships.labels = shards_field(L, index, "labels", shard);
  request.initial.memberships.posterior = shards_field(L, index, "posterior", shard);
  if (lua_getfield(L, index, "warm_start")) {
    Mixture *warm_start = arena_alloc(arena, 1, sizeof *warm_start);
    binding_check_arena(L, arena);
    *warm_start = mixture_check(L, index + 1, arena);
    luaL_argcheck(L, warm_start->form.groups == request.model.groups, REQUESTS,
                  "the warm start does not fit the model");
    request.initial.warm_start = warm_start;
  }
  lua_pop(L, 1);
  return request;
}

static void push_answer(lua_State *L, const FitRequest *request) {
  const SearchResult *result = &request->result;
  const Outcome *outcome = &result->outcome;
  lua_newtable(L);
  set_string(L, "status", STATUS_NAMES[outcome->status.kind]);
  set_integer(L, "starts", result->starts);
  if (outcome->status.column >= 0) set_integer(L, "column", outcome->status.column + 1);
  if (outcome->status.needed > 0) set_integer(L, "needed", (lua_Integer)outcome->status.needed);
  if (!fit_has_score(outcome->status)) return;
  set_integer(L, "parameter_count", (lua_Integer)request->parameter_count);
  set_integer(L, "hits", result->hits);
  set_number(L, "loglik", outcome->loglik);
  if (outcome->status.kind == FIT_UNFINISHED) set_number(L, "headroom", outcome->headroom);
  set_number(L, "log_certainty", result->log_certainty);
  set_number(L, "entropy", result->entropy);
  set_boolean(L, "is_restrained", outcome->is_restrained);
  set_numbers(L, "trace", request->trace, outcome->iterations);
  set_numbers(L, "values", request->mixture.values, request->mixture.form.size);
}

// A Lua error may not jump over the core, so it stops the run and waits on the stack.
typedef struct {
  lua_State *L;
  int callback;
  bool has_failed;
} Observer;

static bool observe(void *context, int iteration, double objective) {
  Observer *observer = context;
  lua_State *L = observer->L;
  if (observer->has_failed) return true;
  lua_pushvalue(L, observer->callback);
  lua_pushinteger(L, iteration);
  lua_pushnumber(L, objective);
  observer->has_failed = lua_pcall(L, 2, 1, 0) != LUA_OK;
  if (observer->has_failed) return true;
  bool is_stopped = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return is_stopped;
}

SearchOptions search_options_check(lua_State *L, int index) {
  return (SearchOptions){
      .em = {.tolerance = field_number(L, index, "tolerance", -1),
             .max_iterations = (int)field_integer(L, index, "max_iterations", 1),
             .accelerate = field_boolean(L, index, "accelerate")},
      .starts = (int)field_integer(L, index, "starts", 1),
      .is_thorough = field_boolean(L, index, "is_thorough"),
      .finishes_few = field_boolean(L, index, "finishes_few"),
      .stream = session_analysis_stream(L, index),
  };
}

// Pushes the callback, or nil.
static SearchOptions check_options(lua_State *L, Observer *observer) {
  bool is_observed = lua_getfield(L, OPTIONS, "on_iteration");
  *observer = (Observer){.L = L, .callback = lua_gettop(L)};
  SearchOptions options = search_options_check(L, OPTIONS);
  options.em.on_iteration = is_observed ? observe : NULL;
  options.em.observer = observer;
  return options;
}

// run(data, requests, options, earlier_summary) -> summary, answers, count
static int run(lua_State *L) {
  lua_settop(L, EARLIER_SUMMARY);
  Arena *arena = binding_push_arena(L);
  Dataset data = shards_dataset(L, DATA, arena);
  size_t count = luaL_len(L, REQUESTS);
  FitRequest *requests = arena_alloc(arena, count, sizeof *requests);
  binding_check_arena(L, arena);
  for (size_t i = 0; i < count; i++) {
    lua_geti(L, REQUESTS, (lua_Integer)i + 1);
    requests[i] = request_check(L, data.shard, arena);
    lua_pop(L, 1);
  }
  Observer observer;
  SearchOptions options = check_options(L, &observer);
  const DataSummary *summary =
      push_summary(L, search_sample_design(requests, count, dataset_total_rows(&data), &options));
  Status status = search_run(session_run(L), arena, summary, &options, requests, count);
  if (observer.has_failed) return lua_error(L);
  binding_check(L, status);
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    push_answer(L, &requests[i]);
    lua_seti(L, -2, (lua_Integer)i + 1);
  }
  lua_pushnumber(L, summary->whole.count);
  return 3;
}

int open_search(lua_State *L) {
  static const luaL_Reg functions[] = {{"run", run}, {NULL, NULL}};
  luaL_newlib(L, functions);
  set_number(L, "SAME_OPTIMUM", SAME_OPTIMUM);
  return 1;
}
