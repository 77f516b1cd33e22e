// An owner of many allocations: allocate freely, test `failed` once, release once.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  struct ArenaBlock *blocks;
  bool failed; // an allocation has returned NULL
} Arena;

// Zeroed memory on a cache line of its own, or NULL. An arena starts as {0}.
void *arena_alloc(Arena *arena, size_t count, size_t size);
double *arena_doubles(Arena *arena, size_t count);

// Frees everything; the arena can be used again.
void arena_release(Arena *arena);

// Declares an arena that is released when its scope ends: `SCOPED Arena arena = {0};`.
#define SCOPED __attribute__((cleanup(arena_release)))
