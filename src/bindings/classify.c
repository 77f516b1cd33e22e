// dpwb.native.classify: the closed-form candidates of a classifier, and the choice among them.
#include "bindings/binding.h"
#include "bindings/mixture.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include "classify/allowance.h"
#include "classify/committee.h"
#include "classify/shrinkage.h"
#include "classify/subclasses.h"
#include "mixture/density/table.h"
#include <gsl/gsl_sort_double.h>
#include <string.h>

// The first argument, which has `weights`, and `known` codes below `known_classes`.
static Rows check_labelled(lua_State *L, Arena *arena) {
  Rows rows = {.data = dataset_check(L, 1, arena),
               .known_classes = (int)field_integer(L, 1, "known_classes", 0)};
  size_t labels = 0, weights = 0;
  rows.known = field_codes(L, 1, "known", &labels);
  rows.weights = field_numbers(L, 1, "weights", &weights);
  luaL_argcheck(L, labels == rows.data.rows && weights == labels, 1, "the lengths differ");
  return rows;
}

// The list at `index`, whose items are from 1 to `most`, counted from 0.
static int32_t *check_positions(lua_State *L, int index, size_t count, int most, Arena *arena) {
  int32_t *positions = arena_alloc(arena, count, sizeof *positions);
  binding_check_arena(L, arena);
  for (size_t k = 0; k < count; k++) {
    lua_geti(L, index, (lua_Integer)k + 1);
    lua_Integer position = luaL_checkinteger(L, -1);
    luaL_argcheck(L, position >= 1 && position <= most, index, "out of range");
    positions[k] = (int32_t)position - 1;
    lua_pop(L, 1);
  }
  return positions;
}

static void push_positions(lua_State *L, const int32_t *positions, int count) {
  lua_createtable(L, count, 0);
  for (int k = 0; k < count; k++) {
    lua_pushinteger(L, positions[k] + 1);
    lua_rawseti(L, -2, k + 1);
  }
}

// scatters(data) -> numbers
static int scatters(lua_State *L) {
  Rows rows = check_labelled(L, binding_push_arena(L));
  Scatters found = {.components = rows.known_classes, .columns = rows.data.columns};
  found.values = sequence_push_numbers(L, scatters_size(found.components, found.columns));
  binding_check(L, scatters_find(session_run(L), &rows, &found));
  return 1;
}

// estimate(model, scatters, columns, shrinkage) -> values, ridge
static int estimate(lua_State *L) {
  Model model = model_simplified(model_check_table(L, 1, binding_push_arena(L)));
  Mixture mixture = {.form = model_form(&model)};
  size_t size = 0;
  Scatters given = {.components = model.groups,
                    .columns = (int)luaL_checkinteger(L, 3),
                    .values = (double *)sequence_numbers(L, 2, &size)};
  luaL_argcheck(L, size == scatters_size(given.components, given.columns), 2, "they do not fit");
  luaL_argcheck(L, given.columns <= mixture.form.columns, 3, "too many");
  Shrinkage shrinkage = {.own = field_number(L, 4, "own", 0),
                         .ridge = field_number(L, 4, "ridge", 0),
                         .df = field_number(L, 4, "df", 0)};
  mixture.values = sequence_push_numbers(L, mixture.form.size);
  lua_pushnumber(L, shrinkage_estimate(&given, shrinkage, &mixture));
  return 2;
}

// subclasses(data, options) -> labels, class_of
static int subclasses(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  Rows rows = check_labelled(L, arena);
  int parts = (int)field_integer(L, 2, "parts", 1);
  Stream stream = session_analysis_stream(L, 2);
  Subclasses found = {.class_of =
                          arena_alloc(arena, (size_t)parts * rows.known_classes, sizeof(int32_t))};
  binding_check_arena(L, arena);
  found.labels = sequence_push_codes(L, rows.data.rows);
  binding_check(L, subclasses_find(session_run(L), &rows, parts, stream, &found));
  push_positions(L, found.class_of, found.count);
  return 2;
}

// From the first argument, without its rows.
static Ballot check_ballot(lua_State *L) {
  size_t classes = 0;
  Ballot ballot = {.priors = field_numbers(L, 1, "priors", &classes),
                   .doubt = field_number(L, 1, "doubt", 0)};
  luaL_argcheck(L, classes > 0 && classes <= MOST_CLASSES, 1, "out of range");
  ballot.classes = (int)classes;
  return ballot;
}

// class_logs(ballot, posterior, class_of) -> numbers
static int class_logs(lua_State *L) {
  Ballot ballot = check_ballot(L);
  size_t components = 0;
  const double *posterior = matrix_values(L, 2, &ballot.rows, &components);
  const int32_t *class_of =
      check_positions(L, 3, components, ballot.classes, binding_push_arena(L));
  double *logs = sequence_push_numbers(L, ballot.rows * ballot.classes);
  committee_sum_components(&ballot, (int)components, class_of, posterior, logs);
  return 1;
}

static double *push_blank_posterior(lua_State *L, const Ballot *ballot) {
  double *posterior = matrix_push(L, ballot->rows, ballot->classes);
  return memset(posterior, 0, ballot->rows * ballot->classes * sizeof *posterior);
}

