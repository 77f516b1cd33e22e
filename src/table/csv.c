#include "table/csv.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void add_to_message(Run *run, const char *format, va_list arguments) {
  char marked[RUN_MESSAGE_SIZE];
  snprintf(marked, sizeof marked, "%s", format);
  for (char *next = marked; *next; next++)
    if (*next == '`') *next = CSV_OPTION_MARK;
  size_t size = strlen(run->message);
  vsnprintf(run->message + size, sizeof run->message - size, marked, arguments);
}

Status csv_advise(Run *run, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add_to_message(run, format, arguments);
  va_end(arguments);
  return STATUS_INVALID;
}

Status csv_fail(Run *run, CsvPlace place, const char *format, ...) {
  run_fail(run, STATUS_INVALID, "%s", place.file);
  if (place.line) csv_advise(run, ", line %zu", place.line);
  if (place.column) csv_advise(run, ", column %zu", place.column);
  if (place.column_name.size) csv_advise(run, " (\"%s\")", csv_excerpt(place.column_name).text);
  csv_advise(run, ": ");
  va_list arguments;
  va_start(arguments, format);
  add_to_message(run, format, arguments);
  va_end(arguments);
  return STATUS_INVALID;
}

Excerpt csv_excerpt(Text text) {
  Excerpt excerpt = {{0}};
  size_t room = sizeof excerpt.text - sizeof "...";
  size_t size = text.size < room ? text.size : room;
  while (size && size < text.size && (text.start[size] & 0xc0) == 0x80) size--;
  bool is_utf8 = text_is_utf8((Text){text.start, size});
  for (size_t i = 0; i < size; i++) {
    unsigned char c = text.start[i];
    excerpt.text[i] = (char)(c < ' ' || c == 0x7f || (c > 0x7f && !is_utf8) ? '?' : c);
  }
  if (size < text.size) memcpy(excerpt.text + size, "...", sizeof "...");
  return excerpt;
}

const char *csv_line_end(const char *text, const char *end) {
  while (text < end && *text != '\n' && *text != '\r') text++;
  return text + (text < end);
}
