#include "table/dictionary.h"

#include <stdlib.h>

const DictionaryEntry *dictionary_entry(const Dictionary *dictionary, int32_t code) {
  return (const DictionaryEntry *)dictionary->entries.data + code;
}

Text dictionary_text(const Dictionary *dictionary, int32_t code) {
  const DictionaryEntry *entry = dictionary_entry(dictionary, code);
  return (Text){(const char *)dictionary->bytes.data + entry->start, entry->size};
}

// FNV-1a, with the high bits folded into the low ones.
static size_t hash(Text text) {
  uint64_t bits = 0xcbf29ce484222325;
  for (size_t i = 0; i < text.size; i++) bits = (bits ^ (uint8_t)text.start[i]) * 0x100000001b3;
  return bits ^ bits >> 32;
}

static int32_t *find_slot(const Dictionary *dictionary, Text text) {
  for (size_t i = hash(text);; i++) {
    int32_t *slot = dictionary->slots + (i & (dictionary->slot_count - 1));
    if (!*slot || text_equals(dictionary_text(dictionary, *slot - 1), text)) return slot;
  }
}

int32_t dictionary_find(const Dictionary *dictionary, Text text) {
  return dictionary->count ? *find_slot(dictionary, text) - 1 : -1;
}

static bool grow(Dictionary *dictionary) {
  size_t slot_count = dictionary->slot_count ? 2 * dictionary->slot_count : 8;
  int32_t *slots = slot_count <= INT32_MAX ? calloc(slot_count, sizeof *slots) : NULL;
  if (!slots) return false;
  free(dictionary->slots);
  dictionary->slots = slots;
  dictionary->slot_count = slot_count;
  for (int32_t code = 0; code < dictionary->count; code++)
    *find_slot(dictionary, dictionary_text(dictionary, code)) = code + 1;
  return true;
}

int32_t dictionary_add(Dictionary *dictionary, Text text, size_t line) {
  if ((size_t)dictionary->count >= dictionary->slot_count / 2 && !grow(dictionary)) return -1;
  int32_t *slot = find_slot(dictionary, text);
  if (!*slot) {
    DictionaryEntry entry = {.start = dictionary->bytes.size, .size = text.size, .line = line};
    if (!buffer_append(&dictionary->bytes, text.start, text.size)) return -1;
    if (!buffer_append(&dictionary->entries, &entry, sizeof entry)) return -1;
    dictionary->count++;
    *slot = dictionary->count;
  }
  ((DictionaryEntry *)dictionary->entries.data)[*slot - 1].uses++;
  return *slot - 1;
}

void dictionary_release(Dictionary *dictionary) {
  buffer_release(&dictionary->entries);
  buffer_release(&dictionary->bytes);
  free(dictionary->slots);
  *dictionary = (Dictionary){0};
}
