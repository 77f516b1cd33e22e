#include "table/number.h"

#include "numeric/stream.h"
#include "suite.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Check's own assertions write to a pipe even when they pass, which is slow in these loops.
static void check_scan(const char *text) {
  const char *end = text + strlen(text);
  ScannedNumber number;
  if (number_scan(text, end, '.', &number) != end || number.value != strtod(text, NULL))
    ck_abort_msg("%s is misread", text);
}

START_TEST(scanning_rounds_as_strtod_does) {
  const char *const hard[] = {
      "9007199254740993",
      "9007199254740993.0000001",
      "1e23",
      "8.41e21",
      "2.2250738585072011e-308",
      "4.9e-324",
      "1e-400",
      "1e400",
      "1e99999999999",
      "18446744073709551616",
      "0.000000000000000000001",
      "00000000000000000000000012",
      "1.00000000000000011102230246251565404236316680908203125",
  };
  for (size_t i = 0; i < sizeof hard / sizeof *hard; i++) check_scan(hard[i]);
  Stream stream = stream_from_seed(1);
  for (int i = 0; i < 200000; i++) {
    // Decimals close to halfway between two doubles are the ones that double rounding gets wrong.
    double value = exp(80 * stream_uniform(&stream) - 40);
    long double halfway = ((long double)value + nextafter(value, INFINITY)) / 2;
    char text[64];
    snprintf(text, sizeof text, "%.*Le", (int)stream_below(&stream, 22), halfway);
    check_scan(text);
  }
}

START_TEST(formatting_reads_back_exactly) {
  Stream stream = stream_from_seed(2);
  for (int i = 0; i < 200000; i++) {
    double value = ldexp(stream_normal(&stream),
                         (int)stream_below(&stream, i % 8 ? 100 : 2090) - (i % 8 ? 50 : 1074));
    char text[NUMBER_TEXT_SIZE];
    *number_format(value, '.', text) = '\0';
    if (strtod(text, NULL) != value) ck_abort_msg("%.17g is written as %s", value, text);
  }
}

START_TEST(short_numbers_are_written_short) {
  const char *const texts[] = {"0",      "-0",   "0.1",  "-12.5",  "1200",   "0.0001",
                               "1.5e-7", "1e15", "1e23", "5e-324", "-1e999", "0.30000000000000004"};
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
    char text[NUMBER_TEXT_SIZE];
    *number_format(strtod(texts[i], NULL), '.', text) = '\0';
    ck_assert_str_eq(text, texts[i]);
  }
}

void add_tests(TCase *tests) {
  tcase_add_test(tests, scanning_rounds_as_strtod_does);
  tcase_add_test(tests, formatting_reads_back_exactly);
  tcase_add_test(tests, short_numbers_are_written_short);
}
