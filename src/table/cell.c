#include "table/cell.h"

#include "table/number.h"
#include <math.h>
#include <string.h>
#include <strings.h>

// Each list ends in NULL. Case matters in the first, as Na is sodium.
static const char *const missing_markers[] = {
    "NA", "N/A", "n/a", "NaN", "nan", "-nan", "NULL", "null", "#N/A", "#NA", "<NA>", "\\N", NULL,
};
static const char *const placeholders[] = {
    "-",   "--",   "---", "–",    "—",    ".",       "?",  "na",
    "n/a", "n.a.", "nan", "null", "none", "missing", NULL,
};
static const char *const near_numbers[] = {
    "inf",  "+inf", "-inf", "infinity", "-infinity", "∞",     "-∞", "nd",
    "n.d.", "n.d",  "bdl",  "lod",      "loq",       "trace", NULL,
};
static const char *const bounds[] = {"<", ">", "≤", "≥", "~", NULL};
static const char *const upper_bounds[] = {"<=", "<", "≤", NULL};
static const char *const spaces[] = {" ", "\t", "\u00a0", "\u202f", "\u2009", NULL};
static const char *const thousands_marks[] = {" ", "\u00a0", "\u202f", "\u2009", "'", "’", NULL};
static const char *const minus_signs[] = {"-", "−", NULL};

Text text_of(const char *string) {
  return (Text){string, strlen(string)};
}

bool text_equals(Text a, Text b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.start, b.start, a.size) == 0);
}

bool text_is_utf8(Text text) {
  static const unsigned least[] = {0, 0x80, 0x800, 0x10000};
  for (size_t i = 0; i < text.size;) {
    unsigned point = (unsigned char)text.start[i++];
    if (point < 0x80) continue;
    if (point < 0xc0 || point > 0xf4) return false;
    size_t more = 1 + (point >= 0xe0) + (point >= 0xf0);
    point &= 0x3fU >> more;
    for (size_t k = 0; k < more; k++, i++) {
      if (i == text.size || (text.start[i] & 0xc0) != 0x80) return false;
      point = point << 6 | (text.start[i] & 0x3f);
    }
    if (point < least[more] || point > 0x10ffff || (point >= 0xd800 && point < 0xe000))
      return false;
  }
  return true;
}

Text text_after(Text text, size_t count) {
  return (Text){text.start + count, text.size - count};
}

bool text_starts_with(Text text, const char *prefix) {
  size_t size = strlen(prefix);
  return size <= text.size && memcmp(text.start, prefix, size) == 0;
}

// Among a table's own separators, up to three dashes mark a missing cell.
bool text_is_rule(Text line) {
  size_t run = 0;
  size_t longest = 0;
  bool has_separator = false;
  for (const char *next = line.start; next < line.start + line.size; next++) {
    if (!strchr("-=_*~`+:| ,;\t\r\n", *next)) return false;
    has_separator |= strchr(",;\t", *next) != NULL;
    run = strchr("-=_*~`", *next) ? run + 1 : 0;
    if (run > longest) longest = run;
  }
  return longest >= strlen("---") + has_separator;
}

// The size of the first of the strings that the text starts with, or 0.
static size_t prefix_size(Text text, const char *const *strings) {
  if (!text.size) return 0;
  for (; *strings; strings++) {
    if (**strings != *text.start) continue;
    if (text_starts_with(text, *strings)) return strlen(*strings);
  }
  return 0;
}

static size_t trailing_space_size(Text text) {
  for (size_t size = 1; size <= strlen("\u202f") && size <= text.size; size++)
    if (prefix_size(text_after(text, text.size - size), spaces) == size) return size;
  return 0;
}

Text text_trim(Text text) {
  while (prefix_size(text, spaces)) text = text_after(text, prefix_size(text, spaces));
  while (trailing_space_size(text)) text.size -= trailing_space_size(text);
  return text;
}

