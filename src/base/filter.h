// Runs another program on some bytes. Its streams are files in memory, so it needs no folder.
#pragma once

#include "base/buffer.h"
#include "base/run.h"

typedef struct {
  Buffer output, errors;
  int status; // as a shell gives it: 128 plus the number of a signal that ended the program
} Filtered;

// Runs the shell command with `input` as its standard input. Release the result in any case.
Status filter_run(Run *run, const char *command, const char *input, size_t size, Filtered *result);
void filter_release(Filtered *result);
