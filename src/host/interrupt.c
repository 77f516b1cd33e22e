// Ctrl-C. It stays in force until it reaches host.protect, so no pcall in a script can swallow it.
#include "bindings/binding.h"
#include "bindings/session.h"
#include "host/host.h"
#include <time.h>

enum {
  CLEAN_UP_INSTRUCTIONS = 10000, // what dpwb's own Lua code may run between two interruptions
  PATIENCE_SECONDS = 3,          // after which a further Ctrl-C ends a program that has not stopped
};

static lua_State *interpreter;
static volatile sig_atomic_t requested;
static time_t request_time;
static int own_instructions;

static void stop_lua(lua_State *L, lua_Debug *frame) {
  if (!requested) {
    lua_sethook(L, NULL, 0, 0);
    return;
  }
  lua_getinfo(L, "S", frame);
  if (binding_is_own(frame) && ++own_instructions % CLEAN_UP_INSTRUCTIONS != 0) return;
  binding_fail(L, "interrupted");
}

static void on_interrupt(int number) {
  if (!requested) request_time = time(NULL);
  if (time(NULL) - request_time >= PATIENCE_SECONDS) {
    signal(number, SIG_DFL);
    raise(number);
  }
  requested = true;
  lua_sethook(interpreter, stop_lua, LUA_MASKCOUNT, 1); // written to be called from a handler
}

void interrupt_install(lua_State *L) {
  interpreter = L;
  session_run(L)->cancel = &requested;
}

// Without SA_RESTART, so that Ctrl-C also ends a wait for input.
static void catch_interrupts(struct sigaction *before) {
  sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, before);
}

int interrupt_protect(lua_State *L) {
  struct sigaction before;
  catch_interrupts(&before);
  lua_pushvalue(L, 1);
  bool failed = lua_pcall(L, 0, 1, 2) != LUA_OK;
  sigaction(SIGINT, &before, NULL);
  lua_pushstring(L, requested ? "interrupted" : failed ? "failed" : "ok");
  lua_insert(L, -2);
  requested = false;
  own_instructions = 0;
  progress_abandon();
  return 2;
}
