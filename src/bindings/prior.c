// dpwb.native.prior
#include "bindings/prior.h"

#include "bindings/binding.h"
#include "bindings/mixture.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include "data/local_variance.h"
#include "data/summary.h"

// The rows that variances are taken from. Their draw is the same for every seed, as a prior must
// be.
enum { SAMPLED_ROWS = 500 };

const ConjugatePrior *prior_check_table(lua_State *L, int index, Arena *arena) {
  ConjugatePrior *prior = NULL;
  if (lua_getfield(L, index, "prior")) {
    int table = lua_gettop(L);
    prior = arena_alloc(arena, 1, sizeof *prior);
    binding_check_arena(L, arena);
    *prior = (ConjugatePrior){.rows = field_number(L, table, "rows", 0),
                              .shrinkage = field_number(L, table, "shrinkage", 0),
                              .variance = field_numbers(L, table, "variance", NULL),
                              .blur = field_numbers(L, table, "blur", NULL)};
  }
  lua_pop(L, 1);
  return prior;
}

// local_variances(data) -> variances, steps
static int local_variances(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  Rows rows = rows_check(L, 1, 1, arena);
  int p = rows_numbers(&rows);
  LocalVariance *found = arena_alloc(arena, p, sizeof *found);
  binding_check_arena(L, arena);
  DataSummary summary;
  SampleDesign design = {.size = SAMPLED_ROWS, .stream = stream_from_seed(0)};
  const double *whole = field_numbers(L, 1, "variances", NULL);
  binding_check(L, summary_take(session_run(L), arena, &rows, whole, design, &summary));
  binding_check(L, local_variances_find(session_run(L), &summary.sample, found));
  double *variances = sequence_push_numbers(L, p);
  double *steps = sequence_push_numbers(L, p);
  for (int j = 0; j < p; j++) {
    variances[summary.column_order[j]] = found[j].variance;
    steps[summary.column_order[j]] = found[j].step;
  }
  return 2;
}

int open_prior(lua_State *L) {
  static const luaL_Reg functions[] = {{"local_variances", local_variances}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
