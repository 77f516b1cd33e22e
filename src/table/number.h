// Decimal text to doubles and back: correctly rounded, and the same in every locale.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
  NUMBER_LONGEST = 1100, // of the text that is scanned; every double can be written out in less
  NUMBER_TEXT_SIZE = 32, // enough for number_format
};

typedef struct {
  double value;
  bool has_mark;   // a decimal mark was written
  bool is_integer; // neither a mark nor an exponent was written
} ScannedNumber;

// Reads the number that starts at `text`, with `mark` as its decimal mark. Returns where the
// number ends, or NULL if none starts there. What is too large for a double reads as infinite.
const char *number_scan(const char *text, const char *end, char mark, ScannedNumber *number);

// Writes the fewest of 15, 16 or 17 digits that read back as `value`, less any trailing zeros, and
// returns their end. Infinity is written as 1e999. `value` is not NaN.
char *number_format(double value, char mark, char *text);