static bool is_listed(Text text, const char *const *list,
                      int (*compare)(const char *, const char *, size_t)) {
  for (; *list; list++)
    if ((**list | ' ') == (*text.start | ' ') && strlen(*list) == text.size &&
        compare(*list, text.start, text.size) == 0)
      return true;
  return false;
}

static size_t leading_digits(Text text) {
  size_t count = 0;
  while (count < text.size && text.start[count] >= '0' && text.start[count] <= '9') count++;
  return count;
}

static bool starts_thousands(Text text) {
  size_t digits = leading_digits(text);
  return digits >= 1 && digits <= 3 && *text.start != '0';
}

static bool read_plain(Text text, char mark, Cell *cell) {
  const char *end = text.start + text.size;
  ScannedNumber number;
  if (number_scan(text.start, end, mark, &number) != end) return false;
  size_t digits = leading_digits(text);
  *cell = (Cell){
      .kind = CELL_NUMBER,
      .value = number.value,
      .mark = (char)(number.has_mark ? mark : 0),
      .is_doubtful = number.has_mark && starts_thousands(text) && text.size == digits + 4 &&
                     leading_digits(text_after(text, digits + 1)) == 3,
      .is_integer = number.is_integer,
      .is_identifier =
          number.is_integer && ((digits > 1 && *text.start == '0') || number.value >= 0x1p53),
  };
  return true;
}

// Reads a number whose thousands are set off by a space, an apostrophe or the other mark.
static bool read_grouped(Text text, char mark, Cell *cell) {
  if (!starts_thousands(text) || text.size > NUMBER_TEXT_SIZE) return false;
  char plain[NUMBER_TEXT_SIZE];
  char other_mark = mark == '.' ? ',' : '.';
  size_t size = leading_digits(text);
  memcpy(plain, text.start, size);
  text = text_after(text, size);
  bool has_other_mark = text.size && *text.start == other_mark;
  Text gap = {text.start, has_other_mark ? 1 : prefix_size(text, thousands_marks)};
  while (gap.size && text.size > gap.size && text_equals((Text){text.start, gap.size}, gap) &&
         leading_digits(text_after(text, gap.size)) == 3) {
    memcpy(plain + size, text.start + gap.size, 3);
    size += 3;
    text = text_after(text, gap.size + 3);
  }
  memcpy(plain + size, text.start, text.size);
  if (!read_plain((Text){plain, size + text.size}, mark, cell)) return false;
  if (has_other_mark) cell->mark = mark;
  return true;
}

// Japanese and Chinese keyboards type digits and marks as U+FF0B to U+FF19, in the order of ASCII.
// Returns the text in ASCII, in `ascii`, if that is all it holds.
static Text without_full_width(Text text, char ascii[NUMBER_TEXT_SIZE]) {
  size_t size = 0;
  for (Text rest = text; rest.size; rest = text_after(rest, strlen("０"))) {
    if (rest.size < strlen("０") || !text_starts_with(rest, "\xef\xbc") || size == NUMBER_TEXT_SIZE)
      return text;
    ascii[size++] = (char)(rest.start[2] - "０"[2] + '0');
  }
  return size ? (Text){ascii, size} : text;
}

static bool read_number(Text text, char decimal, Cell *cell) {
  char ascii[NUMBER_TEXT_SIZE];
  if (*text.start == *"０") text = without_full_width(text, ascii);
  size_t minus = prefix_size(text, minus_signs);
  text = text_after(text, minus ? minus : *text.start == '+');
  if (!text.size || !(leading_digits(text) || *text.start == '.' || *text.start == ','))
    return false;
  bool is_number = decimal ? read_plain(text, decimal, cell) || read_grouped(text, decimal, cell)
                           : read_plain(text, '.', cell) || read_plain(text, ',', cell) ||
                                 read_grouped(text, '.', cell) || read_grouped(text, ',', cell);
  if (is_number && minus) cell->value = -cell->value;
  return is_number;
}

