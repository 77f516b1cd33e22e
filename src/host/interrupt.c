// Ctrl-C. It stays in force until it reaches host.protect, so no pcall in a script can swallow it.
#include "base/file.h"
#include "bindings/binding.h"
#include "bindings/session.h"
#include "host/host.h"
#include <lualib.h>
#include <time.h>

enum {
  CLEAN_UP_INSTRUCTIONS = 10000, // what dpwb's own Lua code may run between two interruptions
  PATIENCE_SECONDS = 3,          // after which a further Ctrl-C ends a program that has not stopped
};

static lua_State
    *volatile running; // the main thread or a coroutine, each of which has its own hook
static volatile sig_atomic_t requested;
static time_t request_time;
static int own_instructions;

static void stop_lua(lua_State *L, lua_Debug *frame) {
  if (!requested) {
    lua_sethook(L, NULL, 0, 0);
    return;
  }
  lua_getinfo(L, "S", frame);
  if (binding_is_own(frame)) {
    own_instructions++;
    if (own_instructions % CLEAN_UP_INSTRUCTIONS != 0) return;
  }
  binding_fail(L, "interrupted");
}

// lua_sethook is written to be called from a signal handler.
static void hook_running(void) {
  lua_sethook(running, stop_lua, LUA_MASKCOUNT, 1);
}

static void on_interrupt(int number) {
  if (!requested) request_time = time(NULL);
  if (time(NULL) - request_time >= PATIENCE_SECONDS) {
    signal(number, SIG_DFL);
    file_remove_temporaries();
    raise(number);
  }
  requested = true;
  hook_running();
}

static void switch_to(lua_State *thread) {
  running = thread;
  if (requested) hook_running();
}

// Lua's own coroutine.resume and coroutine.close. They are called in place, which keeps their
// messages and the depth to which coroutines can nest.
static lua_CFunction plain_resume, plain_close;

static int resume(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTHREAD);
  switch_to(lua_tothread(L, 1));
  int results = plain_resume(L);
  switch_to(L);
  return results;
}

// What coroutine.wrap returns: on an error it closes its coroutine, and raises at the caller's
// line.
static int resume_wrapped(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_insert(L, 1);
  int results = resume(L);
  if (lua_toboolean(L, -results)) return results - 1;
  if (lua_status(lua_tothread(L, 1)) > LUA_YIELD) plain_close(L);
  if (lua_type(L, -1) == LUA_TSTRING) {
    luaL_where(L, 1);
    lua_insert(L, -2);
    lua_concat(L, 2);
  }
  return lua_error(L);
}

static int wrap(lua_State *L) {
  luaL_checktype(L, 1, LUA_TFUNCTION);
  lua_State *thread = lua_newthread(L);
  lua_pushvalue(L, 1);
  lua_xmove(L, thread, 1);
  lua_pushcclosure(L, resume_wrapped, 1);
  return 1;
}

static lua_CFunction function_in(lua_State *L, const char *name) {
  lua_getfield(L, -1, name);
  lua_CFunction function = lua_tocfunction(L, -1);
  lua_pop(L, 1);
  return function;
}

void interrupt_install(lua_State *L) {
  running = L;
  session_run(L)->cancel = &requested;
  lua_getglobal(L, LUA_COLIBNAME);
  plain_resume = function_in(L, "resume");
  plain_close = function_in(L, "close");
  luaL_setfuncs(L, (luaL_Reg[]){{"resume", resume}, {"wrap", wrap}, {NULL, NULL}}, 0);
  lua_pop(L, 1);
}

// Without SA_RESTART, so that Ctrl-C also ends a wait for input. A shell has its background jobs
// ignore the signal, which is meant for the job in front.
static void catch_interrupts(struct sigaction *before) {
  sigaction(SIGINT, NULL, before);
  if (before->sa_handler == SIG_IGN) return;
  sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
}

int interrupt_protect(lua_State *L) {
  struct sigaction before;
  catch_interrupts(&before);
  lua_pushvalue(L, 1);
  bool failed = lua_pcall(L, 0, 1, 2) != LUA_OK;
  sigaction(SIGINT, &before, NULL);
  const char *outcome = failed ? "failed" : "ok";
  lua_pushstring(L, requested ? "interrupted" : outcome);
  lua_insert(L, -2);
  requested = false;
  own_instructions = 0;
  progress_abandon();
  return 2;
}
