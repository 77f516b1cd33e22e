// The parts of the host. Each *_install is called once, by main.
#pragma once

#include <lua.h>
#include <stdbool.h>

// Under the baseline kernels, starts the program again with a C library that rounds as on any CPU.
void arithmetic_match_kernels(char **argv);

// Makes Ctrl-C stop C work through the run's cancel flag, and Lua code, in any coroutine, through a
// hook.
void interrupt_install(lua_State *L);

// host.protect(body, handler): as xpcall, and where an interruption ends. Returns "ok", "failed" or
// "interrupted", and the result or the error.
int interrupt_protect(lua_State *L);

// host.join_ranks(): joins the others, if an MPI launcher has started this process as one of
// several.
int launch_join(lua_State *L);

// host.fail_ranks(message, status): ends all ranks with one message. Returns if there are none.
int launch_fail(lua_State *L);

// host.foretell_failure(message, status): the same in a few seconds, on a run with several ranks.
int launch_foretell_failure(lua_State *L);

// Draws the run's progress, if standard error is a terminal.
void progress_install(lua_State *L);

// Ends the progress of work that an error has cut short.
void progress_abandon(void);

// Routes stdout and stderr through the host, so that writing to either first clears the status
// line. Neither has a fileno() after this.
void output_install(void);

// Shows a line on the terminal until the next output replaces it; NULL clears it.
void output_status(const char *line);

// From now on hands standard output to `tap`, which may be NULL; if `mute`, to that alone.
typedef void (*OutputTap)(const char *bytes, size_t size);
void output_tap(OutputTap tap, bool mute);

// Drops all further output and notes.
void output_silence(void);

// Moves a terminal's cursor to the start of a line, if the output has left it elsewhere.
void output_end_line(void);

// The width of the terminal at this descriptor, or 0 if it is none.
int output_columns(int descriptor);

// host.columns(): the width of standard output, or nil if that is no terminal.
int terminal_columns(lua_State *L);

// host.start_editing(history_path) and host.edit_line(prompt, complete): see lua/types/host.lua.
int editor_start(lua_State *L);
int editor_read(lua_State *L);

int open_record(lua_State *L);
