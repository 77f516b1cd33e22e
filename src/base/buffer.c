#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>

void *buffer_reserve(Buffer *buffer, size_t more) {
  if (!buffer->data || more > buffer->capacity - buffer->size) {
    size_t capacity = buffer->size + buffer->size / 2 + more + 16;
    void *data = realloc(buffer->data, capacity);
    if (!data) return NULL;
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
