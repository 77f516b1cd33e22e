// dpwb.native.session: the seed, the threads, the clock, progress and errors.
#include "bindings/session.h"

#include "bindings/binding.h"
#include "bindings/embedded.h"
#include "bindings/modules.h"
#include "kernels/kernels.h"
#include <cblas.h>
#include <omp.h>

static const char session_key = 0;

static Session *new_session(lua_State *L) {
  Session *session = lua_newuserdatauv(L, sizeof *session, 0);
  *session = (Session){.run.threads = run_prepare_libraries()};
  session_set_seed(session, 1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &session_key);
  return session;
}

Session *session_get(lua_State *L) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &session_key);
  Session *session = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return session ? session : new_session(L);
}

Run *session_run(lua_State *L) {
  return &session_get(L)->run;
}

// Analyses and makers of data split the seed differently, so that their draws are independent.
static Stream making_stream(lua_Integer seed) {
  Stream root = stream_from_seed(seed);
  return stream_split(&root, UINT64_MAX);
}

static void start_stream(Session *session, Stream origin) {
  session->origin = origin;
  session->stream = origin;
}

void session_restart_stream(Session *session, lua_Integer seed) {
  start_stream(session, making_stream(seed));
}

void session_branch_stream(Session *session, lua_Integer branch) {
  start_stream(session, stream_split(&session->origin, branch));
}

void session_set_seed(Session *session, lua_Integer seed) {
  session->seed = seed;
  session_restart_stream(session, seed);
}

Stream session_analysis_stream(lua_State *L, int index) {
  return stream_from_seed(field_integer(L, index, "seed", session_get(L)->seed));
}

Stream session_making_stream(lua_State *L, int index) {
  bool has_seed = lua_getfield(L, index, "seed") != LUA_TNIL;
  lua_Integer seed = lua_tointeger(L, -1);
  lua_pop(L, 1);
  return has_seed ? making_stream(seed) : stream_next(&session_get(L)->stream);
}

static int seed(lua_State *L) {
  if (!lua_isnoneornil(L, 1)) session_set_seed(session_get(L), luaL_checkinteger(L, 1));
  lua_pushinteger(L, session_get(L)->seed);
  return 1;
}

static int restore(lua_State *L) {
  *session_get(L) = *(const Session *)lua_touserdata(L, 1);
  return 0;
}

// branch(index, seed) -> the session as it was, which closing restores
static int branch(lua_State *L) {
  Session *session = session_get(L);
  lua_settop(L, 2);
  *(Session *)lua_newuserdatauv(L, sizeof *session, 0) = *session;
  if (luaL_newmetatable(L, "dpwb.saved_session"))
    luaL_setfuncs(L, (luaL_Reg[]){{"__close", restore}, {NULL, NULL}}, 0);
  lua_setmetatable(L, -2);
  if (!lua_isnil(L, 2)) session_set_seed(session, lua_tointeger(L, 2));
  session_branch_stream(session, luaL_checkinteger(L, 1));
  return 1;
}

static int threads(lua_State *L) {
  Run *run = session_run(L);
  binding_check(L, run_set_threads(run, (int)luaL_optinteger(L, 1, run->threads)));
  lua_pushinteger(L, run->threads);
  return 1;
}

static int wall_clock(lua_State *L) {
  lua_pushnumber(L, omp_get_wtime());
  return 1;
}

static int quiet(lua_State *L) {
  Session *session = session_get(L);
  if (lua_toboolean(L, 1)) {
    session->is_quiet = true;
    session->run.progress = NULL;
  }
  lua_pushboolean(L, session->is_quiet);
  return 1;
}

static int progress(lua_State *L) {
  run_report(session_run(L), luaL_checkstring(L, 1), luaL_checknumber(L, 2));
  return 0;
}

static int interrupted(lua_State *L) {
  lua_pushboolean(L, run_poll(session_run(L)) != STATUS_OK);
  return 1;
}

static int embedded_paths(lua_State *L) {
  lua_newtable(L);
  for (const EmbeddedFile *file = embedded_files; file->path; file++) {
    lua_pushstring(L, file->path);
    lua_seti(L, -2, file - embedded_files + 1);
  }
  return 1;
}

static int fail(lua_State *L) {
  binding_fail(L, "%s", luaL_checkstring(L, 1));
}

int open_session(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"seed", seed},
      {"branch", branch},
      {"threads", threads},
      {"clock", wall_clock},
      {"quiet", quiet},
      {"progress", progress},
      {"interrupted", interrupted},
      {"embedded_paths", embedded_paths},
      {"fail", fail},
      {NULL, NULL},
  };
  binding_check(L, kernels_check_choice(session_run(L)));
  luaL_newlib(L, functions);
  set_string(L, "version", DPWB_VERSION);
  set_string(L, "own_source", "^" OWN_CHUNK_PREFIX);
  set_string(L, "kernels", kernels()->name);
  set_string(L, "blas_core", openblas_get_corename());
  return 1;
}
