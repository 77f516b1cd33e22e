// `pairs` in one order for every run; Lua's own follows a hash seeded by the clock.
// Positive integers come first, then other numbers, strings and booleans, each rising. Keys of any
// other type come last, by address, which nothing can make repeatable.
#include "bindings/binding.h"
#include "interpreter/interpreter.h"

#include <lauxlib.h>
#include <stdlib.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

enum { USUAL_KEYS = 8 };

typedef enum { POSITIVE_INTEGER, NUMBER, STRING, BOOLEAN, OBJECT } KeyClass;

typedef struct {
  KeyClass class;
  int slot;            // in the walk's list of keys
  lua_Integer integer; // the value or address, or a string's length
  union {
    lua_Number number;
    const char *string;
  };
} Key;

// One traversal, in O(n log n): the keys 1 .. listed, then `keys`. Its user value holds the keys.
typedef struct {
  lua_Integer listed, count, position;
  Key keys[];
} Walk;

static Key key_at(lua_State *L, int index) {
  int type = lua_type(L, index);
  if (type == LUA_TSTRING) {
    size_t length = 0;
    const char *string = lua_tolstring(L, index, &length);
    return (Key){.class = STRING, .integer = (lua_Integer)length, .string = string};
  }
  if (type == LUA_TBOOLEAN) return (Key){.class = BOOLEAN, .integer = lua_toboolean(L, index)};
  if (type != LUA_TNUMBER)
    return (Key){.class = OBJECT, .integer = (lua_Integer)lua_topointer(L, index)};
  lua_Integer integer = lua_tointeger(L, index);
  KeyClass class = integer > 0 ? POSITIVE_INTEGER : NUMBER;
  return (Key){.class = class, .integer = integer, .number = lua_tonumber(L, index)};
}

static int compare_keys(const void *first, const void *second) {
  const Key *a = first, *b = second;
  int order = COMPARE(a->class, b->class);
  if (!order && a->class == NUMBER) order = COMPARE(a->number, b->number);
  if (!order && a->class == STRING)
    order = memcmp(a->string, b->string, a->integer < b->integer ? a->integer : b->integer);
  return order ? order : COMPARE(a->integer, b->integer);
}

// Pushes a list of the keys of table 1, less the leading 1, 2, 3 ..., whose count it returns.
static lua_Integer push_unlisted_keys(lua_State *L) {
  lua_Integer listed = 0, count = 0;
  lua_createtable(L, USUAL_KEYS, 0);
  for (lua_pushnil(L); lua_next(L, 1);) {
    lua_pop(L, 1);
    if (count == 0 && lua_isinteger(L, -1) && lua_tointeger(L, -1) == listed + 1) {
      listed++;
    } else {
      lua_pushvalue(L, -1);
      count++;
      lua_rawseti(L, -3, count);
    }
  }
  return listed;
}

static Walk *push_walk(lua_State *L) {
  lua_Integer listed = push_unlisted_keys(L);
  int count = (int)lua_rawlen(L, -1);
  Walk *walk = lua_newuserdatauv(L, sizeof *walk + count * sizeof(Key), 1);
  *walk = (Walk){.listed = listed, .count = listed + count};
  lua_insert(L, -2);
  for (int i = 0; i < count; i++) {
    lua_rawgeti(L, -1, i + 1);
    walk->keys[i] = key_at(L, -1);
    walk->keys[i].slot = i + 1;
    lua_pop(L, 1);
  }
  lua_setiuservalue(L, -2, 1);
  qsort(walk->keys, count, sizeof(Key), compare_keys);
  return walk;
}

static Key walk_key(const Walk *walk, lua_Integer position) {
  if (position > walk->listed) return walk->keys[position - walk->listed - 1];
  return (Key){.class = POSITIVE_INTEGER, .integer = position};
}

static bool walk_is_at(const Walk *walk, const Key *key) {
  if (walk->position == 0) return false;
  Key current = walk_key(walk, walk->position);
  return compare_keys(&current, key) == 0;
}

// Moves to the last key that is not after this one, by bisection.
static void walk_seek(Walk *walk, const Key *key) {
  walk->position = 0;
  for (lua_Integer high = walk->count; walk->position < high;) {
    lua_Integer middle = high - (high - walk->position) / 2;
    Key candidate = walk_key(walk, middle);
    if (compare_keys(&candidate, key) <= 0)
      walk->position = middle;
    else
      high = middle - 1;
  }
}

// Returns to Lua the next key of the walk at `index` that table 1 still has, and its value.
static int walk_advance(lua_State *L, int index) {
  Walk *walk = lua_touserdata(L, index);
  lua_getiuservalue(L, index, 1);
  while (walk->position < walk->count) {
    walk->position++;
    Key key = walk_key(walk, walk->position);
    if (key.slot)
      lua_rawgeti(L, -1, key.slot);
    else
      lua_pushinteger(L, key.integer);
    lua_pushvalue(L, -1);
    if (lua_rawget(L, 1) != LUA_TNIL) return 2;
    lua_pop(L, 2);
  }
  lua_pushnil(L);
  return 1;
}

static int pairs_step(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  Walk *walk = lua_touserdata(L, lua_upvalueindex(1));
  if (lua_isnoneornil(L, 2)) {
    walk->position = 0;
  } else {
    Key key = key_at(L, 2);
    if (!walk_is_at(walk, &key)) walk_seek(walk, &key);
  }
  return walk_advance(L, lua_upvalueindex(1));
}

static int ordered_pairs(lua_State *L) {
  luaL_checkany(L, 1);
  if (luaL_getmetafield(L, 1, "__pairs") != LUA_TNIL) {
    lua_pushvalue(L, 1);
    lua_call(L, 1, 3);
    return 3;
  }
  luaL_checktype(L, 1, LUA_TTABLE);
  push_walk(L);
  lua_pushcclosure(L, pairs_step, 1);
  lua_pushvalue(L, 1);
  lua_pushnil(L);
  return 3;
}

void ordered_install(lua_State *L) {
  lua_register(L, "pairs", ordered_pairs);
  binding_require(L, "dpwb.ordered_next");
  lua_setglobal(L, "next");
}
