#include "table/csv_binary.h"

#include <string.h>

enum {
  WIDE_BYTES = 32,              // that tell UTF-16 from small binary numbers
  TEXT_BYTES_PER_CONTROL = 100, // random bytes hold ten times as many control characters
};

static bool is_control(unsigned char c) {
  return c < ' ' && (c == 0 || !strchr("\t\n\v\f\r\x1a\x1b", c));
}

static bool is_noise(Text bytes) {
  if (text_is_utf8(bytes)) return false;
  size_t controls = 0;
  for (size_t i = 0; i < bytes.size; i++) controls += is_control(bytes.start[i]);
  return controls > 1 + bytes.size / TEXT_BYTES_PER_CONTROL;
}

// Without a byte-order mark, every other byte is zero and the rest are characters.
static bool is_utf16(Text start) {
  if (text_starts_with(start, "\xff\xfe") || text_starts_with(start, "\xfe\xff")) return true;
  size_t size = start.size < WIDE_BYTES ? start.size : WIDE_BYTES;
  for (size_t i = 1; i < size; i++) {
    char letter = (char)(start.start[i - 1] | start.start[i]);
    if ((start.start[i - 1] && start.start[i]) || is_control(letter)) return false;
  }
  return size > 1;
}

static bool is_workbook(Text start) {
  return text_starts_with(start, "PK\3\4") || text_starts_with(start, "\xd0\xcf\x11\xe0");
}

Status csv_check_text(Run *run, const char *name, Text bytes, bool is_start) {
  if (!memchr(bytes.start, 0, bytes.size) && !(is_start && is_noise(bytes))) return STATUS_OK;
  CsvPlace place = {.file = name};
  if (is_start && is_utf16(bytes))
    return csv_fail(run, place, "the file is not UTF-8; give `encoding = \"UTF-16\"`");
  if (is_start && is_workbook(bytes))
    return csv_fail(run, place, "not a text file, but a workbook or an archive; save it as CSV");
  return csv_fail(run, place,
                  "not a text file, as it holds zero bytes or other binary data; export it as CSV");
}
