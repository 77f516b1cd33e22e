// Reads the tables that lua/types/mixture.lua describes. Each result is a view, which is valid
// while its table is on the stack.
#pragma once

#include "mixture/mixture.h"
#include "mixture/rows.h"
#include <lua.h>

Rows rows_check(lua_State *L, int index, Arena *arena);
Mixture mixture_check(lua_State *L, int index);

// The storage of an optional native sequence in the table at `index`, or NULL.
const double *field_numbers(lua_State *L, int index, const char *key);
const int32_t *field_codes(lua_State *L, int index, const char *key);

// Sets a field of the table on top of the stack to a native sequence.
void set_numbers(lua_State *L, const char *key, const double *values, size_t count);
