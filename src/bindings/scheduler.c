// dpwb.native.scheduler: tasks that a Lua loop runs, and the journals of checkpoints.
#include "parallel/scheduler.h"
#include "bindings/binding.h"
#include "bindings/modules.h"
#include "bindings/session.h"
#include <stdio.h>

#define SCHEDULER_TYPE "dpwb.scheduler"
#define JOURNAL_TYPE "dpwb.journal"

// What a power cut may cost. A process that is killed loses nothing that it has written.
enum { SECONDS_BETWEEN_SYNCS = 5 };

typedef struct {
  Scheduler scheduler;
  size_t cursor;
  bool is_collected;
} LuaScheduler;

static LuaScheduler *check_scheduler(lua_State *L) {
  return luaL_checkudata(L, 1, SCHEDULER_TYPE);
}

static int close_scheduler(lua_State *L) {
  LuaScheduler *own = check_scheduler(L);
  // The other ranks would wait for this one for ever.
  if (own->scheduler.is_open && own->scheduler.ranks && !own->is_collected &&
      !run_poll(session_run(L)))
    own->scheduler.ranks->give_up("dpwb.map was left before its end");
  scheduler_close(&own->scheduler);
  return 0;
}

// open(count, meeting, checksum)
static int open_tasks(lua_State *L) {
  Meeting meeting = ranks_meeting(luaL_checkstring(L, 2), luaL_checkinteger(L, 3));
  LuaScheduler *own = binding_push_owner(L, sizeof *own, SCHEDULER_TYPE, close_scheduler);
  own->scheduler.count = luaL_checkinteger(L, 1);
  own->scheduler.workers = 1;
  binding_check(L, scheduler_open(session_run(L), &own->scheduler, meeting));
  return 1;
}

static int next_task(lua_State *L) {
  size_t index = 0;
  if (!scheduler_next(session_run(L), &check_scheduler(L)->scheduler, &index)) return 0;
  lua_pushinteger(L, (lua_Integer)index + 1);
  return 1;
}

// finish(scheduler, task, bytes, lasting_size, has_failed)
static int finish(lua_State *L) {
  ResultHeader result = {.index = luaL_checkinteger(L, 2) - 1,
                         .lasting_size = luaL_checkinteger(L, 4),
                         .has_failed = lua_toboolean(L, 5)};
  const char *bytes = luaL_checklstring(L, 3, &result.size);
  scheduler_finish(&check_scheduler(L)->scheduler, result, bytes);
  return 0;
}

static int collect(lua_State *L) {
  LuaScheduler *own = check_scheduler(L);
  binding_check(L, scheduler_collect(session_run(L), &own->scheduler));
  own->is_collected = true;
  return 0;
}

static int take(lua_State *L) {
  LuaScheduler *own = check_scheduler(L);
  ResultHeader result;
  const char *bytes = own->is_collected ? scheduler_read(&own->scheduler, &own->cursor, &result)
                                        : scheduler_peek(&own->scheduler, &own->cursor, &result);
  if (!bytes) return 0;
  lua_pushinteger(L, (lua_Integer)result.index + 1);
  lua_pushlstring(L, bytes, result.size);
  return 2;
}

static int close_journal(lua_State *L) {
  Journal *journal = luaL_checkudata(L, 1, JOURNAL_TYPE);
  if (session_run(L)->journal == journal) session_run(L)->journal = NULL;
  journal_close(journal);
  return 0;
}

static void warn(const char *message) {
  fprintf(stderr, "dpwb: %s\n", message);
}

// open_journal(path) -> journal, head
static int open_journal(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  Journal *journal = binding_push_owner(L, sizeof *journal, JOURNAL_TYPE, close_journal);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, 1); // keeps the path alive
  journal->path = path;
  journal->warn = warn;
  journal->seconds_between_syncs = SECONDS_BETWEEN_SYNCS;
  Status status = journal_open(session_run(L), journal);
  if (status) journal_close(journal);
  binding_check(L, status);
  JournalRecord record;
  const char *head = journal_read(journal, &(size_t){0}, &record);
  if (!head) return 1;
  lua_pushlstring(L, head, record.size);
  return 2;
}

static int next_record(lua_State *L) {
  const Journal *journal = lua_touserdata(L, lua_upvalueindex(1));
  size_t cursor = lua_tointeger(L, lua_upvalueindex(2));
  JournalRecord record;
  if (cursor == 0) journal_read(journal, &cursor, &record); // the head
  const char *bytes = journal_read(journal, &cursor, &record);
  if (!bytes) return 0;
  lua_pushinteger(L, (lua_Integer)cursor);
  lua_replace(L, lua_upvalueindex(2));
  lua_pushinteger(L, (lua_Integer)record.chapter);
  lua_pushinteger(L, (lua_Integer)record.index);
  lua_pushlstring(L, bytes, record.size);
  return 3;
}

// records(journal) -> an iterator of chapter, index, bytes
static int records(lua_State *L) {
  luaL_checkudata(L, 1, JOURNAL_TYPE);
  lua_settop(L, 1);
  lua_pushinteger(L, 0);
  lua_pushcclosure(L, next_record, 2);
  return 1;
}

// add_record(journal, chapter, index, bytes)
static int add_record(lua_State *L) {
  size_t size = 0;
  const char *bytes = luaL_checklstring(L, 4, &size);
  journal_add(luaL_checkudata(L, 1, JOURNAL_TYPE), luaL_checkinteger(L, 2), luaL_checkinteger(L, 3),
              bytes, size);
  return 0;
}

static int restart_journal(lua_State *L) {
  size_t size = 0;
  const char *head = luaL_checklstring(L, 2, &size);
  binding_check(L,
                journal_restart(session_run(L), luaL_checkudata(L, 1, JOURNAL_TYPE), head, size));
  return 0;
}

// use_journal(journal, chapter)
static int use_journal(lua_State *L) {
  Journal *journal = luaL_testudata(L, 1, JOURNAL_TYPE);
  if (journal) journal->chapter = luaL_checkinteger(L, 2);
  session_run(L)->journal = journal;
  return 0;
}

int open_scheduler(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"open", open_tasks},
      {"next", next_task},
      {"finish", finish},
      {"collect", collect},
      {"take", take},
      {"open_journal", open_journal},
      {"records", records},
      {"add_record", add_record},
      {"restart_journal", restart_journal},
      {"use_journal", use_journal},
      {"close_journal", close_journal},
      {NULL, NULL},
  };
  luaL_newlib(L, functions);
  return 1;
}
