#include "table/csv_layout.h"

#include "table/csv_rows.h"
#include <math.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

enum { SAMPLE_ROWS = 200, SAMPLE_CELLS = 20000, FEWEST_ROWS = 8, FEWEST_WAVELENGTHS = 5 };

// What a row holds, in counts of cells.
typedef struct {
  size_t line, fields, width;
  size_t filled, numbers, words, missing;  // the last counts markers such as NA
  uint64_t filled_columns, number_columns; // a bit for each of the first 64
  double first_value;
  bool starts_empty, starts_quoted, starts_with_number, is_comment;
  bool is_split_badly; // a cell holds the start or the end of a quoted cell
  bool has_fraction;
  bool is_monotone, is_evenly_spaced; // said of its numbers
} Shape;

typedef struct {
  char separator;
  size_t count;
  Shape rows[SAMPLE_ROWS];
  Shape typical; // a row of the commonest field count and width
} Sample;

typedef struct {
  double last, first_step;
} Progression;

static void add_number(Shape *shape, Progression *progression, double value) {
  double step = value - progression->last;
  if (shape->numbers == 1) progression->first_step = step;
  if (shape->numbers >= 1) {
    shape->is_monotone &= step * progression->first_step > 0;
    shape->is_evenly_spaced &= fabs(step / progression->first_step - 1) < 0.05;
  }
  progression->last = value;
  shape->has_fraction |= value != floor(value);
  shape->numbers++;
}

static bool holds_quoted_cell(Text text) {
  for (size_t i = 1; i < text.size; i++)
    if ((text.start[i] == '"' && strchr(",;|\t", text.start[i - 1])) ||
        (text.start[i - 1] == '"' && strchr(",;|\t", text.start[i])))
      return true;
  return false;
}

static Shape shape_of(const CsvRows *rows, const CellRules *rules) {
  Shape shape = {.line = rows->row_line, .fields = rows->field_count, .width = rows->width};
  shape.is_monotone = shape.is_evenly_spaced = true;
  Progression progression = {0};
  for (size_t j = 0; j < rows->width; j++) {
    Text text = csv_rows_field(rows, j);
    Cell cell = cell_read(text, rules);
    if (text.size && shape.filled++ == 0) {
      shape.starts_empty = j > 0;
      shape.first_value = cell.value;
      shape.starts_with_number = cell.kind == CELL_NUMBER;
      shape.is_comment = *text.start == '#' && text.size > 1 && cell.kind == CELL_WORD;
    }
    if (cell.kind == CELL_NUMBER) add_number(&shape, &progression, cell.value);
    if (j < 64) {
      shape.filled_columns |= (uint64_t)(text.size > 0) << j;
      shape.number_columns |= (uint64_t)(cell.kind == CELL_NUMBER) << j;
    }
    shape.words += cell.kind == CELL_WORD;
    shape.missing += text.size && cell.kind == CELL_MISSING;
    shape.is_split_badly |= holds_quoted_cell(text);
  }
  return shape;
}

// Later rows and rows with numbers count for more, as notes can outnumber a short table's rows.
static void find_typical(Sample *sample) {
  size_t most = 0;
  for (const Shape *row = sample->rows; row < sample->rows + sample->count; row++) {
    size_t votes = 0;
    for (const Shape *other = sample->rows; other < sample->rows + sample->count; other++)
      if (other->fields == row->fields)
        votes += (size_t)(other - sample->rows + 1) * SAMPLE_ROWS + (other->width == row->width);
    if (row->numbers) votes *= 4;
    if (votes < most) continue;
    most = votes;
    sample->typical = *row;
  }
}

