// Bytes that grow at the end. For storage that outlives a call or whose size is unknown.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  void *data; // from malloc
  size_t size, capacity;
} Buffer;

// Makes room for `more` bytes after `size` and returns where they start, or NULL. Amortized O(1).
void *buffer_reserve(Buffer *buffer, size_t more);

// False if there is no memory.
bool buffer_append(Buffer *buffer, const void *bytes, size_t size);

// Leaves the buffer as {0}, which is how it starts.
void buffer_release(Buffer *buffer);

// Declares a buffer that is released when its scope ends: `SCOPED_BUFFER Buffer bytes = {0};`.
#define SCOPED_BUFFER __attribute__((cleanup(buffer_release)))
