// Splits bytes into rows of fields with libcsv, counts their lines and enforces the limits.
#pragma once

#include "base/buffer.h"
#include "table/csv.h"
#include <csv.h>

typedef struct {
  char separator;   // a space stands for any run of spaces and tabs
  bool has_escapes; // within quotes, \" is a quote, as R's write.table has it
} CsvDialect;

// What must be known of the bytes so far to respell a dialect as libcsv reads it.
typedef struct {
  bool is_in_field, is_in_quotes, follows_quote, holds_backslash;
  Buffer bytes;
} Respelling;

typedef struct {
  struct csv_parser parser;
  CsvDialect dialect;
  Respelling respelling;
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

void csv_rows_start(CsvRows *rows, const char *file, CsvDialect dialect, size_t line);

// Takes bytes from the front of *input, up to the end of a line.
Status csv_rows_feed(Run *run, CsvRows *rows, Text *input);

// Passes over bytes in the same way, without parsing them. Only between rows.
void csv_rows_skip(CsvRows *rows, Text *input);

// The same two for input that is all there: a whole line, and a whole row or empty line.
void csv_rows_skip_line(CsvRows *rows, Text *input);
Status csv_rows_next(Run *run, CsvRows *rows, Text *input);

// Ends the input, which may end a last row.
Status csv_rows_finish(Run *run, CsvRows *rows);

// A field of the row that has just ended; empty past its last.
Text csv_rows_field(const CsvRows *rows, size_t index);

// Whether the row that has just ended is no part of a table whose rows have `fewest_fields`: a
// comment, a rule, or words without a number that an empty line sets off, as a footnote is.
bool csv_rows_is_remark(const CsvRows *rows, size_t fewest_fields, bool follows_gap);

// Accepts {0}.
void csv_rows_release(CsvRows *rows);
