// Whether an MPI launcher has started this process, as its environment tells.
#pragma once

#include <stdbool.h>

typedef struct {
  bool is_rank;
  int own;   // its number among the ranks
  int count; // there are at least this many
} Launch;

Launch launcher_find(void);

// The number in an environment variable, or the fallback if that is not set.
int launcher_number(const char *variable, int fallback);
