// What the text of one CSV cell means. The reader and the writer share these rules.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  const char *start;
  size_t size;
} Text;

Text text_of(const char *string);
bool text_equals(Text a, Text b);
bool text_is_utf8(Text text);
bool text_starts_with(Text text, const char *prefix);
Text text_after(Text text, size_t count);

// Without spaces, tabs and no-break spaces at either end.
Text text_trim(Text text);

// Whether a line only sets off those around it, as ----- or |:---|:---| does.
bool text_is_rule(Text line);

typedef enum {
  CELL_MISSING,     // in any column: "", NA, ...
  CELL_PLACEHOLDER, // missing among numbers, but text among texts: -, ?, None, ...
  CELL_NUMBER,
  CELL_NEAR_NUMBER, // stands where a number was meant: <0.01, #DIV/0!, Inf, n.d., ...
  CELL_WORD,
  CELL_KINDS,
} CellKind;

typedef struct {
  CellKind kind;
  double value;       // NaN unless it is a number
  char mark;          // the decimal mark that its spelling implies, or 0
  bool is_doubtful;   // as 1,234 or 1.234, whose mark could also set off thousands
  bool is_integer;    // written without a decimal mark or an exponent
  bool is_identifier; // an integer that a double would change: 007, or over 2^53
} Cell;

typedef struct {
  char decimal;        // 0 accepts either mark
  const Text *missing; // the user's own markers; as in <*, a last star stands for any ending
  size_t missing_count;
  const double *missing_numbers; // markers that count in any spelling, as -999 and -999.00
  size_t missing_number_count;
  const Text *literal; // texts that mark nothing in a text column, as NA for North America
  size_t literal_count;
  bool reads_limits; // a cell such as <0.05 is then `below_limit` times that number
  double below_limit;
} CellRules;

// Whether a cell, whose value is NaN unless it is a number, is one of the user's own markers.
bool cell_is_marked_missing(Text text, double value, const CellRules *rules);

// Whether a cell of a text column is missing.
bool cell_is_missing_text(Text text, const CellRules *rules);

// The number of a percentage such as 17.3%, or else no text.
Text cell_percentage(Text text);

Cell cell_read(Text text, const CellRules *rules);

// A leading apostrophe marks a cell as text, as it does in spreadsheets. Whether this text needs
// one: a spreadsheet would run it, or it would read back as something else. Numbers need one only
// where they could be taken for numbers, which `guard_numbers` tells.
bool cell_needs_guard(Text text, bool guard_numbers);

// Whether a spreadsheet would run a cell that a file spells so.
bool cell_is_formula(Text text);

// The text without its apostrophe, if that is a guard.
Text cell_unguard(Text text);
