// Reads the tables that lua/types/search.lua describes.
#pragma once

#include "mixture/search/search.h"
#include <lua.h>

// The request on top of the stack.
FitRequest request_check(lua_State *L, Shard shard, Arena *arena);

// All but the observer.
SearchOptions search_options_check(lua_State *L, int index);

const char *fit_kind_name(FitKind kind);
