// The distinct texts of a column, numbered in the order in which they first appear.
#pragma once

#include "base/buffer.h"
#include "table/cell.h"
#include <stdint.h>

typedef struct {
  size_t start, size; // of its text among the dictionary's bytes
  size_t line;        // where it first appeared
  size_t uses;
} DictionaryEntry;

typedef struct {
  int32_t count;
  Buffer entries, bytes;
  int32_t *slots; // open addressing; a code plus 1, or 0
  size_t slot_count;
} Dictionary;

// Counts a use of the text and returns its code, or -1 if there is no memory. Expected O(size).
int32_t dictionary_add(Dictionary *dictionary, Text text, size_t line);

// The code of the text, or -1.
int32_t dictionary_find(const Dictionary *dictionary, Text text);

const DictionaryEntry *dictionary_entry(const Dictionary *dictionary, int32_t code);
Text dictionary_text(const Dictionary *dictionary, int32_t code);

// Leaves the dictionary as {0}, which is how it starts.
void dictionary_release(Dictionary *dictionary);
