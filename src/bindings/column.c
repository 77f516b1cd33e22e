// dpwb.native.column: users' sequences as columns and labels, and work on single columns.
#include "bindings/column.h"

#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include "bindings/shards.h"
#include "data/bounds.h"
#include "data/relations.h"
#include "data/transposition.h"
#include <math.h>
#include <string.h>

const Text *texts_check(lua_State *L, int index, Arena *arena, size_t *count) {
  *count = lua_rawlen(L, index);
  Text *texts = arena_alloc(arena, *count, sizeof *texts);
  binding_check_arena(L, arena);
  for (size_t i = 0; i < *count; i++) {
    bool is_number = lua_rawgeti(L, index, (lua_Integer)i + 1) == LUA_TNUMBER;
    texts[i].start = lua_tolstring(L, -1, &texts[i].size);
    if (!texts[i].start) binding_fail(L, "expected text");
    if (is_number) { // class names may mix the two, and nothing else keeps this spelling alive
      char *copy = arena_alloc(arena, texts[i].size + 1, 1);
      binding_check_arena(L, arena);
      texts[i].start = memcpy(copy, texts[i].start, texts[i].size);
    }
    lua_pop(L, 1);
  }
  return texts;
}

// Whether the value on top is nil, false or NaN.
static bool is_missing(lua_State *L, int type) {
  return type == LUA_TNUMBER ? isnan(lua_tonumber(L, -1)) : !lua_toboolean(L, -1);
}

static int refuse_item(lua_State *L, size_t i) {
  lua_pushnil(L);
  lua_pushinteger(L, (lua_Integer)i + 1);
  return 2;
}

static size_t check_length(lua_State *L) {
  size_t length = lua_isnoneornil(L, 2) ? luaL_len(L, 1) : luaL_checkinteger(L, 2);
  lua_settop(L, 1);
  return length;
}

