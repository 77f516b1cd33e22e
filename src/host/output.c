// Standard output, standard error, and the status line on the same terminal.
#include "host/host.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_COLUMNS = 80 };

typedef struct {
  int descriptor;
  bool is_terminal;
  int error; // of the first write that failed
  OutputTap tap;
  bool is_muted;
} Channel;

static Channel results = {.descriptor = STDOUT_FILENO};
static Channel notes = {.descriptor = STDERR_FILENO};
static bool status_is_shown, line_is_open;
// The progress bar is drawn from another thread.
static pthread_mutex_t terminal_lock = PTHREAD_MUTEX_INITIALIZER;

static bool write_all(Channel *channel, const char *bytes, size_t size) {
  while (size > 0 && !channel->error) {
    ssize_t written = write(channel->descriptor, bytes, size);
    if (written < 0 && errno != EINTR) channel->error = errno;
    if (written < 0) continue;
    bytes += written;
    size -= written;
  }
  return !channel->error;
}

static void show_status(const char *line) {
  if (line && line_is_open) return; // it would overwrite the script's unfinished line
  if (!line && !status_is_shown) return;
  dprintf(notes.descriptor, "\r%s\033[K", line ? line : "");
  status_is_shown = line != NULL;
}

void output_status(const char *line) {
  pthread_mutex_lock(&terminal_lock);
  show_status(line);
  pthread_mutex_unlock(&terminal_lock);
}

static bool write_to_terminal(Channel *channel, const char *bytes, size_t size) {
  pthread_mutex_lock(&terminal_lock);
  show_status(NULL);
  line_is_open = bytes[size - 1] != '\n';
  bool is_written = write_all(channel, bytes, size);
  pthread_mutex_unlock(&terminal_lock);
  return is_written;
}

static ssize_t write_channel(void *cookie, const char *bytes, size_t size) {
  Channel *channel = cookie;
  if (channel->tap) channel->tap(bytes, size);
  if (channel->is_muted) return (ssize_t)size;
  bool is_written = channel->is_terminal && size > 0 ? write_to_terminal(channel, bytes, size)
                                                     : write_all(channel, bytes, size);
  return is_written ? (ssize_t)size : 0;
}

void output_tap(OutputTap tap, bool mute) {
  fflush(stdout);
  results.tap = tap;
  results.is_muted = mute;
}

void output_silence(void) {
  results.is_muted = true;
  notes.is_muted = true;
}

void output_end_line(void) {
  fflush(stdout);
  if (line_is_open) fputc('\n', stderr);
}

static void replace_stream(FILE **stream, Channel *channel) {
  channel->is_terminal = isatty(channel->descriptor);
  FILE *own = fopencookie(channel, "w", (cookie_io_functions_t){.write = write_channel});
  if (own) *stream = own;
}

// A script whose results were lost has failed, however it ends.
static void finish(void) {
  output_status(NULL);
  fflush(stdout);
  if (!results.error) return;
  fprintf(stderr, "dpwb: cannot write the output: %s\n", strerror(results.error));
  fflush(NULL);
  _exit(EXIT_FAILURE);
}

void output_install(void) {
  replace_stream(&stdout, &results);
  replace_stream(&stderr, &notes);
  if (results.is_terminal) setvbuf(stdout, NULL, _IOLBF, 0);
  setvbuf(stderr, NULL, _IONBF, 0);
  atexit(finish);
}

int output_columns(int descriptor) {
  struct winsize size;
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col ? size.ws_col : USUAL_COLUMNS;
}

int terminal_columns(lua_State *L) {
  int columns = output_columns(results.descriptor);
  lua_pushinteger(L, columns);
  return columns > 0;
}
