#include "base/buffer.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  HUGE_BYTES = 4 << 20, // enough to hold a whole page of 2 MB, wherever it starts
  SPARE_BYTES = 16,     // so that a short buffer does not grow byte by byte
};

// With small pages, filling a long column is mostly page faults. It is only advice, and may fail.
static void ask_for_huge_pages(char *data, size_t size) {
  size_t offset = (uintptr_t)data % sysconf(_SC_PAGESIZE);
  madvise(data - offset, offset + size, MADV_HUGEPAGE);
}

void *buffer_reserve(Buffer *buffer, size_t more) {
  if (!buffer->data || more > buffer->capacity - buffer->size) {
    size_t capacity = buffer->size + buffer->size / 2 + more + SPARE_BYTES;
    void *data = realloc(buffer->data, capacity);
    if (!data) return NULL;
    if (capacity >= HUGE_BYTES) ask_for_huge_pages(data, capacity);
    buffer->data = data;
    buffer->capacity = capacity;
  }
  return (char *)buffer->data + buffer->size;
}

bool buffer_append(Buffer *buffer, const void *bytes, size_t size) {
  void *room = buffer_reserve(buffer, size);
  if (!room) return false;
  if (size) memcpy(room, bytes, size);
  buffer->size += size;
  return true;
}

void buffer_release(Buffer *buffer) {
  free(buffer->data);
  *buffer = (Buffer){0};
}
