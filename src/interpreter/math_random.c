// math.random and math.randomseed, as Lua's manual describes them, on the run's stream.
#include "bindings/session.h"
#include "interpreter/interpreter.h"
#include <lauxlib.h>
#include <string.h>

static lua_Integer draw_between(Stream *stream, lua_Integer low, lua_Integer high) {
  lua_Unsigned count = (lua_Unsigned)high - (lua_Unsigned)low + 1; // 0 stands for 2^64
  lua_Unsigned offset = count ? stream_below(stream, count) : stream_bits(stream);
  return (lua_Integer)((lua_Unsigned)low + offset);
}

static int draw(lua_State *L) {
  Stream *stream = &((Session *)lua_touserdata(L, lua_upvalueindex(1)))->stream;
  int count = lua_gettop(L);
  if (count > 2) return luaL_error(L, "wrong number of arguments");
  if (count == 0) {
    lua_pushnumber(L, stream_uniform(stream));
    return 1;
  }
  lua_Integer low = count == 2 ? luaL_checkinteger(L, 1) : 1;
  lua_Integer high = luaL_checkinteger(L, count);
  if (count == 1 && high == 0) {
    low = LUA_MININTEGER;
    high = LUA_MAXINTEGER;
  }
  luaL_argcheck(L, low <= high, count, "interval is empty");
  lua_pushinteger(L, draw_between(stream, low, high));
  return 1;
}

static lua_Integer check_seed(lua_State *L, int index) {
  int is_whole = 0;
  lua_Number number = luaL_checknumber(L, index);
  lua_Integer seed = lua_tointegerx(L, index, &is_whole);
  if (!is_whole) memcpy(&seed, &number, sizeof seed);
  return seed;
}

// Restarts the stream and leaves the seed of analyses alone.
static int restart(lua_State *L) {
  Session *session = session_get(L);
  lua_Integer seed = lua_isnoneornil(L, 1) ? session->seed : check_seed(L, 1);
  lua_Integer branch = luaL_optinteger(L, 2, 0);
  session_restart_stream(session, seed);
  if (branch) session_branch_stream(session, branch);
  lua_pushinteger(L, seed);
  lua_pushinteger(L, branch);
  return 2;
}

void math_random_install(lua_State *L) {
  static const luaL_Reg functions[] = {{"random", draw}, {"randomseed", restart}, {NULL, NULL}};
  lua_getglobal(L, "math");
  lua_pushlightuserdata(L, session_get(L));
  luaL_setfuncs(L, functions, 1);
  lua_pop(L, 1);
}
