// Splits bytes into rows of fields with libcsv, counts their lines and enforces the limits.
#pragma once

#include "base/buffer.h"
#include "table/csv.h"
#include <csv.h>

typedef struct {
  struct csv_parser parser;
  const char *file;
  size_t line;       // of the next byte
  bool after_return; // the last byte was \r, so a \n now ends no further line
  bool is_row_open, is_out_of_memory;
  size_t row_bytes;
  Buffer bytes, ends; // the row's fields, end to end, and where each ends

  // The row that has just ended, when has_row.
  bool has_row;
  bool is_blank; // it holds nothing but separators
  size_t row_line, field_count;
  size_t width; // the fields up to the last that is not empty
} CsvRows;

void csv_rows_start(CsvRows *rows, const char *file, char separator, size_t line);

// Takes bytes from the front of *input, up to the end of a line.
Status csv_rows_feed(Run *run, CsvRows *rows, Text *input);

// Passes over bytes in the same way, without parsing them. Only between rows.
void csv_rows_skip(CsvRows *rows, Text *input);

// Ends the input, which may end a last row.
Status csv_rows_finish(Run *run, CsvRows *rows);

// A field of the row that has just ended; empty past its last.
Text csv_rows_field(const CsvRows *rows, size_t index);

// Accepts {0}.
void csv_rows_release(CsvRows *rows);
