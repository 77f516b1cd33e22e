// Reads CSV in one pass, from pieces of any size, in little more memory than the columns need.
#pragma once

#include "table/csv_column.h"
#include "table/csv_copy.h"
#include "table/csv_layout.h"
#include "table/csv_rows.h"

typedef enum { ROW_NAMES_NONE, ROW_NAMES_DROPPED, ROW_NAMES_KEPT } RowNames;

typedef struct {
  CsvOptions options; // set these on a zeroed reader; what they point to must outlive it

  // The table, after csv_reader_finish. A column's name is its place's.
  CsvColumn *columns;
  size_t column_count;
  size_t row_count;   // that were stored
  size_t rows_read;   // with those outside the options' range
  RowNames row_names; // what became of an unnamed first column
  CsvLayout layout;
  bool has_byte_order_mark;
  Excerpt first_note; // the start of the first of the layout's note_rows
  CsvCopy copy;       // if the options ask for it

  Buffer head; // the file's start, until the layout is known
  bool has_layout, is_settled;
  bool follows_gap;      // the last line was empty, or a remark
  bool has_sample_names; // in the first column, which was the header before transposing
  size_t notes_left;     // of the rows between the names and the data
  size_t trailing_gaps;  // empty lines that are the last rows so far, in a table of one column
  char transposed_name[RUN_MESSAGE_SIZE]; // for messages
  size_t head_lines, capacity;
  size_t fewest_fields; // that a row may have
  CsvRows rows;
  CsvNumbers numbers;
  Dictionary names;
} CsvReader;

// Takes the next bytes of the file. O(size).
Status csv_reader_feed(Run *run, CsvReader *reader, Text bytes);

// Whether all that the options ask for is in, so that further bytes would be ignored.
bool csv_reader_is_full(const CsvReader *reader);

Status csv_reader_finish(Run *run, CsvReader *reader);

// Accepts a reader in any state.
void csv_reader_release(CsvReader *reader);
