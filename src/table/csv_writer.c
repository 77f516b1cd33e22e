#include "table/csv_writer.h"

#include "table/number.h"
#include <math.h>
#include <string.h>

bool csv_must_guard_numbers(const Text *levels, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (cell_read(levels[i], &(CellRules){0}).kind == CELL_NUMBER ||
        cell_percentage(levels[i]).size)
      return true;
  return false;
}

// Every separator that a reader might try counts, and so do a space that it would trim and the
// sign of a comment.
static bool needs_quotes(Text text, char separator) {
  for (size_t i = 0; i < text.size; i++)
    if (text.start[i] == separator || strchr("\",;|\t\r\n", text.start[i])) return true;
  return text.size &&
         (*text.start == '#' || *text.start == ' ' || text.start[text.size - 1] == ' ');
}

// Writes the cell and a separator.
static bool write_cell(Buffer *out, Text text, char separator, bool guard, bool quote) {
  char *start = buffer_reserve(out, 2 * text.size + sizeof "\"'\",");
  char *next = start;
  if (!start) return false;
  quote = quote || needs_quotes(text, separator);
  if (quote) *next++ = '"';
  if (guard) *next++ = '\'';
  for (size_t i = 0; i < text.size; i++) {
    if (text.start[i] == '"') *next++ = '"';
    *next++ = text.start[i];
  }
  if (quote) *next++ = '"';
  *next++ = separator;
  out->size += (size_t)(next - start);
  return true;
}

bool csv_write_cell(Buffer *out, Text text, char separator, bool guard) {
  return write_cell(out, text, separator, guard, false);
}

static bool write_text(Buffer *out, CsvStyle style, Text text, bool guard_numbers, bool quote) {
  return write_cell(out, text, style.separator, cell_needs_guard(text, guard_numbers), quote);
}

static bool write_number(Buffer *out, CsvStyle style, double value) {
  char *start = buffer_reserve(out, NUMBER_TEXT_SIZE + sizeof "\"\",");
  if (!start) return false;
  if (style.rounding && fabs(value) * style.rounding < 0x1p53)
    value = nearbyint(value * style.rounding) / style.rounding;
  char *next = start;
  if (style.decimal == style.separator) *next++ = '"';
  next = isnan(value) ? stpcpy(next, "NA") : number_format(value, style.decimal, next);
  if (style.decimal == style.separator) *next++ = '"';
  *next++ = style.separator;
  out->size += (size_t)(next - start);
  return true;
}

static bool end_row(Buffer *out, size_t count) {
  out->size -= count > 0;
  return buffer_append(out, "\n", 1);
}

// Quotes keep a file of one column from being split at spaces, and a first name from passing for a
// byte-order mark or for Excel's "sep=".
bool csv_write_header(Buffer *out, CsvStyle style, const Text *names, size_t count) {
  for (size_t j = 0; j < count; j++) {
    bool quote = j == 0 && (memchr(names[j].start, '=', names[j].size) ||
                            memchr(names[j].start, 0xef, names[j].size));
    quote |= count == 1 && memchr(names[j].start, ' ', names[j].size);
    if (!write_text(out, style, names[j], true, quote)) return false;
  }
  return end_row(out, count);
}

bool csv_write_row(Buffer *out, CsvStyle style, const CsvSource *columns, size_t count,
                   size_t row) {
  for (const CsvSource *column = columns; column < columns + count; column++) {
    bool is_text = !column->numbers && column->codes[row] >= 0;
    bool has_memory = is_text
                          ? write_text(out, style, column->levels[column->codes[row]],
                                       column->guard_numbers, count == 1)
                          : write_number(out, style, column->numbers ? column->numbers[row] : NAN);
    if (!has_memory) return false;
  }
  return end_row(out, count);
}
