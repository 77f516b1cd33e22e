// The state that all native modules of one Lua interpreter use.
#pragma once

#include "base/run.h"
#include "numeric/stream.h"
#include <lua.h>

typedef struct {
  Run run;
  const struct Ranks *ranks; // those of run.ranks, also while this rank is on its own
  lua_Integer seed;          // where analyses start, so that the same call gives the same answer
  Stream stream;             // what makers of data continue, so that two calls differ
  Stream origin; // where that last restarted; the streams of a map's items branch from here
  bool is_quiet; // no notes and no progress
} Session;

Session *session_get(lua_State *L);
Run *session_run(lua_State *L);
void session_set_seed(Session *session, lua_Integer seed);
void session_restart_stream(Session *session, lua_Integer seed);
// Restarts the stream on one of the branches of its origin.
void session_branch_stream(Session *session, lua_Integer branch);

// The stream for an analysis: that of the `seed` in the options at `index`, or of the run's seed.
Stream session_analysis_stream(lua_State *L, int index);

// The stream for making data: that of the `seed` in the options at `index`, or a new part of the
// run's stream.
Stream session_making_stream(lua_State *L, int index);
