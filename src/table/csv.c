#include "table/csv.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

Status csv_fail(Run *run, CsvPlace place, const char *format, ...) {
  char message[RUN_MESSAGE_SIZE], line[32] = "", column[32] = "", name[sizeof(Excerpt) + 8] = "";
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  if (place.line) snprintf(line, sizeof line, ", line %zu", place.line);
  if (place.column) snprintf(column, sizeof column, ", column %zu", place.column);
  if (place.column_name.size)
    snprintf(name, sizeof name, " (\"%s\")", csv_excerpt(place.column_name).text);
  return run_fail(run, STATUS_INVALID, "%s%s%s%s: %s", place.file, line, column, name, message);
}

Excerpt csv_excerpt(Text text) {
  Excerpt excerpt = {{0}};
  size_t room = sizeof excerpt.text - sizeof "...", size = text.size < room ? text.size : room;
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
