#include "table/number.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  MOST_DIGITS = 19,       // that always fit in 64 bits
  DOUBLE_POWERS = 22,     // of ten that a double holds exactly
  WIDE_POWERS = 27,       // and that 64 bits of mantissa do
  MOST_LEADING_ZEROS = 4, // as in 0.0001; smaller numbers get an exponent, as with %g
  HUGE_EXPONENT = 99999,  // past any double, so further digits of an exponent do not matter
};

static const double powers[DOUBLE_POWERS + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
};

static bool is_digit(char c) {
  return (unsigned char)(c - '0') < 10;
}

// value x 10^exponent with one rounding, for exponents up to WIDE_POWERS in size.
static long double scale_wide(long double value, int exponent) {
  int size = abs(exponent);
  int first = size < DOUBLE_POWERS ? size : DOUBLE_POWERS;
  long double power = (long double)powers[first] * powers[size - first];
  return exponent < 0 ? value / power : value * power;
}

// digits x 10^exponent where one operation on exact operands gives it (Clinger 1990), or NaN.
static inline double compose(uint64_t digits, int exponent) {
  if (digits <= 1ULL << DBL_MANT_DIG && abs(exponent) <= DOUBLE_POWERS)
    return exponent < 0 ? (double)digits / powers[-exponent] : (double)digits * powers[exponent];
  if (LDBL_MANT_DIG < 64 || abs(exponent) > WIDE_POWERS) return NAN;
  long double wide = scale_wide((long double)digits, exponent);
  double rounded = (double)wide;
  // Rounding twice can go wrong only if the first result lies halfway between two doubles.
  long double mirrored = wide + (wide - rounded);
  return wide != rounded && mirrored == (double)mirrored ? NAN : rounded;
}

// The digits in [text, end) x 10^exponent. strtod is given no mark, so the locale has no say.
static double compose_slowly(const char *text, const char *end, int exponent) {
  char plain[NUMBER_LONGEST + NUMBER_TEXT_SIZE];
  char *next = plain;
  for (; text < end; text++)
    if (is_digit(*text)) *next++ = *text;
  snprintf(next, NUMBER_TEXT_SIZE, "e%d", exponent);
  return strtod(plain, NULL);
}

static inline const char *scan_digits(const char *text, const char *end, uint64_t *digits) {
  uint64_t value = *digits;
  for (; text < end && is_digit(*text); text++) value = value * 10 + (uint64_t)(*text - '0');
  *digits = value;
  return text;
}

static const char *scan_exponent(const char *text, const char *end, int *exponent) {
  if (end - text < 2 || (*text != 'e' && *text != 'E')) return text;
  const char *next = text + 1 + (text[1] == '-' || text[1] == '+');
  if (next == end || !is_digit(*next)) return text;
  int size = 0;
  for (; next < end && is_digit(*next); next++)
    if (size < HUGE_EXPONENT) size = size * 10 + (*next - '0');
  *exponent += text[1] == '-' ? -size : size;
  return next;
}

static bool fits_64_bits(const char *text, const char *end, ptrdiff_t digit_count) {
  for (; digit_count > MOST_DIGITS && text < end && *text <= '0'; text++)
    digit_count -= *text == '0';
  return digit_count <= MOST_DIGITS;
}

const char *number_scan(const char *text, const char *end, char mark, ScannedNumber *number) {
  if (text == end) return NULL;
  bool is_negative = *text == '-';
  text += is_negative | (*text == '+');
  uint64_t digits = 0;
  const char *point = scan_digits(text, end, &digits);
  bool has_mark = point < end && *point == mark;
  const char *last = has_mark ? scan_digits(point + 1, end, &digits) : point;
  ptrdiff_t digit_count = last - text - has_mark;
  if (digit_count == 0 || digit_count > NUMBER_LONGEST) return NULL;
  int exponent = (int)(point + has_mark - last);
  const char *after = scan_exponent(last, end, &exponent);
  double value = fits_64_bits(text, last, digit_count) ? compose(digits, exponent) : NAN;
  if (isnan(value)) value = compose_slowly(text, last, exponent);
  static const double signs[] = {1, -1}; // a branch on the sign would be mispredicted
  *number = (ScannedNumber){
      .value = value * signs[is_negative], .has_mark = has_mark, .is_integer = after == point};
  return after;
}

typedef struct {
  uint64_t digits;
  int exponent;
} Decimal;

static Decimal shorten_slowly(double value) {
  for (int count = value < DBL_MIN ? 1 : DBL_DIG;; count++) {
    char text[2 * NUMBER_TEXT_SIZE];
    snprintf(text, sizeof text, "%.*e", count - 1, value);
    const char *end = strchr(text, 'e');
    Decimal decimal = {0, (int)strtol(end + 1, NULL, 10) - count + 1};
    for (const char *c = text; c < end; c++) scan_digits(c, c + 1, &decimal.digits);
    if (count == DBL_DECIMAL_DIG || compose_slowly(text, end, decimal.exponent) == value)
      return decimal;
  }
}

static Decimal shorten(double value) {
  int magnitude = (int)floor(log10(value));
  for (int count = DBL_DIG; count <= DBL_DECIMAL_DIG; count++) {
    int exponent = magnitude - count + 1;
    if (abs(exponent) > WIDE_POWERS) break;
    uint64_t digits = (uint64_t)llrintl(scale_wide(value, -exponent));
    if (compose(digits, exponent) == value) return (Decimal){digits, exponent};
  }
  return shorten_slowly(value);
}

static Decimal without_trailing_zeros(Decimal decimal) {
  while (decimal.digits % 10000 == 0) {
    decimal.digits /= 10000;
    decimal.exponent += 4;
  }
  while (decimal.digits % 10 == 0) {
    decimal.digits /= 10;
    decimal.exponent++;
  }
  return decimal;
}

// Writes the digits with the mark after `point` of them, and zeros to fill any gap.
static char *lay_out(const char *digits, int count, int point, char mark, char *text) {
  if (point <= 0) *text++ = '0';
  for (int i = point < 0 ? point : 0; i < count || i < point; i++) {
    if (i == point) *text++ = mark;
    *text++ = (char)(i >= 0 && i < count ? digits[i] : '0');
  }
  return text;
}

char *number_format(double value, char mark, char *text) {
  if (signbit(value)) *text++ = '-';
  if (value == 0) return stpcpy(text, "0");
  if (isinf(value)) return stpcpy(text, "1e999");
  Decimal decimal = without_trailing_zeros(shorten(fabs(value)));
  char buffer[NUMBER_TEXT_SIZE];
  char *digits = buffer + sizeof buffer;
  for (; decimal.digits; decimal.digits /= 10) *--digits = (char)('0' + decimal.digits % 10);
  int count = (int)(buffer + sizeof buffer - digits);
  int point = count + decimal.exponent;
  if (point > -MOST_LEADING_ZEROS && point <= DBL_DIG)
    return lay_out(digits, count, point, mark, text);
  text = lay_out(digits, count, 1, mark, text);
  return text + snprintf(text, sizeof "e-324", "e%d", (point - 1) % 1000);
}
