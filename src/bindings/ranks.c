// dpwb.native.ranks: meetings of the ranks, and stretches in which a rank is on its own.
#include "parallel/ranks.h"
#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/session.h"

static int place(lua_State *L) {
  const Ranks *ranks = session_run(L)->ranks;
  lua_pushinteger(L, ranks ? ranks->own : 0);
  lua_pushinteger(L, ranks ? ranks->count : 1);
  return 2;
}

static int close_buffer(lua_State *L) {
  buffer_release(lua_touserdata(L, 1));
  return 0;
}

static Buffer *push_copy(lua_State *L, int index) {
  size_t size = 0;
  const char *bytes = luaL_checklstring(L, index, &size);
  Buffer *buffer = binding_push_owner(L, sizeof *buffer, "dpwb.buffer", close_buffer);
  lua_toclose(L, -1);
  if (!buffer_append(buffer, bytes, size)) binding_check(L, run_out_of_memory(session_run(L)));
  return buffer;
}

// gather(bytes, meeting, checksum)
static int gather(lua_State *L) {
  Meeting meeting = ranks_meeting(luaL_checkstring(L, 2), luaL_optinteger(L, 3, 0));
  Buffer *bytes = push_copy(L, 1);
  binding_check(L, ranks_gather(session_run(L), meeting, bytes, NULL, NULL));
  lua_pushlstring(L, bytes->data, bytes->size);
  return 1;
}

static int broadcast(lua_State *L) {
  Buffer *bytes = push_copy(L, 1);
  binding_check(L, ranks_broadcast(session_run(L), bytes));
  lua_pushlstring(L, bytes->data, bytes->size);
  return 1;
}

static int set_alone(lua_State *L) {
  Session *session = session_get(L);
  session->run.ranks = lua_toboolean(L, 1) ? NULL : session->ranks;
  return 0;
}

static int origin(lua_State *L) {
  const Session *session = session_get(L);
  lua_pushlstring(L, (const char *)&session->origin, sizeof session->origin);
  return 1;
}

int open_ranks(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"place", place},         {"gather", gather}, {"broadcast", broadcast},
      {"set_alone", set_alone}, {"origin", origin}, {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
