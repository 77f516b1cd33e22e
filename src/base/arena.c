#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>

enum { ALIGNMENT = 64 }; // a cache line, and the widest vector

struct ArenaBlock {
  struct ArenaBlock *next;
};

void *arena_alloc(Arena *arena, size_t count, size_t size) {
  size_t bytes = 0;
  bool fits = !__builtin_mul_overflow(count, size, &bytes) && bytes < PTRDIFF_MAX / 2;
  // calloc leaves untouched pages unmapped, which aligned_alloc and memset would not.
  struct ArenaBlock *block = fits ? calloc(1, bytes + 2 * (size_t)ALIGNMENT) : NULL;
  if (!block) {
    arena->failed = true;
    return NULL;
  }
  block->next = arena->blocks;
  arena->blocks = block;
  return (char *)block + ALIGNMENT - (uintptr_t)block % ALIGNMENT;
}

double *arena_doubles(Arena *arena, size_t count) {
  return arena_alloc(arena, count, sizeof(double));
}

void arena_release(Arena *arena) {
  while (arena->blocks) {
    struct ArenaBlock *next = arena->blocks->next;
    free(arena->blocks);
    arena->blocks = next;
  }
  arena->failed = false;
}
