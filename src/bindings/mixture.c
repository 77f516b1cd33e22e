// dpwb.native.mixture: models, and their parameters by name.
#include "bindings/mixture.h"

#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include "bindings/shards.h"
#include "mixture/density/covariates.h"
#include "mixture/density/table.h"
#include "numeric/box_cox.h"
#include <math.h>

static const char *const STRUCTURES[] = {"eigen", "factor", NULL};

static Block check_block(lua_State *L, int index) {
  lua_getfield(L, index, "density");
  Block block = {.density = density_named(luaL_checkstring(L, -1)),
                 .columns = (int)field_integer(L, index, "columns", 0)};
  luaL_argcheck(L, block.density, index, "there is no such density");
  lua_pop(L, 1);
  return block;
}

// That of the blocks at `index`.
static Background check_background(lua_State *L, int index) {
  Background background = {0};
  if (lua_getfield(L, index, "background")) {
    int table = lua_gettop(L);
    background = (Background){.density = check_block(L, table).density,
                              .low = field_numbers(L, table, "low", NULL),
                              .width = field_numbers(L, table, "width", NULL),
                              .is_learned = field_boolean(L, table, "is_learned")};
  }
  lua_pop(L, 1);
  return background;
}

static const int32_t *check_levels(lua_State *L, int table, const Blocks *blocks, Arena *arena) {
  int columns = blocks->numbers;
  for (int b = 0; b < blocks->count; b++) columns += blocks->others[b].columns;
  int32_t *levels = arena_alloc(arena, columns, sizeof *levels);
  binding_check_arena(L, arena);
  lua_getfield(L, table, "levels");
  for (int j = blocks->numbers; j < columns; j++) {
    lua_geti(L, -1, j - blocks->numbers + 1);
    levels[j] = (int32_t)luaL_checkinteger(L, -1);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
  return levels;
}

// Those of the model at `index`.
static const Blocks *check_blocks(lua_State *L, int index, Arena *arena) {
  Blocks *blocks = arena_alloc(arena, 1, sizeof *blocks);
  binding_check_arena(L, arena);
  lua_getfield(L, index, "blocks");
  int table = lua_gettop(L);
  blocks->numbers = (int)field_integer(L, table, "numbers", 0);
  blocks->covariates = (int)field_integer(L, table, "covariates", 0);
  blocks->background = check_background(L, table);
  if (lua_getfield(L, table, "transform"))
    blocks->transform = density_named(luaL_checkstring(L, -1));
  lua_pop(L, 1);
  blocks->count = (int)luaL_len(L, table);
  luaL_argcheck(L, blocks->count <= MOST_BLOCKS, index, "there are too many blocks");
  for (int b = 0; b < blocks->count; b++) {
    lua_geti(L, table, b + 1);
    blocks->others[b] = check_block(L, table + 1);
    lua_pop(L, 1);
  }
  if (blocks->count) blocks->levels = check_levels(L, table, blocks, arena);
  lua_pop(L, 1);
  return blocks;
}

Model model_check_table(lua_State *L, int index, Arena *arena) {
  index = lua_absindex(L, index);
  return (Model){.blocks = check_blocks(L, index, arena),
                 .groups = (int)field_integer(L, index, "groups", 1),
                 .structure = field_choice(L, index, "structure", STRUCTURES),
                 .volume = field_integer(L, index, "volume", 0),
                 .shape = field_integer(L, index, "shape", 0),
                 .orientation = field_integer(L, index, "orientation", 0),
                 .tails = field_integer(L, index, "tails", 0),
                 .factors = (int)field_integer(L, index, "factors", 0)};
}

static Form check_form(lua_State *L, int index, Arena *arena) {
  Model model = model_simplified(model_check_table(L, index, arena));
  return model_form(&model);
}

Mixture mixture_check(lua_State *L, int index, Arena *arena) {
  Mixture mixture = {.form = check_form(L, index, arena)};
  size_t size = 0;
  mixture.values = (double *)field_numbers(L, index, "values", &size);
  luaL_argcheck(L, size == mixture.form.size, index, "the values do not fit the model");
  return mixture;
}

Covariates covariates_check(lua_State *L, int index, Shard shard, Arena *arena) {
  Covariates covariates = {0};
  int top = lua_gettop(L);
  if (lua_getfield(L, index, "covariates")) {
    size_t read = 0;
    covariates.center = field_numbers(L, top + 1, "center", &read);
    covariates.scale = field_numbers(L, top + 1, "scale", NULL);
    covariates.read = (int)read;
    covariates.count = (int)luaL_len(L, top + 1);
    luaL_argcheck(L, read <= MOST_COVARIATES, index, "there are too many covariates");
  }
  const double **values = arena_alloc(arena, covariates.count, sizeof *values);
  binding_check_arena(L, arena);
  for (int j = 0; j < covariates.count; j++) {
    lua_geti(L, top + 1, j + 1);
    values[j] = shards_values(L, -1, shard);
    lua_pop(L, 1);
  }
  covariates.values = values;
  lua_settop(L, top);
  return covariates;
}

Rows rows_check(lua_State *L, int index, int model, Arena *arena) {
  const Blocks *blocks = check_blocks(L, model, arena);
  Rows rows = {.data = shards_dataset(L, index, arena), .levels = blocks->levels};
  rows.weights = shards_field(L, index, "weights", rows.data.shard);
  rows.known = shards_field(L, index, "known", rows.data.shard);
  rows.covariates = covariates_check(L, index, rows.data.shard, arena);
  rows.known_classes = (int)field_integer(L, index, "known_classes", 0);
  rows.needs_anchors = blocks->transform;
  rows.may_be_wild = blocks->background.density;
  for (int b = 0; b < blocks->count; b++) rows.other_columns += blocks->others[b].columns;
  luaL_argcheck(L, rows_numbers(&rows) == blocks->numbers, index,
                "the columns do not fit the model");
  binding_check(L, rows_find_patterns(session_run(L), arena, &rows));
  return rows;
}

// In Lua, a value of more than one number has an item for each column. This is where the numbers of
// an item lie: one, or a list of `count`.
typedef struct {
  bool is_list;
  size_t first, step, count;
} Item;

static Item next_item(const Term *term, Extent extent, size_t column, Item previous) {
  size_t p = term->columns;
  switch (extent) {
  case PER_COLUMN_PAIR:
    return (Item){.is_list = true, .first = column * p, .step = 1, .count = p};
  case PER_FACTOR_AND_COLUMN:
    return (Item){.is_list = true, .first = column, .step = p, .count = term->rank};
  case PER_LEVEL:
    return (Item){.is_list = true,
                  .first = previous.first + previous.count,
                  .step = 1,
                  .count = term->levels[column]};
  default:
    return (Item){.first = column};
  }
}

static void push_item(lua_State *L, Item item, Extent extent, size_t column, const double *value) {
  if (!item.is_list) {
    lua_pushnumber(L, value[item.first]);
    return;
  }
  lua_createtable(L, (int)item.count, 0);
  for (size_t k = 0; k < item.count; k++) {
    bool is_above_diagonal = extent == PER_COLUMN_PAIR && k > column;
    lua_pushnumber(L,
                   value[is_above_diagonal ? k * item.count + column : item.first + k * item.step]);
    lua_rawseti(L, -2, (lua_Integer)k + 1);
  }
}

static void push_value(lua_State *L, const Term *term, Extent extent, const double *value) {
  if (extent == ONE_NUMBER) {
    lua_pushnumber(L, *value);
    return;
  }
  lua_createtable(L, term->columns, 0);
  Item item = {0};
  for (int j = 0; j < term->columns; j++) {
    item = next_item(term, extent, j, item);
    push_item(L, item, extent, j, value);
    lua_rawseti(L, -2, j + 1);
  }
}

static double pop_number(lua_State *L) {
  double number = luaL_checknumber(L, -1);
  lua_pop(L, 1);
  return number;
}

// Each of these two pops what it reads.
static void pop_item(lua_State *L, Item item, double *value) {
  if (!item.is_list) {
    value[item.first] = pop_number(L);
    return;
  }
  for (size_t k = 0; k < item.count; k++) {
    lua_geti(L, -1, (lua_Integer)k + 1);
    value[item.first + k * item.step] = pop_number(L);
  }
  lua_pop(L, 1);
}

static void pop_value(lua_State *L, const Term *term, Extent extent, double *value) {
  if (extent == ONE_NUMBER) {
    *value = pop_number(L);
    return;
  }
  Item item = {0};
  for (int j = 0; j < term->columns; j++) {
    item = next_item(term, extent, j, item);
    lua_geti(L, -1, j + 1);
    pop_item(L, item, value);
  }
  lua_pop(L, 1);
}

// Moves each of a term's parameters to or from the list of groups on top of the stack. The
// background's are in its field `background`.
static void exchange_term(lua_State *L, const Term *term, double *values, const char *only,
                          bool is_push) {
  for (const Parameter *parameter = term->parameters; parameter->name; parameter++) {
    if (only && parameter != term_find(term, only)) continue;
    Place place = term_place(term, parameter);
    for (int g = 0; g < term->components; g++) {
      double *value = values + term->offset + place.offset + g * place.stride;
      if (term->is_background)
        luaL_getsubtable(L, -1, "background");
      else
        lua_geti(L, -1, g + 1);
      if (is_push) {
        push_value(L, term, parameter->extent, value);
        lua_setfield(L, -2, parameter->name);
      } else {
        bool is_left_free = !lua_getfield(L, -1, parameter->name) && isnan(*value);
        if (is_left_free)
          lua_pop(L, 1);
        else
          pop_value(L, term, parameter->extent, value);
      }
      lua_pop(L, 1);
    }
  }
}

// components(mixture, only) -> components
static int components(lua_State *L) {
  const char *only = luaL_optstring(L, 2, NULL);
  Mixture mixture = mixture_check(L, 1, binding_push_arena(L));
  lua_createtable(L, mixture.form.groups, 0);
  for (int g = 0; g < mixture.form.groups; g++) {
    lua_newtable(L);
    lua_rawseti(L, -2, g + 1);
  }
  for (int t = 0; t < mixture.form.term_count; t++)
    exchange_term(L, &mixture.form.terms[t], mixture.values, only, true);
  return 1;
}

// values(model, components, is_partial) -> numbers
static int values(lua_State *L) {
  double blank = lua_toboolean(L, 3) ? NAN : 0;
  Form form = check_form(L, 1, binding_push_arena(L));
  double *packed = sequence_push_numbers(L, form.size);
  for (size_t i = 0; i < form.size; i++) packed[i] = blank;
  lua_pushvalue(L, 2);
  for (int t = 0; t < form.term_count; t++) exchange_term(L, &form.terms[t], packed, NULL, false);
  lua_pop(L, 1);
  return 1;
}

// parameter_count(model)
static int parameter_count(lua_State *L) {
  Model model = model_check_table(L, 1, binding_push_arena(L));
  lua_pushinteger(L, (lua_Integer)model_parameter_count(&model));
  return 1;
}

// coefficients(mixture, data) -> numbers
static int coefficients(lua_State *L) {
  Arena *arena = binding_push_arena(L);
  Mixture given = mixture_check(L, 1, arena);
  Covariates covariates = covariates_check(L, 2, (Shard){0}, arena);
  Mixture reported = {.form = given.form, .values = sequence_push_numbers(L, given.form.size)};
  mixture_copy(&reported, &given);
  covariates_report(&reported, &covariates);
  return 1;
}

// recode(codes, map, overrides)
static int recode(lua_State *L) {
  size_t count = 0;
  const int32_t *codes = sequence_codes(L, 1, &count);
  const int32_t *overrides = lua_isnoneornil(L, 3) ? NULL : sequence_codes(L, 3, NULL);
  int32_t *recoded = sequence_push_codes(L, count);
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, 2, codes[i] + 1);
    recoded[i] = overrides && overrides[i] >= 0 ? overrides[i] : (int32_t)lua_tointeger(L, -1) - 1;
    lua_pop(L, 1);
  }
  return 1;
}