static bool read_below_limit(Text text, const CellRules *rules, Cell *cell) {
  size_t sign = rules->reads_limits ? prefix_size(text, upper_bounds) : 0;
  Text number = text_trim(text_after(text, sign));
  Cell limit;
  if (!sign || !number.size || !read_number(number, rules->decimal, &limit) || limit.value <= 0)
    return false;
  *cell = limit;
  cell->value *= rules->below_limit;
  cell->is_integer = false;
  cell->is_identifier = false;
  return true;
}

static bool is_spreadsheet_error(Text text) {
  char last = text.start[text.size - 1];
  return *text.start == '#' && (last == '!' || last == '?' || (last == '#' && text.size > 1));
}

Text cell_percentage(Text text) {
  text = text_trim(text);
  bool has_sign = text.size > 1 && text.start[text.size - 1] == '%';
  Text number = text_trim((Text){text.start, has_sign ? text.size - 1 : 0});
  Cell cell;
  if (number.size && !read_number(number, 0, &cell)) number.size = 0;
  return number;
}

static CellKind kind_of_other(Text text) {
  if (is_listed(text, missing_markers, strncmp)) return CELL_MISSING;
  if (is_listed(text, placeholders, strncasecmp)) return CELL_PLACEHOLDER;
  Cell number;
  bool is_near = is_listed(text, near_numbers, strncasecmp) || prefix_size(text, bounds) ||
                 is_spreadsheet_error(text) || cell_percentage(text).size ||
                 read_number(text, 0, &number);
  return is_near ? CELL_NEAR_NUMBER : CELL_WORD;
}

static bool matches(Text text, Text marker) {
  bool is_start = marker.size > 1 && *marker.start != '*' && marker.start[marker.size - 1] == '*';
  marker.size -= is_start;
  if (is_start && text.size > marker.size) text.size = marker.size;
  return text_equals(text, marker);
}

bool cell_is_marked_missing(Text text, double value, const CellRules *rules) {
  for (size_t k = 0; k < rules->missing_count; k++)
    if (matches(text, rules->missing[k])) return true;
  for (size_t k = 0; k < rules->missing_number_count; k++)
    if (value == rules->missing_numbers[k]) return true;
  return false;
}

Cell cell_read(Text text, const CellRules *rules) {
  text = text_trim(text);
  const Cell missing = {.kind = CELL_MISSING, .value = NAN};
  Cell cell = missing;
  if (!text.size) return missing;
  if (read_below_limit(text, rules, &cell))
    return cell_is_marked_missing(text, NAN, rules) ? missing : cell;
  if (!read_number(text, rules->decimal, &cell)) cell.kind = kind_of_other(text);
  return cell_is_marked_missing(text, cell.value, rules) ? missing : cell;
}

bool cell_is_missing_text(Text text, const CellRules *rules) {
  for (size_t k = 0; k < rules->literal_count; k++)
    if (text_equals(text, rules->literal[k])) return false;
  return cell_read(text, rules).kind == CELL_MISSING;
}

static bool starts_as_formula(Text text) {
  if (text.size && strchr("\t\r\n", *text.start)) return true;
  text = text_trim(text);
  return text.size && strchr("=+-@", *text.start);
}

bool cell_is_formula(Text text) {
  return starts_as_formula(text) && cell_read(text, &(CellRules){0}).kind == CELL_WORD;
}

bool cell_needs_guard(Text text, bool guard_numbers) {
  // What looks guarded already needs a second guard, or the reader would take its first away.
  while (text_starts_with(text, "'")) {
    text = text_after(text, 1);
    guard_numbers = true;
  }
  if (starts_as_formula(text)) return true;
  CellKind kind = cell_read(text, &(CellRules){0}).kind;
  return kind == CELL_MISSING || (guard_numbers && kind != CELL_WORD);
}

Text cell_unguard(Text text) {
  bool is_guarded = text.size && *text.start == '\'' && cell_needs_guard(text_after(text, 1), true);
  return is_guarded ? text_after(text, 1) : text;
}
