// The life of a call. It runs on a new thread, so that its locale, its signal mask and OpenMP's
// threads are its own, and so that a process may fork between calls.
#include "base/buffer.h"
#include "base/file.h"
#include "bindings/binding.h"
#include "bindings/session.h"
#include "interpreter/interpreter.h"
#include "library/values.h"
#include "parallel/threads.h"
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// In the registry: the last result, which its description points into.
#define RESULT "dpwb.result"

struct Dpwb {
  lua_State *L;
  bool is_prepared;
  pid_t process; // of the last call
  locale_t locale;
  FILE *notes; // stands in for io.stdout and io.stderr
  char *noted;
  size_t noted_size;

  pthread_mutex_t released_lock;
  Buffer released; // the handles that the next call forgets

  bool is_running;
  pthread_t thread;
  volatile sig_atomic_t is_cancelled;
  const char *name;
  const DpwbValue *arguments;
  size_t count;
  DpwbStatus status;
  DpwbValue result;
  Arena arena; // of the result
};

static void redirect(lua_State *L, const char *name, FILE *file) {
  lua_getglobal(L, "io");
  lua_getfield(L, -1, name);
  luaL_Stream *stream = lua_touserdata(L, -1);
  stream->f = file;
  lua_pop(L, 2);
}

static void prepare(lua_State *L, Dpwb *dpwb) {
  file_leave_signals_alone();
  interpreter_prepare(L);
  redirect(L, "stdout", dpwb->notes);
  redirect(L, "stderr", dpwb->notes);
  Run *run = session_run(L);
  run->cancel = &dpwb->is_cancelled;
  binding_check(L, run_set_threads(run, run->threads));
  dpwb->is_prepared = true;
}

static int64_t take_released(Dpwb *dpwb) {
  int64_t handle = 0;
  pthread_mutex_lock(&dpwb->released_lock);
  if (dpwb->released.size > 0) {
    dpwb->released.size -= sizeof handle;
    memcpy(&handle, (char *)dpwb->released.data + dpwb->released.size, sizeof handle);
  }
  pthread_mutex_unlock(&dpwb->released_lock);
  return handle;
}

static void forget_the_last_call(lua_State *L, Dpwb *dpwb) {
  lua_pushnil(L);
  lua_setfield(L, LUA_REGISTRYINDEX, RESULT);
  for (int64_t handle = take_released(dpwb); handle; handle = take_released(dpwb))
    value_forget(L, handle);
}

// A forked process is one of several workers, which already fill the cores.
static void notice_a_fork(lua_State *L, Dpwb *dpwb) {
  if (dpwb->process != getpid()) session_run(L)->threads = 1;
  dpwb->process = getpid();
}

static int call(lua_State *L) {
  Dpwb *dpwb = lua_touserdata(L, 1);
  if (!dpwb->is_prepared) prepare(L, dpwb);
  notice_a_fork(L, dpwb);
  forget_the_last_call(L, dpwb);
  binding_require(L, "dpwb.library");
  lua_getfield(L, -1, "call");
  lua_pushstring(L, dpwb->name);
  for (size_t i = 0; i < dpwb->count; i++) value_push(L, &dpwb->arguments[i]);
  lua_call(L, (int)dpwb->count + 1, 1);
  binding_check(L, run_poll(session_run(L)));
  value_describe(L, &dpwb->arena, &dpwb->result);
  lua_setfield(L, LUA_REGISTRYINDEX, RESULT);
  return 0;
}

static void fail(Dpwb *dpwb, const char *message) {
  dpwb->status = dpwb->is_cancelled ? DPWB_CANCELLED : DPWB_FAILED;
  dpwb->result = (DpwbValue){.kind = DPWB_TEXT, .data = message, .length = strlen(message)};
}

static void *run_call(void *context) {
  Dpwb *dpwb = context;
  lua_State *L = dpwb->L;
  uselocale(dpwb->locale);
  lua_settop(L, 0); // where the last message stayed
  lua_pushcfunction(L, call);
  lua_pushlightuserdata(L, dpwb);
  if (lua_pcall(L, 1, 0, 0) != LUA_OK)
    fail(dpwb, lua_isstring(L, -1) ? lua_tostring(L, -1) : "an error without a message");
  fputc('\0', dpwb->notes);
  fflush(dpwb->notes);
  return NULL;
}

Dpwb *dpwb_open(void) {
  Dpwb *dpwb = calloc(1, sizeof *dpwb);
  if (!dpwb) return NULL;
  pthread_mutex_init(&dpwb->released_lock, NULL);
  dpwb->process = getpid();
  dpwb->L = luaL_newstate();
  dpwb->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  dpwb->notes = open_memstream(&dpwb->noted, &dpwb->noted_size);
  if (dpwb->L && dpwb->locale && dpwb->notes) return dpwb;
  dpwb_close(dpwb);
  return NULL;
}

void dpwb_close(Dpwb *dpwb) {
  if (!dpwb) return;
  dpwb_cancel(dpwb);
  if (dpwb->is_running) pthread_join(dpwb->thread, NULL);
  if (dpwb->L) lua_close(dpwb->L);
  if (dpwb->locale) freelocale(dpwb->locale);
  if (dpwb->notes) fclose(dpwb->notes);
  free(dpwb->noted);
  buffer_release(&dpwb->released);
  arena_release(&dpwb->arena);
  pthread_mutex_destroy(&dpwb->released_lock);
  free(dpwb);
}

void dpwb_start(Dpwb *dpwb, const char *name, const DpwbValue *arguments, size_t count) {
  arena_release(&dpwb->arena);
  rewind(dpwb->notes);
  dpwb->result = (DpwbValue){0};
  dpwb->status = DPWB_DONE;
  dpwb->is_cancelled = false;
  dpwb->name = name;
  dpwb->arguments = arguments;
  dpwb->count = count;
  dpwb->is_running = thread_start(&dpwb->thread, run_call, dpwb);
  if (!dpwb->is_running) fail(dpwb, "cannot start a thread");
}

DpwbStatus dpwb_wait(Dpwb *dpwb, int milliseconds) {
  if (dpwb->is_running) dpwb->is_running = !thread_join_within(dpwb->thread, milliseconds / 1e3);
  return dpwb->is_running ? DPWB_RUNNING : dpwb->status;
}

DpwbStatus dpwb_call(Dpwb *dpwb, const char *name, const DpwbValue *arguments, size_t count) {
  dpwb_start(dpwb, name, arguments, count);
  DpwbStatus status = DPWB_RUNNING;
  while (status == DPWB_RUNNING) status = dpwb_wait(dpwb, INT_MAX);
  return status;
}

void dpwb_cancel(Dpwb *dpwb) {
  dpwb->is_cancelled = true;
}

const DpwbValue *dpwb_result(const Dpwb *dpwb) {
  return &dpwb->result;
}

const char *dpwb_notes(const Dpwb *dpwb) {
  return dpwb->noted ? dpwb->noted : "";
}

// If there is no memory to note the handle, its object lasts until dpwb_close.
void dpwb_release(Dpwb *dpwb, int64_t handle) {
  if (handle < 1) return;
  pthread_mutex_lock(&dpwb->released_lock);
  (void)buffer_append(&dpwb->released, &handle, sizeof handle);
  pthread_mutex_unlock(&dpwb->released_lock);
}
