// A frame's column is a native sequence: numbers, or codes whose levels are strings.
#pragma once

#include "base/arena.h"
#include "table/cell.h"
#include <lua.h>

// Views of the strings in the Lua list at `index`, valid while the list lives.
const Text *texts_check(lua_State *L, int index, Arena *arena, size_t *count);
