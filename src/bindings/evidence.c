// dpwb.native.evidence: bootstraps, and the tests that rest on them.
#include "bindings/binding.h"
#include "bindings/mixture.h"
#include "bindings/modules.h"
#include "bindings/search.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include "mixture/evidence/estimates.h"
#include "mixture/evidence/intervals.h"
#include "mixture/evidence/ratio_test.h"
#include "mixture/evidence/relate.h"
#include <math.h>

// The arguments of every function.
enum { DATA = 1, REQUESTS, FIT, OPTIONS };

static const char *const METHODS[] = {"resample", "weights", "parametric", NULL};

static const int32_t *check_integers(lua_State *L, const char *key, Arena *arena, int *count) {
  size_t length = 0;
  const double *numbers = field_numbers(L, OPTIONS, key, &length);
  int32_t *integers = arena_alloc(arena, length, sizeof *integers);
  binding_check_arena(L, arena);
  for (size_t i = 0; i < length; i++) integers[i] = (int32_t)numbers[i];
  if (count) *count = (int)length;
  return integers;
}

static Origin check_origin(lua_State *L, Arena *arena) {
  Given given = {.rows = rows_check(L, DATA, DATA, arena),
                 .variances = field_numbers(L, DATA, "variances", NULL),
                 .heap_columns = check_integers(L, "heap_columns", arena, NULL),
                 .is_standardized = field_boolean(L, DATA, "standardized")};
  Origin origin;
  binding_check(L, origin_prepare(session_run(L), arena, &given, &origin));
  return origin;
}

static FitRequest check_request(lua_State *L, int position, Arena *arena) {
  lua_geti(L, REQUESTS, position);
  FitRequest request = request_check(L, (Shard){0}, arena);
  lua_pop(L, 1);
  return request;
}

// All but its measure.
static BootstrapPlan check_plan(lua_State *L, Arena *arena) {
  SearchOptions options = search_options_check(L, OPTIONS);
  options.em.bar = -INFINITY;
  return (BootstrapPlan){.kind = field_choice(L, OPTIONS, "method", METHODS),
                         .replicates = field_integer(L, OPTIONS, "replicates", 0),
                         .model = check_request(L, 1, arena).model,
                         .fit = mixture_check(L, FIT, arena),
                         .em = options.em,
                         .stream = options.stream};
}

static void set_failures(lua_State *L, const Replicates *replicates) {
  lua_newtable(L);
  for (int kind = 0; kind <= FIT_OUTRUN; kind++)
    if (replicates->failures[kind])
      set_integer(L, fit_kind_name(kind), (lua_Integer)replicates->failures[kind]);
  lua_setfield(L, -2, "failures");
}

// Runs the plan, and pushes what its replicates say.
static Replicates push_spread(lua_State *L, Arena *arena, const BootstrapPlan *plan) {
  Origin origin = check_origin(L, arena);
  Replicates replicates;
  binding_check(L, bootstrap_run(session_run(L), arena, &origin, plan, &replicates));
  lua_newtable(L);
  set_numbers(L, "estimate", replicates.of_fit, replicates.width);
  Intervals intervals = {.level = field_number(L, OPTIONS, "level", 0),
                         .se = set_new_numbers(L, "se", replicates.width),
                         .lower = set_new_numbers(L, "lower", replicates.width),
                         .upper = set_new_numbers(L, "upper", replicates.width)};
  binding_check(L, intervals_find(session_run(L), &replicates, &intervals));
  set_failures(L, &replicates);
  return replicates;
}

// bootstrap(data, requests, fit, options) -> spread
static int bootstrap(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  BootstrapPlan plan = check_plan(L, arena);
  Derived derived = {.has_covariances = field_boolean(L, OPTIONS, "has_covariances"),
                     .level_values = field_numbers(L, OPTIONS, "level_values", NULL)};
  plan.measure = estimates_measure(&plan.fit.form, &derived);
  push_spread(L, arena, &plan);
  return 1;
}

// relate(data, requests, fit, options) -> spread, tests
static int relate(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  BootstrapPlan plan = check_plan(L, arena);
  Further further = {0};
  further.levels = check_integers(L, "levels", arena, &further.count);
  WaldTest *tests = arena_alloc(arena, further.count, sizeof *tests);
  binding_check_arena(L, arena);
  plan.measure = relate_measure(&plan.fit.form, &further);
  Replicates replicates = push_spread(L, arena, &plan);
  binding_check(L, relate_test(session_run(L), &replicates, plan.fit.form.groups, &further, tests));
  lua_newtable(L);
  for (int j = 0; j < further.count; j++) {
    lua_newtable(L);
    set_number(L, "statistic", tests[j].statistic);
    set_number(L, "df", tests[j].df);
    set_number(L, "p_value", tests[j].p_value);
    lua_rawseti(L, -2, j + 1);
  }
  return 2;
}

// test(data, requests, fit, options) -> verdict
static int test(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  lua_getfield(L, OPTIONS, "label");
  const char *label = luaL_checkstring(L, -1);
  RatioTest own = {.requests = {check_request(L, 1, arena), check_request(L, 2, arena)},
                   .search = search_options_check(L, OPTIONS),
                   .fit = mixture_check(L, FIT, arena),
                   .statistic = field_number(L, OPTIONS, "statistic", 0),
                   .replicates = field_integer(L, OPTIONS, "replicates", 0),
                   .may_stop = field_boolean(L, OPTIONS, "may_stop"),
                   .label = label};
  Origin origin = check_origin(L, arena);
  RatioVerdict verdict;
  binding_check(L, ratio_test_run(session_run(L), &origin, &own, &verdict));
  lua_newtable(L);
  set_number(L, "p_value", verdict.p_value);
  set_integer(L, "replicates", (lua_Integer)verdict.replicates);
  set_integer(L, "failed", (lua_Integer)verdict.failed);
  return 1;
}

int open_evidence(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"bootstrap", bootstrap}, {"relate", relate}, {"test", test}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
