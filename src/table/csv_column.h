// A column while it is read. Its cells are kept as text until enough are in to tell its type.
#pragma once

#include "table/csv.h"
#include "table/dictionary.h"

// What the numbers so far say of one decimal mark.
typedef struct {
  CsvPlace place; // of the first cell that has the mark; line 0 if none has
  Excerpt cell;
  bool is_certain; // in some cell it cannot be a thousands mark
} MarkEvidence;

typedef struct {
  const CsvOptions *options;
  MarkEvidence point, comma;
} CsvNumbers;

typedef struct {
  CsvPlace place;    // without a line
  bool is_numbers;   // `values` are the numbers, and not codes in `texts`
  bool must_be_text; // by the user's option
  bool is_whole;     // every number is an integer small enough to be multiplied as one
  bool is_filled;    // some cell is not empty
  bool is_percent;   // each number is followed by %
  Excerpt marker;    // the first text that a text column has read as missing
  Buffer values;     // doubles, with room for one more; int32_t codes once a text column has ended
  Dictionary texts;
  Text pending; // the current row's cell, unless it is stored already
} CsvColumn;

// Whether a number's square fits a Lua integer, and its sign survives as one.
static inline bool csv_is_small(double value) {
  return __builtin_fabs(value) < 0x1p31 && (value != 0 || !__builtin_signbit(value));
}

// Stores a cell as the column's value at `row`, for which there is room.
Status csv_column_store(Run *run, CsvColumn *column, CsvNumbers *numbers, size_t row, size_t line,
                        Text text);

// Turns the column into numbers if that is what its cells are, and fails if nearly all are. Before
// the end of the file, it leaves a column in any doubt as it is. O(rows).
Status csv_column_settle(Run *run, CsvColumn *column, CsvNumbers *numbers, size_t rows,
                         bool at_end);

// Whether the cells count up from 0 or from 1, as row names do that nobody has set.
bool csv_column_counts_rows(const CsvColumn *column);

// Makes a text column's values int32_t codes of its levels, with -1 for missing.
Status csv_column_end_text(Run *run, CsvColumn *column, const CellRules *rules, size_t rows);

// Fails if the numbers disagree on the decimal mark, or leave it in doubt.
Status csv_check_marks(Run *run, const CsvNumbers *numbers, char separator);

// Fails, naming the option `encoding`, unless the text is UTF-8.
Status csv_check_utf8(Run *run, CsvPlace place, Text text);

void csv_column_release(CsvColumn *column);