static bool reads_as_integers(lua_State *L, const Sequence *native) {
  bool is_whole = native->kind == SEQUENCE_CODES;
  size_t level_count = sequence_get_levels(L, 1) ? lua_rawlen(L, -1) : 0;
  for (size_t k = 1; k <= level_count; k++) {
    lua_rawgeti(L, -1, (lua_Integer)k);
    is_whole &= lua_isinteger(L, -1);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  return is_whole;
}

static int numbers(lua_State *L) {
  size_t length = check_length(L);
  const Sequence *native = sequence_find(L, 1);
  if (native && native->kind == SEQUENCE_NUMBERS) return 1;
  // Distributed labels stay where they are.
  Shard shard = native && reads_as_integers(L, native) ? native->shard : (Shard){0};
  if (shard.total) {
    length = shards_push_own(L, 1, shard)->length;
    lua_replace(L, 1);
  }
  double *values = sequence_push_numbers(L, length);
  bool is_whole = true;
  for (size_t i = 0; i < length; i++) {
    int type = lua_geti(L, 1, (lua_Integer)i + 1);
    if (type != LUA_TNUMBER && lua_toboolean(L, -1)) return refuse_item(L, i);
    values[i] = type == LUA_TNUMBER ? lua_tonumber(L, -1) : NAN;
    is_whole =
        is_whole && (isnan(values[i]) || (lua_isinteger(L, -1) && fabs(values[i]) <= 0x1p53));
    lua_pop(L, 1);
  }
  sequence_test(L, -1)->is_whole = is_whole;
  shards_mark(L, -1, shard);
  return 1;
}

// The stack while values are coded.
enum { VALUES = 1, CODES, LEVELS, CODE_OF_LEVEL };
enum { MISSING = -1, UNSEEN = -2, REFUSED = -3 };
enum { SMALL_NUMBERS = 1024 }; // labels up to the length plus this are coded without a Lua table

typedef struct {
  bool is_label; // numbers are allowed, and "" is missing
  int32_t level_count;
  int32_t *known; // the codes of small whole numbers, or of a native sequence's own codes
  size_t known_count;
} Coder;

// Pops a value and returns its code.
static int32_t code_value(lua_State *L, Coder *coder, int type) {
  int32_t code = UNSEEN;
  if (is_missing(L, type) || (coder->is_label && type == LUA_TSTRING && !lua_rawlen(L, -1)))
    code = MISSING;
  else if (type != LUA_TSTRING && !(coder->is_label && type == LUA_TNUMBER))
    code = REFUSED;
  if (code == UNSEEN) {
    lua_pushvalue(L, -1);
    code = lua_rawget(L, CODE_OF_LEVEL) ? (int32_t)lua_tointeger(L, -1) : coder->level_count;
    lua_pop(L, 1);
  }
  if (code != coder->level_count) {
    lua_pop(L, 1);
    return code;
  }
  int is_whole = false;
  lua_Integer whole = type == LUA_TNUMBER ? lua_tointegerx(L, -1, &is_whole) : 0;
  if (is_whole)
    lua_pushinteger(L, whole);
  else
    lua_pushvalue(L, -1);
  coder->level_count++;
  lua_rawseti(L, LEVELS, coder->level_count);
  lua_pushinteger(L, code);
  lua_rawset(L, CODE_OF_LEVEL);
  return code;
}

// Where the code of a native sequence's item is remembered, or NULL.
static int32_t *known_code(const Coder *coder, const Sequence *native, size_t i) {
  double key = native->kind == SEQUENCE_CODES ? ((const int32_t *)native->values)[i]
                                              : ((const double *)native->values)[i];
  bool is_small = key >= 0 && key < (double)coder->known_count && key == (int32_t)key;
  return is_small ? coder->known + (int32_t)key : NULL;
}

static int code_values(lua_State *L, bool is_label) {
  size_t length = check_length(L);
  const Sequence *native = sequence_find(L, VALUES);
  if (native && (native->shard.total || native->kind == SEQUENCE_MATRIX || length > native->length))
    native = NULL;
  int32_t *codes = sequence_push_codes(L, length);
  lua_newtable(L);
  lua_newtable(L);
  Coder coder = {.is_label = is_label, .known_count = native ? length + SMALL_NUMBERS : 0};
  Arena *arena = binding_push_arena(L);
  coder.known = arena_alloc(arena, coder.known_count, sizeof *coder.known); // a code plus 1
  binding_check_arena(L, arena);
  for (size_t i = 0; i < length; i++) {
    int32_t *known = native ? known_code(&coder, native, i) : NULL;
    codes[i] = known && *known ? *known - 1
                               : code_value(L, &coder, lua_geti(L, VALUES, (lua_Integer)i + 1));
    if (codes[i] == REFUSED) return refuse_item(L, i);
    if (known) *known = codes[i] + 1;
  }
  lua_pushvalue(L, CODES);
  lua_pushvalue(L, LEVELS);
  if (!is_label) sequence_set_levels(L, CODES);
  return is_label ? 2 : 1;
}

static int labels(lua_State *L) {
  return code_values(L, true);
}

static int texts(lua_State *L) {
  return code_values(L, false);
}

static int levels(lua_State *L) {
  luaL_argexpected(L, sequence_find(L, 1), 1, "sequence");
  sequence_get_levels(L, 1);
  return 1;
}

// Puts this rank's rows in the place of a distributed first argument.
static Shard take_own_rows(lua_State *L) {
  const Sequence *sequence = shards_test(L, 1);
  if (!sequence || !sequence->shard.total) return (Shard){0};
  shards_push_own(L, 1, sequence->shard);
  lua_replace(L, 1);
  return sequence->shard;
}

static int of_matrix(lua_State *L) {
  size_t rows = 0, columns = 0;
  Shard shard = take_own_rows(L);
  const double *values = matrix_values(L, 1, &rows, &columns);
  Arena *arena = binding_push_arena(L);
  double **filled = columns_push(L, rows, (int)columns, arena);
  binding_check(L, transposition_run(session_run(L), values, rows, (int)columns, filled));
  shards_mark(L, -1, shard);
  return 1;
}

// The rows that pass some test.
typedef struct {
  size_t count, first;
} MatchingRows;

static void join_found(void *earlier, const void *later, size_t size) {
  (void)size;
  MatchingRows *found = earlier;
  const MatchingRows *more = later;
  if (!found->count) found->first = more->first;
  found->count += more->count;
}

// Pushes their count on all ranks, and the first of them or nil.
static int push_found(lua_State *L, Shard shard, MatchingRows found) {
  found.first += shard.first;
  shard_reduce(shard, &found, sizeof found, join_found);
  lua_pushinteger(L, (lua_Integer)found.count);
  if (found.count)
    lua_pushinteger(L, (lua_Integer)found.first + 1);
  else
    lua_pushnil(L);
  return 2;
}

static int first_infinite(lua_State *L) {
  Shard shard = take_own_rows(L);
  size_t length = 0, i = 0;
  const double *values = sequence_numbers(L, 1, &length);
  if (values_are_finite(session_run(L), values, length)) i = length;
  while (i < length && !isinf(values[i])) i++;
  push_found(L, shard, (MatchingRows){.count = i < length, .first = i});
  return 1;
}

// finite_width(x) -> its columns, if x is a native matrix of finite numbers, all on this rank
static int finite_width(lua_State *L) {
  const Sequence *x = sequence_find(L, 1);
  if (!x || x->kind != SEQUENCE_MATRIX || x->length == 0 || x->shard.total) return 0;
  if (!values_are_finite(session_run(L), x->values, x->length * x->width)) return 0;
  lua_pushinteger(L, (lua_Integer)x->width);
  return 1;
}

static int missing(lua_State *L) {
  Shard shard = take_own_rows(L);
  const Sequence *column = sequence_test(L, 1);
  luaL_argexpected(L, column && column->kind != SEQUENCE_MATRIX, 1, "column");
  MatchingRows found = {0};
  for (size_t i = column->length; i-- > 0;)
    if (column->kind == SEQUENCE_CODES ? ((const int32_t *)column->values)[i] < 0
                                       : isnan(((const double *)column->values)[i]))
      found = (MatchingRows){.count = found.count + 1, .first = i};
  return push_found(L, shard, found);
}

// count_codes(codes, level_count) -> counts
static int count_codes(lua_State *L) {
  size_t length = 0, level_count = luaL_checkinteger(L, 2);
  const int32_t *codes = sequence_codes(L, 1, &length);
  double *counts = sequence_push_whole_numbers(L, level_count);
  memset(counts, 0, level_count * sizeof *counts);
  for (size_t i = 0; i < length; i++)
    if (codes[i] >= 0 && (size_t)codes[i] < level_count) counts[codes[i]]++;
  return 1;
}

static int standardized(lua_State *L) {
  Shard shard = take_own_rows(L);
  size_t length = 0;
  const double *values = sequence_numbers(L, 1, &length);
  double center = luaL_checknumber(L, 2);
  double scale = luaL_checknumber(L, 3);
  double *scores = sequence_push_numbers(L, length);
  for (size_t i = 0; i < length; i++) scores[i] = (values[i] - center) / scale;
  shards_mark(L, -1, shard);
  return 1;
}

static int moments(lua_State *L) {
  lua_settop(L, 2);
  Arena *arena = binding_push_arena(L);
  Dataset data = shards_dataset(L, 1, arena);
  const double *weights = shards_values(L, 2, data.shard);
  Moments *found = arena_alloc(arena, data.columns, sizeof *found);
  binding_check_arena(L, arena);
  binding_check(L, dataset_moments(session_run(L), &data, weights, found));
  lua_createtable(L, data.columns, 0);
  for (int j = 0; j < data.columns; j++) {
    lua_createtable(L, 0, 3);
    set_number(L, "count", found[j].count);
    set_number(L, "mean", found[j].mean);
    set_number(L, "variance", found[j].variance);
    lua_rawseti(L, -2, j + 1);
  }
  return 1;
}

// ranges(data, weights) -> list
static int ranges(lua_State *L) {
  lua_settop(L, 2);
  Arena *arena = binding_push_arena(L);
  Dataset data = shards_dataset(L, 1, arena);
  const double *weights = shards_values(L, 2, data.shard);
  Bounds *found = arena_alloc(arena, data.columns, sizeof *found);
  binding_check_arena(L, arena);
  binding_check(L, bounds_find(session_run(L), &data, weights, found));
  lua_createtable(L, data.columns, 0);
  for (int j = 0; j < data.columns; j++) {
    lua_newtable(L);
    set_number(L, "low", found[j].low);
    set_number(L, "high", found[j].high);
    if (found[j].has_wild) {
      set_number(L, "mean", found[j].tame.mean);
      set_number(L, "variance", found[j].tame.variance);
    }
    lua_rawseti(L, -2, j + 1);
  }
  return 1;
}

// dependent(data, weights, moments) -> set
static int dependent(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  Dataset data = shards_dataset(L, 1, arena);
  const double *weights = shards_values(L, 2, data.shard);
  const double *counts = field_numbers(L, 3, "count", NULL);
  const double *means = field_numbers(L, 3, "mean", NULL);
  const double *variances = field_numbers(L, 3, "variance", NULL);
  Moments *known = arena_alloc(arena, data.columns, sizeof *known);
  bool *is_dependent = arena_alloc(arena, data.columns, sizeof *is_dependent);
  binding_check_arena(L, arena);
  for (int j = 0; j < data.columns; j++)
    known[j] = (Moments){.count = counts[j], .mean = means[j], .variance = variances[j]};
  binding_check(L, relations_find(session_run(L), &data, weights, known, is_dependent));
  lua_newtable(L);
  for (int j = 0; j < data.columns; j++) {
    if (!is_dependent[j]) continue;
    lua_pushboolean(L, true);
    lua_rawseti(L, -2, j + 1);
  }
  return 1;
}

static int products(lua_State *L) {
  const double *weights = lua_isnoneornil(L, 3) ? NULL : sequence_numbers(L, 3, NULL);
  Arena *arena = binding_push_arena(L);
  Dataset data = dataset_check(L, 1, arena);
  int column = (int)luaL_checkinteger(L, 2) - 1;
  double *sums = sequence_push_numbers(L, data.columns);
  binding_check(L, dataset_products(session_run(L), &data, weights, column, sums));
  return 1;
}

// In C, as Lua's `next` is ordered here, and would sort the keys.
static int last_key(lua_State *L) {
  lua_Integer last = 0;
  lua_pushnil(L);
  while (lua_next(L, 1)) {
    if (lua_isinteger(L, -2) && lua_tointeger(L, -2) > last) last = lua_tointeger(L, -2);
    lua_pop(L, 1);
  }
  lua_pushinteger(L, last);
  return 1;
}

int open_column(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"numbers", numbers},
      {"texts", texts},
      {"labels", labels},
      {"levels", levels},
      {"of_matrix", of_matrix},
      {"first_infinite", first_infinite},
      {"finite_width", finite_width},
      {"missing", missing},
      {"standardized", standardized},
      {"moments", moments},
      {"ranges", ranges},
      {"dependent", dependent},
      {"last_key", last_key},
      {"products", products},
      {"count_codes", count_codes},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