// A row that cannot be parsed ends the sample; the reader reports it if the separator is chosen.
static void take_sample(Sample *sample, const CsvOptions *options, char separator, Text head,
                        size_t line, bool is_whole) {
  *sample = (Sample){.separator = separator};
  Run quiet = {0};
  CsvRows rows;
  csv_rows_start(&rows, options->name, separator, line);
  size_t cells = 0;
  bool starts_quoted = false;
  for (bool is_last = false; !is_last && sample->count < SAMPLE_ROWS;) {
    is_last = head.size == 0;
    if ((is_last && !is_whole) || (cells > SAMPLE_CELLS && sample->count >= FEWEST_ROWS)) break;
    if (!is_last && !rows.is_row_open) starts_quoted = *head.start == '"';
    if (is_last ? csv_rows_finish(&quiet, &rows) : csv_rows_feed(&quiet, &rows, &head)) break;
    if (!rows.has_row || rows.is_blank) continue;
    sample->rows[sample->count] = shape_of(&rows, &options->rules);
    sample->rows[sample->count++].starts_quoted = starts_quoted;
    cells += rows.field_count;
    if (options->max_rows && sample->count > options->max_rows + FEWEST_ROWS) break;
  }
  csv_rows_release(&rows);
  find_typical(sample);
}

// The right separator makes rows of equal length, and cells that are numbers.
static size_t score(const Sample *sample) {
  if (sample->typical.fields < 2) return 0;
  size_t total = 0;
  for (size_t i = 0; i < sample->count; i++) {
    const Shape *row = &sample->rows[i];
    if (row->fields == sample->typical.fields && !row->is_split_badly) total += 1 + row->numbers;
  }
  return total * SAMPLE_ROWS / sample->count;
}

static bool is_rectangular(const Sample *sample) {
  for (size_t i = 0; i < sample->count; i++)
    if (sample->rows[i].fields != sample->typical.fields) return false;
  return sample->typical.fields > 1;
}

static bool is_better(const Sample *rival, const Sample *best) {
  const Shape *first = &rival->rows[0];
  if (is_rectangular(best) && (first->fields < 2 || first->is_split_badly)) return false;
  return score(rival) && score(rival) >= score(best);
}

// As "x\n1,5\n2,5", where the comma is a decimal mark.
static bool is_one_column(const Sample *sample) {
  for (size_t i = 0; i < sample->count; i++) {
    const Shape *row = &sample->rows[i];
    if (row->fields > 1 || row->words != (i == 0)) return false;
  }
  return sample->typical.numbers == 1;
}

static void choose_separator(Sample *best, const CsvOptions *options, Text head, size_t line,
                             bool is_whole) {
  take_sample(best, options, ',', head, line, is_whole);
  // On a tie the later wins: tabs and semicolons are seldom in a file for another reason.
  for (const char *separator = "|;\t"; *separator; separator++) {
    if (*separator != ';' && !memchr(head.start, *separator, head.size)) continue;
    Sample sample;
    take_sample(&sample, options, *separator, head, line, is_whole);
    bool has_decimal_commas = *separator == ';' && best->separator == ',' &&
                              is_one_column(&sample) && best->rows[0].fields == 1 &&
                              best->typical.fields == 2;
    if (has_decimal_commas || is_better(&sample, best)) *best = sample;
  }
  if (best->typical.fields > 1 || best->typical.numbers) return;
  Sample spaced;
  take_sample(&spaced, options, ' ', head, line, is_whole);
  if (spaced.typical.numbers >= 2 && spaced.typical.numbers > spaced.typical.words) *best = spaced;
}

static bool is_all_names(const Shape *row, const Shape *typical) {
  return row->numbers == 0 && row->words + 1 >= typical->width && row->width >= typical->width;
}

static bool is_title(const Sample *sample, size_t index) {
  const Shape *row = &sample->rows[index], *typical = &sample->typical;
  if (index + 2 >= sample->count || row->starts_with_number) return false;
  const Shape *wide = row + 1, *last = sample->rows + sample->count - 1;
  while (row->width < typical->width && wide->width < typical->width && wide < last) wide++;
  bool is_above_names = typical->numbers && wide < last && is_all_names(wide, typical);
  if (row->is_comment && row[1].is_comment && row->width != typical->width) return true;
  if (row->width < typical->width && row->numbers <= 1 && 2 * row->filled <= typical->width)
    return true;
  return is_above_names && (row->width < typical->width || row->width > row[1].width);
}

static bool is_wavelengths(const Shape *row, const Shape *below) {
  return row->numbers >= FEWEST_WAVELENGTHS && row->is_evenly_spaced && !below->is_evenly_spaced;
}

