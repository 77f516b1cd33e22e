// Values between C and Lua. Both functions may raise Lua errors.
#pragma once

#include "base/arena.h"
#include "library/dpwb.h"
#include <lua.h>

// Pushes the argument as the Lua value that a script would pass.
void value_push(lua_State *L, const DpwbValue *value);

// Describes the value on top, which dpwb.library.values has made plain. The description points into
// that value and the arena, and each object in it gets a new handle.
void value_describe(lua_State *L, Arena *arena, DpwbValue *value);

// Lets the collector have the object of this handle.
void value_forget(lua_State *L, int64_t handle);