static Curve check_curve(lua_State *L) {
  return (Curve){.power = field_number(L, 1, "power", NAN),
                 .origin = field_number(L, 1, "origin", NAN),
                 .pivot = field_number(L, 1, "pivot", NAN),
                 .lower = field_number(L, 1, "lower", NAN),
                 .upper = field_number(L, 1, "upper", NAN)};
}

// bend(curve, value, is_inverse) -> number
static int bend(lua_State *L) {
  Curve curve = check_curve(L);
  double value = luaL_checknumber(L, 2);
  lua_pushnumber(L, lua_toboolean(L, 3) ? curve_invert(&curve, value) : curve_apply(&curve, value));
  return 1;
}

// bend_column(curve, numbers) -> numbers, log_slopes
static int bend_column(lua_State *L) {
  Curve curve = check_curve(L);
  const Sequence *column = shards_test(L, 2);
  luaL_argexpected(L, column && column->kind == SEQUENCE_NUMBERS, 2, "numbers");
  const double *values = column->values;
  size_t count = column->length;
  double *bent = sequence_push_numbers(L, count), *log_slopes = sequence_push_numbers(L, count);
  for (size_t i = 0; i < count; i++) {
    bent[i] = isnan(values[i]) ? NAN : curve_apply(&curve, values[i]);
    log_slopes[i] = isnan(values[i]) ? NAN : curve_log_slope(&curve, values[i]);
  }
  shards_mark(L, -1, column->shard);
  shards_mark(L, -2, column->shard);
  return 2;
}

int open_mixture(lua_State *L) {
  static const luaL_Reg functions[] = {{"components", components},
                                       {"values", values},
                                       {"parameter_count", parameter_count},
                                       {"recode", recode},
                                       {"bend", bend},
                                       {"bend_column", bend_column},
                                       {"coefficients", coefficients},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  set_integer(L, "MOST_COVARIATES", MOST_COVARIATES);
  return 1;
}
