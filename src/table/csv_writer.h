// Writes CSV that the reader turns back into the same table, and of which a spreadsheet runs
// nothing.
#pragma once

#include "base/buffer.h"
#include "table/cell.h"
#include <stdint.h>

typedef struct {
  char separator, decimal;
  double rounding;   // numbers are rounded to multiples of 1 / rounding; 0 keeps them exact
  bool bare_numbers; // text that looks like a number gets no guard
} CsvStyle;

typedef struct {
  const double *numbers; // or NULL in a text column
  const int32_t *codes;  // -1 is missing
  const Text *levels;
  bool guard_numbers;
} CsvSource;

// Whether a text column could be taken for numbers, were its cells not guarded.
bool csv_must_guard_numbers(const Text *levels, size_t count);

// Each appends to `out`, and is false if there is no memory. O(bytes written).
bool csv_write_cell(Buffer *out, Text text, char separator, bool guard); // and a separator
bool csv_write_header(Buffer *out, CsvStyle style, const Text *names, size_t count);
bool csv_write_row(Buffer *out, CsvStyle style, const CsvSource *columns, size_t count, size_t row);
