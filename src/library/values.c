#include "library/values.h"

#include "bindings/binding.h"
#include "bindings/sequence.h"

// In the registry: the objects by their handles. No handle is used twice, so a stale one is an
// error.
#define OBJECTS "dpwb.objects"

enum { STACK_FOR_A_VALUE = 8 };

static void push_helper(lua_State *L, const char *name) {
  binding_require(L, "dpwb.library.values");
  lua_getfield(L, -1, name);
  lua_remove(L, -2);
}

static void push_list(lua_State *L, const DpwbValue *value) {
  lua_createtable(L, (int)value->count, 0);
  for (size_t i = 0; i < value->count; i++) {
    value_push(L, &value->items[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

static const char *name_of(lua_State *L, const DpwbValue *item) {
  if (!item->name) binding_fail(L, "each item of a record or frame needs a name");
  return item->name;
}

static void push_record(lua_State *L, const DpwbValue *value) {
  lua_createtable(L, 0, (int)value->count);
  for (size_t i = 0; i < value->count; i++) {
    value_push(L, &value->items[i]);
    lua_setfield(L, -2, name_of(L, &value->items[i]));
  }
}

static void push_lent(lua_State *L, const DpwbValue *value) {
  if (value->kind == DPWB_MATRIX)
    matrix_push(L, 0, value->count);
  else
    sequence_push_numbers(L, 0);
  Sequence *view = sequence_find(L, -1);
  view->values = (void *)value->data;
  view->length = value->length;
}

// As an empty cell of a file is missing.
static bool is_empty_text(const DpwbValue *level) {
  return level->kind == DPWB_TEXT && level->length == 0;
}

static void push_codes(lua_State *L, const DpwbValue *value) {
  push_helper(L, "coded");
  const int32_t *given = value->data;
  int32_t *codes = sequence_push_codes(L, value->length);
  for (size_t i = 0; i < value->length; i++) {
    if (given[i] < -1 || given[i] >= (int64_t)value->count)
      binding_fail(L, "there is no level for the code %d", given[i]);
    codes[i] = given[i] >= 0 && is_empty_text(&value->items[given[i]]) ? -1 : given[i];
  }
  push_list(L, value);
  sequence_set_levels(L, -2);
  lua_pushboolean(L, value->is_category);
  lua_call(L, 2, 1);
}

static void push_frame(lua_State *L, const DpwbValue *value) {
  push_helper(L, "frame");
  lua_createtable(L, (int)value->count, 0);
  for (size_t j = 0; j < value->count; j++) {
    lua_pushstring(L, name_of(L, &value->items[j]));
    lua_rawseti(L, -2, (lua_Integer)j + 1);
  }
  if (value->data) {
    DpwbValue rows = *value;
    rows.kind = DPWB_MATRIX;
    push_lent(L, &rows);
  } else {
    push_list(L, value);
  }
  lua_call(L, 2, 1);
}

static void push_object(lua_State *L, const DpwbValue *value) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, OBJECTS);
  if (value->integer < 1 || lua_rawgeti(L, -1, value->integer) == LUA_TNIL)
    binding_fail(L, "there is no object with the handle %I", (lua_Integer)value->integer);
  lua_remove(L, -2);
}

void value_push(lua_State *L, const DpwbValue *value) {
  luaL_checkstack(L, STACK_FOR_A_VALUE, "an argument is nested too deeply");
  switch (value->kind) {
  case DPWB_NOTHING:
    lua_pushnil(L);
    break;
  case DPWB_BOOLEAN:
    lua_pushboolean(L, value->integer != 0);
    break;
  case DPWB_INTEGER:
    lua_pushinteger(L, value->integer);
    break;
  case DPWB_NUMBER:
    lua_pushnumber(L, value->number);
    break;
  case DPWB_TEXT:
    lua_pushlstring(L, value->data, value->length);
    break;
  case DPWB_NUMBERS:
  case DPWB_MATRIX:
    push_lent(L, value);
    break;
  case DPWB_CODES:
    push_codes(L, value);
    break;
  case DPWB_LIST:
    push_list(L, value);
    break;
  case DPWB_RECORD:
    push_record(L, value);
    break;
  case DPWB_FRAME:
    push_frame(L, value);
    break;
  case DPWB_OBJECT:
    push_object(L, value);
    break;
  default:
    binding_fail(L, "there is no kind of value %d", (int)value->kind);
  }
}

// Describes the items of the Lua list on top, and returns them.
static DpwbValue *describe_items(lua_State *L, Arena *arena, DpwbValue *value) {
  value->count = lua_rawlen(L, -1);
  DpwbValue *items = arena_alloc(arena, value->count, sizeof *items);
  binding_check_arena(L, arena);
  for (size_t i = 0; i < value->count; i++) {
    lua_rawgeti(L, -1, (lua_Integer)i + 1);
    value_describe(L, arena, &items[i]);
    lua_pop(L, 1);
  }
  value->items = items;
  return items;
}

static void describe_sequence(lua_State *L, Arena *arena, DpwbValue *value) {
  static const DpwbKind KINDS[] = {[SEQUENCE_NUMBERS] = DPWB_NUMBERS,
                                   [SEQUENCE_CODES] = DPWB_CODES,
                                   [SEQUENCE_MATRIX] = DPWB_MATRIX};
  const Sequence *sequence = sequence_find(L, -1);
  if (!sequence) binding_fail(L, "this result cannot be described");
  value->kind = KINDS[sequence->kind];
  value->is_whole = sequence->is_whole;
  value->data = sequence->values;
  value->length = sequence->length;
  if (sequence->kind == SEQUENCE_MATRIX) value->count = sequence->width;
  if (sequence_get_levels(L, -1)) describe_items(L, arena, value);
  lua_pop(L, 1);
}

static void describe_object(lua_State *L, DpwbValue *value) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, OBJECTS);
  value->integer = field_integer(L, -1, "last", 0) + 1;
  set_integer(L, "last", value->integer);
  lua_getfield(L, -2, "object");
  lua_rawseti(L, -2, value->integer);
  lua_getfield(L, -2, "type");
  value->data = lua_tolstring(L, -1, &value->length);
  value->number = 1024.0 * lua_gc(L, LUA_GCCOUNT);
  lua_pop(L, 2);
}

