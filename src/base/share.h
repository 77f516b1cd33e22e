// A rank's share of distributed rows, and the ways in which the ranks combine what they find there.
// All ranks call these together. For rows that are not spread over ranks they do nothing.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// The rows start at a block's first row, and the shares follow one another in the ranks' order.
typedef struct {
  size_t first;
  size_t total;              // on all ranks; 0 if the rows are not distributed
  const struct Ranks *ranks; // NULL if one process holds them all
} Share;

// Makes `earlier` stand for its own rows and for those of `later`, which follow them.
typedef void (*Combine)(void *earlier, const void *later, size_t size);

// Leaves on every rank the combination of all ranks' bytes. O(size log ranks).
void share_reduce(Share share, void *bytes, size_t size, Combine combine);

// The rounding depends on the number of ranks, so these sums are for counts and for screening.
void share_add(Share share, double *values, size_t count);

// For bytes that each rank has filled for its own rows, and left 0 for the others'.
void share_merge(Share share, void *bytes, size_t size);

bool share_any(Share share, bool value);

// For work that must see the rows in order: a rank awaits the state of the one before it, does its
// part, and passes the state on. Then all conclude, which gives them the last rank's.
void share_await(Share share, void *state, size_t size);
void share_pass(Share share, const void *state, size_t size);
void share_conclude(Share share, void *state, size_t size);
