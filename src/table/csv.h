// Common to the parts of the CSV reader: its options, limits and form of message.
#pragma once

#include "base/run.h"
#include "table/cell.h"

enum {
  CSV_FIELD_BYTES = 1 << 20,
  CSV_ROW_BYTES = 64 << 20,
  CSV_COLUMNS = 1000000,
};

typedef enum { CSV_DETECT, CSV_PRESENT, CSV_ABSENT } CsvPresence;

typedef struct {
  const char *name; // of the file, for messages
  char separator;   // 0 detects it
  CellRules rules;
  CsvPresence header;
  CsvPresence units; // rows below the header that are no data
  bool transposes;   // then only the separator and the lines to skip are said of the file as it is
  bool has_skip;     // without it, a title above the header is detected
  size_t skip;       // lines
  const Text *text_columns;
  size_t text_column_count;
  bool needs_numbers;  // in every column that is not named as text
  bool stops_at_names; // the table then has every column and no row
  bool keeps_copy;     // of each row as it is spelled
  size_t max_rows;     // reading stops after this many; 0 for all
  // Only the rows keep_from .. keep_to - 1 are stored, if has_range. All are still read, so that
  // readers of different ranges agree on types, levels and errors.
  bool has_range;
  size_t keep_from, keep_to;
} CsvOptions;

// A place in a file. Line and column count from 1, and 0 leaves them out of a message.
typedef struct {
  const char *file;
  size_t line, column;
  Text column_name;
} CsvPlace;

// Stands on either side of an option in a message. No excerpt of a file holds it.
enum { CSV_OPTION_MARK = '\x1f' };

// Fails with the place, a colon and the message. The format puts each option in backticks, as in
// `skip = %zu`. They become CSV_OPTION_MARK, so that the host can spell the option its own way.
__attribute__((format(printf, 3, 4))) Status csv_fail(Run *run, CsvPlace place, const char *format,
                                                      ...);

// Adds to the message of csv_fail, in the same form.
__attribute__((format(printf, 2, 3))) Status csv_advise(Run *run, const char *format, ...);

typedef struct {
  char text[64];
} Excerpt;

// The start of a user's text, without control characters or broken UTF-8, for a message.
Excerpt csv_excerpt(Text text);

// Where the line that starts at `text` ends: after its \n or \r, or at `end`.
const char *csv_line_end(const char *text, const char *end);
