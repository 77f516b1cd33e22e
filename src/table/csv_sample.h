// The first rows of a CSV file, each reduced to what kinds of cell it holds. The layout is found
// from these.
#pragma once

#include "table/csv_rows.h"
#include <stdint.h>

enum { CSV_SAMPLE_ROWS = 500 }; // enough to see a table below some hundred lines of comments

// Printed wavelengths are rounded, so their steps differ by a few percent.
static const double CSV_STEP_TOLERANCE = 0.05;

// The start of a file, from one of its lines on.
typedef struct {
  Text text;
  size_t line;
  bool is_whole; // the file ends with it
} CsvHead;

typedef uint64_t ColumnSet; // a bit for each of the first 64 columns

typedef struct {
  size_t count;
  double first, last, least, most;
  bool has_fraction;
  bool is_monotone, is_evenly_spaced;
  bool are_positions; // whole numbers that count up from 0 or 1, written without a decimal mark
} RowNumbers;

typedef struct {
  Text text;              // as the file spells it
  size_t line, next_line; // its first, and the one after its last
  size_t fields, width;   // all of them, and those up to the last that is not empty
  size_t filled, words;   // counts of cells
  size_t missing, near_numbers;
  ColumnSet filled_columns, number_columns, word_columns;
  ColumnSet repeating_columns; // that hold the same plain word as the one before
  RowNumbers numbers;
  bool starts_empty, starts_with_number;
  bool is_split_badly;  // a cell holds the start or the end of a quoted cell
  bool has_packed_cell; // a cell holds several numbers with spaces between them
} Shape;

typedef struct {
  CsvDialect dialect;
  size_t count;
  Shape rows[CSV_SAMPLE_ROWS]; // none is blank. One that cannot be parsed has no fields
  Shape typical;               // a row of the commonest field count and width
  ColumnSet number_columns;    // those that mostly hold numbers, in the later rows of that kind
} CsvSample;

// Samples the head with this separator, or with the one that fits best if it is 0. O(head).
void csv_sample_take(CsvSample *sample, const CsvOptions *options, char separator, CsvHead head);
