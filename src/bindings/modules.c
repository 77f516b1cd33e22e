#include "bindings/modules.h"

#include "bindings/binding.h"
#include "bindings/embedded.h"
#include <string.h>

static const luaL_Reg native_modules[] = {
    {"dpwb.native.dp_means", open_dp_means},
    {"dpwb.native.dp_mixture", open_dp_mixture},
    {"dpwb.native.evidence", open_evidence},
    {"dpwb.native.json", open_json},
    {"dpwb.native.levels", open_levels},
    {"dpwb.native.mixture", open_mixture},
    {"dpwb.native.search", open_search},
    {"dpwb.native.cluster", open_cluster},
    {"dpwb.native.prediction", open_prediction},
    {"dpwb.native.column", open_column},
    {"dpwb.native.csv", open_csv},
    {"dpwb.native.files", open_files},
    {"dpwb.native.metrics", open_metrics},
    {"dpwb.native.plot", open_plot},
    {"dpwb.native.random", open_random},
    {"dpwb.native.rows", open_rows},
    {"dpwb.native.simulate", open_simulate},
    {"dpwb.native.process", open_process},
    {"dpwb.native.scheduler", open_scheduler},
    {"dpwb.native.serialize", open_serialize},
    {"dpwb.native.ranks", open_ranks},
    {"dpwb.native.shards", open_shards},
    {"dpwb.native.sequence", open_sequence},
    {"dpwb.native.session", open_session},
    {"dpwb.native.prior", open_prior},
    {"dpwb.native.preprocess", open_preprocess},
    {"dpwb.native.classify", open_classify},
    {NULL, NULL},
};

const EmbeddedFile *embedded_find(const char *path) {
  for (const EmbeddedFile *file = embedded_files; file->path; file++)
    if (strcmp(file->path, path) == 0) return file;
  return NULL;
}

static int search_embedded(lua_State *L) {
  const char *stem = luaL_gsub(L, luaL_checkstring(L, 1), ".", "/");
  const EmbeddedFile *file = embedded_find(lua_pushfstring(L, "lua/%s.lua", stem));
  if (!file) file = embedded_find(lua_pushfstring(L, "lua/%s/init.lua", stem));
  if (!file) return 0;
  if (luaL_loadbuffer(L, file->start, file->end - file->start, file->path)) return lua_error(L);
  return 1;
}

// Goes ahead of the searchers for files, so that no stray dpwb.lua stands in for a module.
static void add_searcher(lua_State *L) {
  lua_getglobal(L, "package");
  lua_getfield(L, -1, "searchers");
  for (lua_Integer i = luaL_len(L, -1); i >= 2; i--) {
    lua_geti(L, -1, i);
    lua_seti(L, -2, i + 1);
  }
  lua_pushcfunction(L, search_embedded);
  lua_seti(L, -2, 2);
  lua_pop(L, 2);
}

void modules_register(lua_State *L) {
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  luaL_setfuncs(L, native_modules, 0);
  lua_pop(L, 1);
  add_searcher(L);
}
