// What every native module needs. The Lua modules have checked the user's options by the time
// they call one, so a binding reads its arguments, calls the core, and pushes the result.
#pragma once

#include "base/arena.h"
#include "base/run.h"
#include <lauxlib.h>
#include <lua.h>

// The start of the chunk name of each of dpwb's own Lua modules.
#define OWN_CHUNK_PREFIX "=dpwb:"

// Whether a frame, with its source filled in, is of one of those modules.
bool binding_is_own(const lua_Debug *frame);

// Pushes a module.
void binding_require(lua_State *L, const char *name);

// Raises an error at the line of the user's script. The format is lua_pushfstring's.
_Noreturn void binding_fail(lua_State *L, const char *format, ...);

// Raises the run's message unless the status is STATUS_OK.
void binding_check(lua_State *L, Status status);

// Pushes zeroed userdata of this type, on which `release` is called when it is closed or collected.
void *binding_push_owner(lua_State *L, size_t size, const char *type, lua_CFunction release);

// Pushes an arena that is released when the running C function returns or raises an error.
Arena *binding_push_arena(lua_State *L);

// Raises an error if an allocation from the arena has failed.
void binding_check_arena(lua_State *L, const Arena *arena);

// Read a field of the table at `index`; `fallback` stands for nil.
double field_number(lua_State *L, int index, const char *key, double fallback);
lua_Integer field_integer(lua_State *L, int index, const char *key, lua_Integer fallback);
bool field_boolean(lua_State *L, int index, const char *key);
// The position of the field's value among `names`, which end in NULL.
int field_choice(lua_State *L, int index, const char *key, const char *const names[]);

// Set a field of the table on top of the stack.
void set_number(lua_State *L, const char *key, double value);
void set_integer(lua_State *L, const char *key, lua_Integer value);
void set_boolean(lua_State *L, const char *key, bool value);
void set_string(lua_State *L, const char *key, const char *value);

// Pushes a plain Lua list.
void push_number_list(lua_State *L, const double *values, size_t count);
