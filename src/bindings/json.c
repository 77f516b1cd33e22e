// dpwb.native.json: Lua values to JSON and back, with every double exact.
#include "bindings/binding.h"
#include "bindings/modules.h"
#include <float.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

enum {
  DEEPEST = 100,       // far beyond any of dpwb's files, and well within the C stack
  SLOTS_PER_LEVEL = 4, // of Lua's stack: a table, a key, a value and a message
};

static int close_owner(lua_State *L) {
  json_t **root = lua_touserdata(L, 1);
  json_decref(*root);
  *root = NULL;
  return 0;
}

// Pushes the owner of a tree, which frees it when the running function returns or raises an error.
static json_t **push_owner(lua_State *L) {
  json_t **root = binding_push_owner(L, sizeof(json_t *), "dpwb.json", close_owner);
  lua_toclose(L, -1);
  return root;
}

static _Noreturn void refuse(lua_State *L, const char *key, const char *what) {
  binding_fail(L, "cannot write \"%s\" as JSON: it holds %s", key, what);
}

// Whether the table on top of the stack has only string keys; its other form is a list.
static bool is_record(lua_State *L, const char *key) {
  size_t count = 0, strings = 0;
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    count++;
    strings += lua_type(L, -2) == LUA_TSTRING;
  }
  if (strings != count && (strings > 0 || count != lua_rawlen(L, -1)))
    refuse(L, key, "a table that is neither a list nor a record");
  return strings > 0;
}

// The JSON for the value on top of the stack; a list or record is still empty.
static json_t *new_node(lua_State *L, const char *key) {
  int type = lua_type(L, -1);
  if (type == LUA_TLIGHTUSERDATA && !lua_touserdata(L, -1)) return json_null();
  if (type == LUA_TBOOLEAN) return json_boolean(lua_toboolean(L, -1));
  if (lua_isinteger(L, -1)) return json_integer(lua_tointeger(L, -1));
  if (type == LUA_TNUMBER) {
    if (!isfinite(lua_tonumber(L, -1))) refuse(L, key, "a number that is not finite");
    return json_real(lua_tonumber(L, -1));
  }
  if (type == LUA_TSTRING) {
    json_t *text = json_stringn(lua_tostring(L, -1), lua_rawlen(L, -1));
    if (!text) refuse(L, key, "text that is not UTF-8");
    return text;
  }
  if (type == LUA_TTABLE) return is_record(L, key) ? json_object() : json_array();
  if (luaL_testudata(L, -1, "dpwb.sequence")) return json_array();
  refuse(L, key, lua_pushfstring(L, "a %s", lua_typename(L, type)));
}

// Pops a value into the node that new_node made for it. A child joins the tree before it is
// filled, so that an error leaks nothing.
static void fill(lua_State *L, json_t *node, const char *key, int depth) {
  if (depth > DEEPEST) refuse(L, key, "tables nested too deeply, or one that contains itself");
  luaL_checkstack(L, SLOTS_PER_LEVEL, NULL);
  lua_Integer length = json_is_array(node) ? luaL_len(L, -1) : 0;
  for (lua_Integer i = 1; i <= length; i++) {
    lua_geti(L, -1, i);
    json_t *child = new_node(L, key);
    if (json_array_append_new(node, child)) binding_fail(L, "not enough memory");
    fill(L, child, key, depth + 1);
  }
  if (json_is_object(node)) {
    for (lua_pushnil(L); lua_next(L, -2);) {
      const char *name = lua_tostring(L, -2);
      if (strlen(name) != lua_rawlen(L, -2)) refuse(L, key, "a key with a zero byte");
      json_t *child = new_node(L, name);
      if (json_object_set_new(node, name, child)) refuse(L, key, "a key that is not UTF-8");
      fill(L, child, name, depth + 1);
    }
  }
  lua_pop(L, 1);
}

static int add_text(const char *text, size_t size, void *buffer) {
  luaL_addlstring(buffer, text, size);
  return 0;
}

static int encode(lua_State *L) {
  luaL_checkany(L, 1);
  json_t **root = push_owner(L);
  lua_pushvalue(L, 1);
  *root = new_node(L, "the value");
  fill(L, *root, "the value", 0);
  luaL_Buffer buffer;
  luaL_buffinit(L, &buffer);
  size_t flags =
      JSON_ENCODE_ANY | JSON_SORT_KEYS | JSON_INDENT(2) | JSON_REAL_PRECISION(DBL_DECIMAL_DIG);
  if (json_dump_callback(*root, add_text, &buffer, flags)) binding_fail(L, "not enough memory");
  luaL_addchar(&buffer, '\n');
  luaL_pushresult(&buffer);
  return 1;
}

static void push_scalar(lua_State *L, const json_t *node) {
  if (json_is_integer(node))
    lua_pushinteger(L, json_integer_value(node));
  else if (json_is_real(node))
    lua_pushnumber(L, json_real_value(node));
  else if (json_is_string(node))
    lua_pushlstring(L, json_string_value(node), json_string_length(node));
  else
    lua_pushboolean(L, json_is_true(node));
}

// False if the tree is too deep.
static bool push_node(lua_State *L, json_t *node, int depth) {
  if (depth > DEEPEST) return false;
  luaL_checkstack(L, SLOTS_PER_LEVEL, NULL);
  if (!json_is_array(node) && !json_is_object(node)) {
    push_scalar(L, node);
    return true;
  }
  lua_createtable(L, (int)json_array_size(node), (int)json_object_size(node));
  for (size_t i = 0; i < json_array_size(node); i++) {
    if (!push_node(L, json_array_get(node, i), depth + 1)) return false;
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  for (void *entry = json_object_iter(node); entry; entry = json_object_iter_next(node, entry)) {
    if (!push_node(L, json_object_iter_value(entry), depth + 1)) return false;
    lua_setfield(L, -2, json_object_iter_key(entry));
  }
  return true;
}

static int decode(lua_State *L) {
  size_t size = 0;
  const char *text = luaL_checklstring(L, 1, &size);
  json_t **root = push_owner(L);
  json_error_t error;
  *root = json_loadb(text, size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
  if (*root && push_node(L, *root, 0)) return 1;
  lua_pushnil(L);
  if (*root)
    lua_pushfstring(L, "it is nested more than %d levels deep", DEEPEST);
  else
    lua_pushfstring(L, "line %d, column %d: %s", error.line, error.column, error.text);
  return 2;
}

int open_json(lua_State *L) {
  static const luaL_Reg functions[] = {{"encode", encode}, {"decode", decode}, {NULL, NULL}};
  luaL_newlib(L, functions);
  lua_pushlightuserdata(L, NULL);
  lua_setfield(L, -2, "null");
  return 1;
}
