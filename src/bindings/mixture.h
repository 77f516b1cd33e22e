// Reads and writes the tables that lua/types/mixture.lua describes. What is read is a view, which
// is valid while its table is on the stack.
#pragma once

#include "data/rows.h"
#include "mixture/model/mixture.h"
#include <lua.h>

Model model_check_table(lua_State *L, int index, Arena *arena);

// A model's table that also has values.
Mixture mixture_check(lua_State *L, int index, Arena *arena);

// The field `covariates` of the table at `index`, for rows of this shard.
Covariates covariates_check(lua_State *L, int index, Shard shard, Arena *arena);

// Rows for the model or mixture at index `model`.
Rows rows_check(lua_State *L, int index, int model, Arena *arena);
