// Reads the tables that lua/types/mixture.lua describes. Each result is a view, which is valid
// while its table is on the stack.
#pragma once

#include "data/rows.h"
#include "mixture/model/mixture.h"
#include <lua.h>

Rows rows_check(lua_State *L, int index, Arena *arena);
Mixture mixture_check(lua_State *L, int index);