static void describe_codes(lua_State *L, DpwbValue *value) {
  value->data = field_codes(L, -1, "codes", &value->length);
}

static void name_items(lua_State *L, DpwbValue *items, size_t count) {
  lua_getfield(L, -1, "names");
  for (size_t i = 0; i < count; i++) {
    lua_rawgeti(L, -1, (lua_Integer)i + 1);
    items[i].name = lua_tostring(L, -1);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
}

static void describe_table(lua_State *L, Arena *arena, DpwbValue *value) {
  static const char *const NAMES[] = {"nothing", "codes",  "list", "record",
                                      "frame",   "object", NULL};
  static const DpwbKind KINDS[] = {DPWB_NOTHING, DPWB_CODES, DPWB_LIST,
                                   DPWB_RECORD,  DPWB_FRAME, DPWB_OBJECT};
  DpwbKind kind = KINDS[field_choice(L, -1, "kind", NAMES)];
  value->kind = kind;
  DpwbValue *items = describe_items(L, arena, value);
  if (kind == DPWB_CODES) describe_codes(L, value);
  if (kind == DPWB_RECORD || kind == DPWB_FRAME) name_items(L, items, value->count);
  if (kind == DPWB_OBJECT) describe_object(L, value);
}

void value_describe(lua_State *L, Arena *arena, DpwbValue *value) {
  luaL_checkstack(L, STACK_FOR_A_VALUE, "a result is nested too deeply");
  int type = lua_type(L, -1);
  if (type == LUA_TBOOLEAN) {
    *value = (DpwbValue){.kind = DPWB_BOOLEAN, .integer = lua_toboolean(L, -1)};
  } else if (lua_isinteger(L, -1)) {
    *value = (DpwbValue){.kind = DPWB_INTEGER, .integer = lua_tointeger(L, -1)};
  } else if (type == LUA_TNUMBER) {
    *value = (DpwbValue){.kind = DPWB_NUMBER, .number = lua_tonumber(L, -1)};
  } else if (type == LUA_TSTRING) {
    *value = (DpwbValue){.kind = DPWB_TEXT};
    value->data = lua_tolstring(L, -1, &value->length);
  } else if (type == LUA_TUSERDATA) {
    describe_sequence(L, arena, value);
  } else {
    describe_table(L, arena, value);
  }
}

void value_forget(lua_State *L, int64_t handle) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, OBJECTS);
  lua_pushnil(L);
  lua_rawseti(L, -2, handle);
  lua_pop(L, 1);
}
