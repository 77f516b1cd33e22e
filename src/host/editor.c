// Line editing, history and completion for the REPL, on readline.
#include "bindings/session.h"
#include "host/host.h"
#include <lauxlib.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// These need stdio.h first.
#include <readline/history.h>
#include <readline/readline.h>

enum { HISTORY_LINES = 2000, COMPLETER_INDEX = 2 };

static lua_State *interpreter;
static char *history_path;
static sigjmp_buf after_interrupt;

// Hands readline the words of the list on top of the stack, one a call.
static char *next_word(const char *word, int position) {
  (void)word;
  lua_rawgeti(interpreter, -1, position + 1);
  char *copy = lua_isstring(interpreter, -1) ? strdup(lua_tostring(interpreter, -1)) : NULL;
  lua_pop(interpreter, 1);
  return copy;
}

static int call_completer(lua_State *L) {
  int start = (int)lua_tointeger(L, 2);
  lua_settop(L, 1);
  lua_pushlstring(L, rl_line_buffer, start);
  lua_pushlstring(L, rl_line_buffer + start, rl_point - start);
  lua_call(L, 2, 1);
  return 1;
}

// No Lua error may jump over readline's frames, hence the protected call.
static char **complete(const char *word, int start, int end) {
  (void)end;
  lua_State *L = interpreter;
  lua_pushcfunction(L, call_completer);
  lua_pushvalue(L, COMPLETER_INDEX);
  lua_pushinteger(L, start);
  lua_pcall(L, 2, 1, 0);
  rl_attempted_completion_over = !lua_isnil(L, -1);
  rl_completion_suppress_append = true;
  char **words = lua_istable(L, -1) ? rl_completion_matches(word, next_word) : NULL;
  lua_pop(L, 1);
  return words;
}

// Keeps the first character of "/data" or "./data" in the word, though it is an operator in code.
static int follows_quote(char *line, int index) {
  return index > 0 && strchr(rl_completer_quote_characters, line[index - 1]);
}

// Readline calls this outside the signal handler, once it has tidied its own state.
static int leave_if_interrupted(void) {
  if (run_poll(session_run(interpreter))) siglongjmp(after_interrupt, 1);
  return 0;
}

static int read_key(FILE *input) {
  leave_if_interrupted();
  return rl_getc(input);
}

int editor_start(lua_State *L) {
  lua_pushboolean(L, isatty(STDIN_FILENO));
  if (!lua_toboolean(L, -1)) return 1;
  rl_readline_name = "dpwb";
  rl_change_environment = false;
  rl_instream = stdin;
  rl_outstream = fdopen(isatty(STDOUT_FILENO) ? STDOUT_FILENO : STDERR_FILENO, "w");
  rl_attempted_completion_function = complete;
  rl_completer_word_break_characters = " \t\n\"'()[]{},;=+-*/%^#<>~&|.:?";
  rl_completer_quote_characters = "\"'";
  rl_char_is_quoted_p = follows_quote;
  rl_getc_function = read_key;
  rl_signal_event_hook = leave_if_interrupted;
  rl_variable_bind("show-all-if-ambiguous", "on");
  stifle_history(HISTORY_LINES);
  if (lua_type(L, 1) == LUA_TSTRING) {
    history_path = strdup(lua_tostring(L, 1));
    history_truncate_file(history_path, HISTORY_LINES);
    read_history(history_path);
  }
  return 1;
}

static void remember(const char *line) {
  const HIST_ENTRY *last = history_get(history_base + history_length - 1);
  if (!*line || (last && strcmp(last->line, line) == 0)) return;
  add_history(line);
  if (history_path && append_history(1, history_path) != 0) write_history(history_path);
}

int editor_read(lua_State *L) {
  interpreter = L;
  output_end_line();
  rl_reset_screen_size(); // the window may have changed while an entry ran
  if (sigsetjmp(after_interrupt, true)) {
    rl_cleanup_after_signal();
    return 0;
  }
  char *line = readline(luaL_checkstring(L, 1));
  if (line) remember(line);
  lua_pushstring(L, line);
  free(line);
  return 1;
}
