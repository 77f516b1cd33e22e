// Reads the prior that lua/types/prior.lua describes.
#pragma once

#include "base/arena.h"
#include "mixture/model/prior.h"
#include <lua.h>

// That of the request at `index`, or NULL. It is valid while the request is on the stack.
const ConjugatePrior *prior_check_table(lua_State *L, int index, Arena *arena);