static void push_labels(lua_State *L, const Ballot *ballot, const double *posterior) {
  int32_t *labels = sequence_push_codes(L, ballot->rows);
  for (size_t i = 0; i < ballot->rows; i++)
    labels[i] = committee_label(ballot->classes, posterior + i * ballot->classes);
}

// vote(ballot, rows, members) -> posterior, labels
static int vote(lua_State *L) {
  Ballot ballot = check_ballot(L);
  ballot.rows = luaL_checkinteger(L, 2);
  double *posterior = push_blank_posterior(L, &ballot);
  if (ballot.classes == 1)
    for (size_t i = 0; i < ballot.rows; i++) posterior[i] = 1;
  for (lua_Integer m = 1; m <= luaL_len(L, 3); m++) {
    lua_geti(L, 3, m);
    int member = lua_gettop(L);
    size_t size = 0;
    const double *logs = field_numbers(L, member, "logs", &size);
    luaL_argcheck(L, size == ballot.rows * ballot.classes, 3, "the logs do not fit");
    committee_add_vote(&ballot, logs, field_number(L, member, "power", 1),
                       field_number(L, member, "share", 1), posterior);
    lua_pop(L, 1);
  }
  push_labels(L, &ballot, posterior);
  return 2;
}

// The sequences of the list at `index`, end to end. They must hold `size` numbers.
static double *join(lua_State *L, int index, size_t size, Arena *arena) {
  double *joined = arena_doubles(arena, size);
  binding_check_arena(L, arena);
  size_t filled = 0;
  for (lua_Integer k = 1; k <= luaL_len(L, index); k++) {
    lua_geti(L, index, k);
    size_t length = 0;
    const double *piece = sequence_numbers(L, -1, &length);
    luaL_argcheck(L, filled + length <= size, index, "too many numbers");
    memcpy(joined + filled, piece, length * sizeof *piece);
    filled += length;
    lua_pop(L, 1);
  }
  luaL_argcheck(L, filled == size, index, "too few numbers");
  return joined;
}

static HeldOutVotes check_votes(lua_State *L, Arena *arena) {
  HeldOutVotes votes = {
      .ballot = check_ballot(L), .folds = (int)luaL_len(L, 4), .candidates = (int)luaL_len(L, 5)};
  size_t rows = 0;
  votes.weights = sequence_numbers(L, 3, &rows);
  votes.ballot.rows = rows;
  votes.truth = check_positions(L, 2, rows, votes.ballot.classes, arena);
  const int32_t *lasts = check_positions(L, 4, votes.folds, (int)rows, arena);
  size_t *starts = arena_alloc(arena, votes.folds + 1, sizeof *starts);
  const double **logs = arena_alloc(arena, votes.candidates, sizeof *logs);
  binding_check_arena(L, arena);
  for (int k = 0; k < votes.folds; k++) starts[k + 1] = lasts[k] + 1;
  for (int c = 0; c < votes.candidates; c++) {
    lua_geti(L, 5, c + 1);
    logs[c] = join(L, lua_gettop(L), rows * votes.ballot.classes, arena);
    lua_pop(L, 1);
  }
  votes.starts = starts;
  votes.logs = logs;
  return votes;
}

// elect(ballot, truth, weights, ends, logs) -> election
static int elect(lua_State *L) {
  HeldOutVotes votes = check_votes(L, binding_push_arena(L));
  lua_newtable(L);
  Election election = {.powers = set_new_numbers(L, "powers", votes.candidates),
                       .losses = set_new_numbers(L, "losses", votes.candidates),
                       .accuracies = set_new_numbers(L, "accuracies", votes.candidates)};
  election.posterior = push_blank_posterior(L, &votes.ballot);
  lua_setfield(L, -2, "posterior");
  binding_check(L, committee_elect(session_run(L), &votes, &election));
  push_labels(L, &votes.ballot, election.posterior);
  lua_setfield(L, -2, "labels");
  push_positions(L, election.seats, COMMITTEE_SEATS);
  lua_setfield(L, -2, "seats");
  return 1;
}

// trimmed_mean(pieces, count, fraction)
static int trimmed_mean(lua_State *L) {
  size_t count = luaL_checkinteger(L, 2);
  size_t first = (size_t)(luaL_checknumber(L, 3) * (double)count);
  double *values = join(L, 1, count, binding_push_arena(L));
  gsl_sort(values, 1, count);
  double sum = 0;
  for (size_t i = first; i < count; i++) sum += values[i];
  lua_pushnumber(L, sum / (double)(count - first));
  return 1;
}

// allow(tails, samples) -> numbers
static int allow(lua_State *L) {
  size_t count = 0;
  const double *tails = sequence_numbers(L, 1, &count);
  double samples = luaL_checknumber(L, 2);
  luaL_argcheck(L, samples >= 2, 2, "too few");
  double *allowed = sequence_push_numbers(L, count);
  for (size_t i = 0; i < count; i++) allowed[i] = allow_for_few_samples(tails[i], samples);
  return 1;
}

int open_classify(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"scatters", scatters},         {"estimate", estimate}, {"subclasses", subclasses},
      {"class_logs", class_logs},     {"vote", vote},         {"elect", elect},
      {"trimmed_mean", trimmed_mean}, {"allow", allow},       {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
