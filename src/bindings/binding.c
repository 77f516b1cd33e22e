#include "bindings/binding.h"

#include "bindings/session.h"
#include <stdlib.h>
#include <string.h>

bool binding_is_own(const lua_Debug *frame) {
  return strncmp(frame->source, OWN_CHUNK_PREFIX, strlen(OWN_CHUNK_PREFIX)) == 0;
}

void binding_require(lua_State *L, const char *name) {
  lua_getglobal(L, "require");
  lua_pushstring(L, name);
  lua_call(L, 1, 1);
}

static void push_user_position(lua_State *L) {
  lua_Debug frame;
  for (int level = 1; lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Sl", &frame);
    if (frame.currentline > 0 && !binding_is_own(&frame)) {
      lua_pushfstring(L, "%s:%d: ", frame.short_src, frame.currentline);
      return;
    }
  }
  lua_pushliteral(L, "");
}

void binding_fail(lua_State *L, const char *format, ...) {
  push_user_position(L);
  va_list arguments;
  va_start(arguments, format);
  lua_pushvfstring(L, format, arguments);
  va_end(arguments);
  lua_concat(L, 2);
  lua_error(L);
  abort(); // lua_error does not return, but is not declared so
}

void binding_check(lua_State *L, Status status) {
  if (status) binding_fail(L, "%s", session_run(L)->message);
}

static int close_arena(lua_State *L) {
  arena_release(lua_touserdata(L, 1));
  return 0;
}

void *binding_push_owner(lua_State *L, size_t size, const char *type, lua_CFunction release) {
  void *owner = memset(lua_newuserdatauv(L, size, 1), 0, size);
  if (luaL_newmetatable(L, type)) {
    // __gc is also for a coroutine that dies of an error, which closes nothing.
    luaL_setfuncs(L, (luaL_Reg[]){{"__close", release}, {"__gc", release}, {0}}, 0);
  }
  lua_setmetatable(L, -2);
  return owner;
}

Arena *binding_push_arena(lua_State *L) {
  Arena *arena = binding_push_owner(L, sizeof *arena, "dpwb.arena", close_arena);
  lua_toclose(L, -1);
  return arena;
}

void binding_check_arena(lua_State *L, const Arena *arena) {
  if (arena->failed) binding_check(L, run_out_of_memory(session_run(L)));
}

double field_number(lua_State *L, int index, const char *key, double fallback) {
  lua_getfield(L, index, key);
  double value = luaL_optnumber(L, -1, fallback);
  lua_pop(L, 1);
  return value;
}

lua_Integer field_integer(lua_State *L, int index, const char *key, lua_Integer fallback) {
  lua_getfield(L, index, key);
  lua_Integer value = luaL_optinteger(L, -1, fallback);
  lua_pop(L, 1);
  return value;
}

bool field_boolean(lua_State *L, int index, const char *key) {
  lua_getfield(L, index, key);
  bool value = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return value;
}

int field_choice(lua_State *L, int index, const char *key, const char *const names[]) {
  lua_getfield(L, index, key);
  int choice = luaL_checkoption(L, -1, NULL, names);
  lua_pop(L, 1);
  return choice;
}

void set_number(lua_State *L, const char *key, double value) {
  lua_pushnumber(L, value);
  lua_setfield(L, -2, key);
}

void set_integer(lua_State *L, const char *key, lua_Integer value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, key);
}

void set_boolean(lua_State *L, const char *key, bool value) {
  lua_pushboolean(L, value);
  lua_setfield(L, -2, key);
}

void set_string(lua_State *L, const char *key, const char *value) {
  lua_pushstring(L, value);
  lua_setfield(L, -2, key);
}

void push_number_list(lua_State *L, const double *values, size_t count) {
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    lua_pushnumber(L, values[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}