// CSV_HEADER_DETECT where it cannot be told.
static CsvHeader judge_header(const Sample *sample, size_t index) {
  const Shape *row = &sample->rows[index], *end = sample->rows + sample->count;
  if (row->numbers == 0) return CSV_HEADER_PRESENT;
  if (row + 1 == end) return CSV_HEADER_DETECT;
  if (is_wavelengths(row, row + 1)) return CSV_HEADER_PRESENT;
  bool has_most_words = true;
  for (const Shape *below = row + 1; below < end; below++)
    has_most_words &= row->words > below->words;
  if (has_most_words && (row->is_monotone || row->words > row->numbers)) return CSV_HEADER_PRESENT;
  bool is_measured = row->has_fraction && !row->is_monotone && !has_most_words;
  return is_measured && !row->starts_empty ? CSV_HEADER_ABSENT : CSV_HEADER_DETECT;
}

// Excel's first line "sep=;".
static char declared_separator(Text head) {
  bool is_declared = head.size > 5 && strncasecmp(head.start, "sep=", 4) == 0 &&
                     strchr(",;\t|", head.start[4]) && strchr("\r\n", head.start[5]);
  return (char)(is_declared ? head.start[4] : 0);
}

// R writes its row names in quotes, or else they count the rows.
static bool lacks_corner(const Sample *sample, size_t index) {
  const Shape *header = &sample->rows[index], *below = header + 1;
  if (header->starts_empty || header->width != header->fields || index + 1 == sample->count ||
      sample->typical.width != header->fields + 1)
    return false;
  return (header->starts_quoted && below->starts_quoted) ||
         (index + 2 < sample->count && below[0].first_value == 1 && below[1].first_value == 2);
}

// A row with text, and not even NA, where the others have numbers.
static bool is_units(const Sample *sample, size_t index) {
  const Shape *row = &sample->rows[index], *typical = &sample->typical;
  if (index >= sample->count || row->numbers + row->missing > 0 || typical->numbers < 2)
    return false;
  return __builtin_popcountll(row->filled_columns & typical->number_columns) >= 2 ||
         row->filled + row->starts_empty > typical->filled - typical->numbers + 1;
}

static Status find_header(Run *run, const CsvOptions *options, const Sample *sample,
                          CsvLayout *layout) {
  size_t first = 0;
  bool may_have_title = !options->has_skip && options->header != CSV_HEADER_ABSENT;
  while (may_have_title && is_title(sample, first)) first++;
  const Shape *row = &sample->rows[first];
  CsvHeader header = options->header ? options->header : judge_header(sample, first);
  CsvPlace place = {.file = options->name, .line = row->line};
  if (first > 0 && header == CSV_HEADER_ABSENT)
    return csv_fail(run, place,
                    "the row is wider than the lines above it, and is no header; if those are a "
                    "title, give `skip = %zu`",
                    row->line - 1);
  if (header == CSV_HEADER_DETECT)
    return csv_fail(run, place,
                    "the first row holds numbers, so it could be the header or data; give "
                    "`header = true` or `header = false`");
  layout->first_line = row->line;
  layout->has_header = header == CSV_HEADER_PRESENT;
  layout->lacks_corner = layout->has_header && lacks_corner(sample, first);
  if (!layout->has_header || options->has_units || !is_units(sample, first + 1)) return STATUS_OK;
  place.line = row[1].line;
  return csv_fail(run, place,
                  "the row below the header has no numbers; give `units = true` if it holds units, "
                  "`skip = %zu` if "
                  "it is the header, or their marker in `missing` if its cells are missing",
                  place.line - 1);
}

Status csv_find_layout(Run *run, const CsvOptions *options, Text head, size_t line, bool is_whole,
                       CsvLayout *layout) {
  char separator = declared_separator(head);
  if (separator) head = (Text){head.start + 5, head.size - 5};
  if (options->separator) separator = options->separator;
  Sample sample;
  if (separator)
    take_sample(&sample, options, separator, head, line, is_whole);
  else
    choose_separator(&sample, options, head, line, is_whole);
  *layout = (CsvLayout){sample.separator, line, options->header != CSV_HEADER_ABSENT, false};
  return sample.count ? find_header(run, options, &sample, layout) : STATUS_OK;
}
