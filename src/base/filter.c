#include "base/filter.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAMS = 3, SIGNAL_STATUS = 128 };

// These return false, with errno set, on a failure.

static bool open_streams(int streams[STREAMS]) {
  for (int i = 0; i < STREAMS; i++) {
    streams[i] = memfd_create("dpwb", MFD_CLOEXEC);
    if (streams[i] < 0) return false;
  }
  return true;
}

static bool fill(int file, const char *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t written = pwrite(file, bytes + done, size - done, (off_t)done);
    if (written < 0) return false;
    done += written;
  }
  return true;
}

static bool read_whole(int file, Buffer *buffer) {
  size_t size = lseek(file, 0, SEEK_END);
  if (!buffer_reserve(buffer, size)) return false;
  while (buffer->size < size) {
    ssize_t count =
        pread(file, (char *)buffer->data + buffer->size, size - buffer->size, (off_t)buffer->size);
    if (count <= 0) return false;
    buffer->size += count;
  }
  return true;
}

static bool start(const char *command, const int streams[STREAMS], pid_t *child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < STREAMS; i++) posix_spawn_file_actions_adddup2(&actions, streams[i], i);
  char *words[] = {"sh", "-c", (char *)command, NULL};
  int error = posix_spawn(child, "/bin/sh", &actions, NULL, words, environ);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  return error == 0;
}

static bool wait_for(pid_t child, int *status) {
  int ending = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &ending, 0)) < 0) return false;
  *status = WIFEXITED(ending) ? WEXITSTATUS(ending) : SIGNAL_STATUS + WTERMSIG(ending);
  return true;
}

Status filter_run(Run *run, const char *command, const char *input, size_t size, Filtered *result) {
  int streams[STREAMS] = {-1, -1, -1};
  pid_t child = 0;
  bool has_run = open_streams(streams) && fill(streams[STDIN_FILENO], input, size) &&
                 start(command, streams, &child) && wait_for(child, &result->status) &&
                 read_whole(streams[STDOUT_FILENO], &result->output) &&
                 read_whole(streams[STDERR_FILENO], &result->errors);
  int error = errno;
  for (int i = 0; i < STREAMS; i++)
    if (streams[i] >= 0) close(streams[i]);
  if (!has_run) return run_fail(run, STATUS_IO, "cannot run %s: %s", command, strerror(error));
  return run_poll(run);
}

void filter_release(Filtered *result) {
  buffer_release(&result->output);
  buffer_release(&result->errors);
}
