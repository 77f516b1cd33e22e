// Writing a file so that a reader finds either all of the old contents or all of the new.
#pragma once

#include "base/run.h"
#include <limits.h>
#include <stddef.h>

typedef struct {
  bool is_open;
  int descriptor;
  const char *path;         // as the caller gave it, for messages
  char target[PATH_MAX];    // where symbolic links lead
  char temporary[PATH_MAX]; // empty when the bytes go straight to a device or a pipe
} FileWriter;

// Starts a temporary file beside the path's target, with the target's mode. Devices, pipes and
// the process's own output are written directly. `path` must outlive the writer.
Status file_begin(Run *run, FileWriter *writer, const char *path);
Status file_append(Run *run, FileWriter *writer, const void *bytes, size_t size);

// Flushes the bytes to the disk, moves them into place, and flushes their folder.
Status file_commit(Run *run, FileWriter *writer);

// Removes whatever was not committed. It accepts a writer in any state, {0} included.
void file_release(FileWriter *writer);

// Removes the temporary files of all writers, for a process that is about to end. That happens by
// itself at exit(), and at a signal that ends the process unless it has a handler.
void file_remove_temporaries(void);

// Turns that off, for a library in a process whose signals and exit belong to another program.
void file_leave_signals_alone(void);

// From file_begin to file_release in one call.
Status file_replace(Run *run, const char *path, const void *bytes, size_t size);

// Fails if file_begin would. It changes nothing, and opens no device or pipe.
Status file_check_writable(Run *run, const char *path);

// Whether writing to `path` would replace or add to the regular file at `other`, under any name.
bool file_is_same(const char *path, const char *other);
