// What `require` finds inside the program: dpwb's Lua modules and, as dpwb.native.NAME, its C ones.
#pragma once

#include <lua.h>

// Makes the modules known to `require`, without loading any.
void modules_register(lua_State *L);

int open_session(lua_State *L);
int open_scheduler(lua_State *L);
int open_serialize(lua_State *L);
int open_ranks(lua_State *L);
int open_shards(lua_State *L);

int open_dp_means(lua_State *L);
int open_dp_mixture(lua_State *L);
int open_prior(lua_State *L);
int open_process(lua_State *L);
int open_evidence(lua_State *L);
int open_json(lua_State *L);

int open_levels(lua_State *L);
int open_mixture(lua_State *L);
int open_search(lua_State *L);
int open_cluster(lua_State *L);
int open_prediction(lua_State *L);
int open_column(lua_State *L);
int open_classify(lua_State *L);
int open_csv(lua_State *L);
int open_files(lua_State *L);
int open_metrics(lua_State *L);
int open_plot(lua_State *L);
int open_preprocess(lua_State *L);
int open_random(lua_State *L);
int open_rows(lua_State *L);
int open_simulate(lua_State *L);
int open_sequence(lua_State *L);
