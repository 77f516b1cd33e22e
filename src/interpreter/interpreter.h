// The Lua that the program and the library both run, whose results are the same in every run.
#pragma once

#include <lua.h>

// Opens Lua's own libraries, makes dpwb's modules known, and installs the two parts below.
void interpreter_prepare(lua_State *L);

// Replaces `pairs` and `next` by versions whose order is the same in every run.
void ordered_install(lua_State *L);

// Puts math.random and math.randomseed on the run's stream.
void math_random_install(lua_State *L);
