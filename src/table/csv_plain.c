#include "table/csv_plain.h"

#include "table/number.h"

static bool is_line_end(char c) {
  return c == '\n' || c == '\r';
}

// The decimal mark of which further cells can tell nothing new, or 0.
static char settled_mark(const CsvNumbers *numbers, char separator) {
  char mark = numbers->options->rules.decimal;
  if (!mark && numbers->point.place.line && (numbers->point.is_certain || separator != ';'))
    mark = '.';
  if (!mark && numbers->comma.place.line && (numbers->comma.is_certain || separator == ';'))
    mark = ',';
  return (char)(mark == separator ? 0 : mark);
}

static const char *scan_number(CsvColumn *column, const CellRules *rules, char mark, size_t row,
                               const char *start, const char *end) {
  ScannedNumber number;
  const char *after = number_scan(start, end, mark, &number);
  if (!after || (column->is_whole && !(number.is_integer && csv_is_small(number.value))))
    return NULL;
  if (rules->missing_count &&
      cell_is_marked_missing((Text){start, after - start}, number.value, rules))
    return NULL;
  ((double *)column->values.data)[row] = number.value;
  return after;
}

// A cell is plain if it has no space at either end and no quote, or lies wholly within two quotes
// of which the second cannot be escaped.
static const char *scan_text(Text *cell, char separator, const char *start, const char *end) {
  bool is_quoted = start < end && *start == '"';
  const char *first = start + is_quoted;
  const char *next = first;
  while (next < end && *next != '"' && !is_line_end(*next) && (is_quoted || *next != separator))
    next++;
  *cell = (Text){first, next - first};
  if (next == end || cell->size > CSV_FIELD_BYTES) return NULL;
  if (is_quoted) return *next == '"' && next[-1] != '\\' ? next + 1 : NULL;
  bool is_padded = cell->size && ((unsigned char)*first <= ' ' || (unsigned char)next[-1] <= ' ');
  return is_padded ? NULL : next;
}

const char *csv_scan_plain_line(CsvColumn *columns, size_t count, const CsvNumbers *numbers,
                                char separator, size_t row, Text input) {
  if (separator == ' ') return NULL;
  const char *next = input.start;
  const char *end = next + (input.size < CSV_ROW_BYTES ? input.size : CSV_ROW_BYTES);
  char mark = settled_mark(numbers, separator);
  bool is_filled = false;
  for (CsvColumn *column = columns;; next++) {
    const char *start = next;
    column->pending.start = NULL;
    next = column->is_numbers && !column->is_percent
               ? scan_number(column, &numbers->options->rules, mark, row, start, end)
               : NULL;
    if (!next || next == end || (*next != separator && !is_line_end(*next)))
      next = scan_text(&column->pending, separator, start, end);
    if (!next || next == end) return NULL;
    is_filled |= !column->pending.start || column->pending.size;
    column++;
    if (column == columns + count) return is_filled && is_line_end(*next) ? next : NULL;
    if (*next != separator) return NULL;
  }
}
