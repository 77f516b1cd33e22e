#include "table/csv_sample.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum {
  SAMPLE_CELLS = 20000, // a wide table shows its shape in few rows,
  FEWEST_ROWS = 8,      // though not in fewer than these
  NUMBERS_WEIGHT = 4,   // notes can outnumber a short table's rows, but they seldom hold numbers
  VOTING_ROWS = 50,     // the last of the sample, as a preamble may be long
  LONGEST_UNIT = 3,     // of those that are written in letters alone
  SET_SIZE = 64,
};

// One row

static ColumnSet only(size_t column) {
  return column < SET_SIZE ? (ColumnSet)1 << column : 0;
}

static void add_number(RowNumbers *numbers, double *first_step, Cell cell) {
  double step = cell.value - numbers->last;
  if (numbers->count == 0) {
    numbers->first = cell.value;
    numbers->are_positions = cell.value == 0 || cell.value == 1;
  } else {
    if (numbers->count == 1) *first_step = step;
    numbers->is_monotone &= step * *first_step > 0;
    numbers->is_evenly_spaced &= fabs(step / *first_step - 1) < CSV_STEP_TOLERANCE;
    numbers->are_positions &= step == 1;
  }
  numbers->are_positions &= cell.is_integer;
  numbers->has_fraction |= cell.value != floor(cell.value);
  numbers->least = fmin(numbers->least, cell.value);
  numbers->most = fmax(numbers->most, cell.value);
  numbers->last = cell.value;
  numbers->count++;
}

static bool holds_quoted_cell(Text text) {
  for (size_t i = 1; i < text.size; i++)
    if ((text.start[i] == '"' && strchr(",;|\t", text.start[i - 1])) ||
        (text.start[i - 1] == '"' && strchr(",;|\t", text.start[i])))
      return true;
  return false;
}

static bool is_packed(Text text, const CellRules *rules) {
  const char *space = memchr(text.start, ' ', text.size);
  if (!space) return false;
  Text first = {text.start, space - text.start};
  Text second = text_trim(text_after(text, first.size));
  space = memchr(second.start, ' ', second.size);
  if (space) second.size = space - second.start;
  return cell_read(first, rules).kind == CELL_NUMBER &&
         cell_read(second, rules).kind == CELL_NUMBER;
}

static void add_cell(Shape *shape, size_t column, Text text, CellKind kind) {
  if (!text.size) return;
  if (shape->filled == 0) {
    shape->starts_empty = column > 0;
    shape->starts_with_number = kind == CELL_NUMBER;
  }
  shape->filled++;
  shape->words += kind == CELL_WORD;
  shape->missing += kind == CELL_MISSING;
  shape->near_numbers += kind == CELL_NEAR_NUMBER;
  shape->is_split_badly |= holds_quoted_cell(text);
  ColumnSet own = only(column);
  shape->filled_columns |= own;
  if (kind == CELL_NUMBER) shape->number_columns |= own;
  if (kind == CELL_WORD) shape->word_columns |= own;
}

// As "failed", and unlike "ppm" or "mg/kg".
static bool is_plain_word(Text text) {
  for (size_t i = 0; i < text.size; i++)
    if (!isalpha((unsigned char)text.start[i]) && text.start[i] != ' ') return false;
  return text.size > LONGEST_UNIT;
}

static Shape shape_of(const CsvRows *rows, const CellRules *rules) {
  Shape shape = {
      .fields = rows->field_count,
      .width = rows->width,
      .numbers = {.least = NAN, .most = NAN, .is_monotone = true, .is_evenly_spaced = true},
  };
  double first_step = 0;
  for (size_t j = 0; j < rows->width; j++) {
    Text text = csv_rows_field(rows, j);
    Cell cell = cell_read(text, rules);
    add_cell(&shape, j, text, cell.kind);
    if (cell.kind == CELL_NUMBER) add_number(&shape.numbers, &first_step, cell);
    if (cell.kind == CELL_WORD) shape.has_packed_cell |= is_packed(text, rules);
    if (j > 0 && is_plain_word(text) && text_equals(text, csv_rows_field(rows, j - 1)))
      shape.repeating_columns |= only(j);
  }
  return shape;
}

// The rows

static size_t first_voter(const CsvSample *sample) {
  return sample->count > VOTING_ROWS ? sample->count - VOTING_ROWS : 0;
}

// Later rows count for more, as they are more likely to be the table's. The width breaks ties.
static size_t votes_for(const CsvSample *sample, const Shape *row) {
  const Shape *voters = sample->rows + first_voter(sample);
  size_t votes = 0;
  for (size_t i = 0; i < sample->count - first_voter(sample); i++)
    if (voters[i].fields == row->fields && !text_starts_with(voters[i].text, "# "))
      votes += (i + 1) * VOTING_ROWS + (voters[i].width == row->width);
  return row->numbers.count ? NUMBERS_WEIGHT * votes : votes;
}

static void find_typical(CsvSample *sample) {
  size_t most = 0;
  for (size_t i = first_voter(sample); i < sample->count; i++) {
    size_t votes = votes_for(sample, &sample->rows[i]);
    if (votes < most || !sample->rows[i].fields) continue;
    most = votes;
    sample->typical = sample->rows[i];
  }
}

static void find_number_columns(CsvSample *sample) {
  int lead[SET_SIZE] = {0}; // of numbers over words
  for (size_t i = first_voter(sample); i < sample->count; i++) {
    const Shape *row = &sample->rows[i];
    if (row->fields != sample->typical.fields || !row->numbers.count) continue;
    for (size_t j = 0; j < SET_SIZE; j++) {
      if (row->number_columns & only(j)) lead[j]++;
      if (row->word_columns & only(j)) lead[j]--;
    }
  }
  for (size_t j = 0; j < SET_SIZE; j++)
    if (lead[j] > 0) sample->number_columns |= only(j);
}

// Parses the row at the start of the head, and takes it off. A line that starts no proper row may
// be prose with a stray quote, so it stands alone; the reader reports it if it is in the table.
static Shape take_shape(CsvRows *rows, const CellRules *rules, CsvHead *head) {
  Run quiet = {0};
  Text rest = head->text;
  Status status = csv_rows_next(&quiet, rows, &rest);
  Shape shape = {0};
  if (status) {
    CsvDialect dialect = rows->dialect;
    csv_rows_release(rows);
    csv_rows_start(rows, "", dialect, head->line);
    rest = head->text;
    csv_rows_skip_line(rows, &rest);
  } else if (rows->has_row && !rows->is_blank) {
    shape = shape_of(rows, rules);
  }
  if (status || shape.fields) shape.text = (Text){head->text.start, rest.start - head->text.start};
  shape.line = head->line;
  shape.next_line = rows->line;
  head->text = rest;
  head->line = rows->line;
  return shape;
}

// With max_rows, the table may end with so many like rows of numbers, and anything may follow.
static bool has_all_rows(const CsvSample *sample, size_t max_rows) {
  if (sample->count <= max_rows || max_rows < 2) return false;
  const Shape *last = sample->rows + sample->count - 1;
  for (const Shape *row = last + 1 - max_rows; row <= last; row++)
    if (row->fields != last->fields || row->numbers.count < 2) return false;
  return true;
}

static bool is_enough(const CsvSample *sample, const CsvOptions *options, size_t cells) {
  if (cells > SAMPLE_CELLS && sample->count >= FEWEST_ROWS) return true;
  if (!options->transposes && has_all_rows(sample, options->max_rows)) return true;
  return sample->count == CSV_SAMPLE_ROWS;
}

static void fill(CsvSample *sample, const CsvOptions *options, CsvDialect dialect, CsvHead head) {
  sample->dialect = dialect;
  sample->count = 0;
  sample->typical = (Shape){0};
  sample->number_columns = 0;
  CsvRows rows;
  csv_rows_start(&rows, "", dialect, head.line);
  for (size_t cells = 0; head.text.size && !is_enough(sample, options, cells);) {
    Shape shape = take_shape(&rows, &options->rules, &head);
    bool is_cut_off = !head.text.size && !head.is_whole;
    if (!shape.text.size || is_cut_off) continue;
    sample->rows[sample->count++] = shape;
    cells += shape.fields;
  }
  csv_rows_release(&rows);
  find_typical(sample);
  find_number_columns(sample);
}

// The separator

static size_t count_typical(const CsvSample *sample) {
  size_t count = 0;
  for (size_t i = 0; i < sample->count; i++)
    count += sample->rows[i].fields == sample->typical.fields;
  return count;
}

// The right separator makes rows of equal length, and cells that are numbers.
static double score(const CsvSample *sample) {
  if (sample->typical.fields < 2) return 0;
  size_t total = 0;
  for (const Shape *row = sample->rows; row < sample->rows + sample->count; row++)
    if (row->fields == sample->typical.fields && !row->is_split_badly)
      total += 1 + row->numbers.count;
  return (double)total / (double)sample->count;
}

static bool is_better(const CsvSample *rival, const CsvSample *best) {
  const Shape *first = &rival->rows[0];
  bool is_rectangular = best->typical.fields > 1 && count_typical(best) == best->count;
  if (score(rival) == 0) return false;
  if (is_rectangular && (first->fields < 2 || first->is_split_badly)) {
    // A comment need not have the table's separator, and decimal commas then split every row alike.
    bool is_comment = *first->text.start == '#';
    if (!is_comment) return false;
  }
  return score(rival) >= score(best);
}

// As "x\n1,5\n2,5", where the comma is a decimal mark.
static bool is_one_column(const CsvSample *semicolons, const CsvSample *commas) {
  for (size_t i = 0; i < semicolons->count; i++) {
    const Shape *row = &semicolons->rows[i];
    if (row->fields > 1 || row->words != (i == 0)) return false;
  }
  return semicolons->typical.numbers.count == 1 && commas->dialect.separator == ',' &&
         commas->rows[0].fields == 1 && commas->typical.fields == 2;
}

// Whether a row of words stands directly above the first typical row, with a name for each column
// or for all but the first.
static bool has_names(const CsvSample *sample) {
  size_t fields = sample->typical.fields;
  const Shape *row = sample->rows;
  while (row->fields != fields || !row->numbers.count) row++;
  return row > sample->rows && row[-1].words > 1 && row[-1].words + 1 >= fields &&
         row[-1].fields <= fields;
}

// Spaces are in many a text, so they separate only where the other separators leave numbers stuck
// together.
static bool may_be_spaced(const CsvSample *best) {
  const Shape *row = &best->typical;
  if (row->fields < 2) return !row->numbers.count;
  if (best->dialect.separator == '\t') return !row->numbers.count || row->has_packed_cell;
  return best->dialect.separator == ',' && count_typical(best) < best->count; // decimal commas
}

static bool is_spaced(const CsvSample *spaced, const CsvSample *best) {
  const Shape *row = &spaced->typical;
  if (row->fields < 2 || !row->numbers.count) return false;
  bool is_table = (row->numbers.count >= 2 && row->numbers.count > row->words) || has_names(spaced);
  if (best->typical.fields < 2) return is_table;
  return is_table && score(spaced) > score(best) && count_typical(spaced) >= count_typical(best);
}

static void choose_separator(CsvSample *best, const CsvOptions *options, CsvDialect dialect,
                             CsvHead head) {
  dialect.separator = ',';
  fill(best, options, dialect, head);
  CsvSample rival;
  // On a tie the later wins: tabs and semicolons are seldom in a file for another reason.
  for (const char *separator = "|;\t"; *separator; separator++) {
    bool may_be_decimal_commas = *separator == ';' && best->typical.fields == 2;
    if (!may_be_decimal_commas && !memchr(head.text.start, *separator, head.text.size)) continue;
    dialect.separator = *separator;
    fill(&rival, options, dialect, head);
    if ((may_be_decimal_commas && is_one_column(&rival, best)) || is_better(&rival, best))
      *best = rival;
  }
  if (!may_be_spaced(best)) return;
  dialect.separator = ' ';
  fill(&rival, options, dialect, head);
  if (is_spaced(&rival, best)) *best = rival;
}

// Follows a quoted cell as standard CSV, from after its first quote. Returns what follows its last,
// or NULL if it has none, and tells whether a backslash stands before any quote.
static const char *skip_quoted(const char *next, const char *end, bool *has_backslash) {
  for (; next < end; next++) {
    if (*next != '"') continue;
    *has_backslash |= next[-1] == '\\';
    next++;
    if (next == end || *next != '"') return next;
  }
  return NULL;
}

// Whether a quoted cell holds a \" and does not end as in standard CSV, whatever the separator.
static bool has_escapes(CsvHead head) {
  const char *end = head.text.start + head.text.size;
  const char *quote = memchr(head.text.start, '"', head.text.size);
  while (quote) {
    bool has_backslash = false;
    const char *after = skip_quoted(quote + 1, end, &has_backslash);
    if (!after) return has_backslash && head.is_whole;
    if (has_backslash && after < end && !strchr(",;|\t\r\n", *after)) return true;
    quote = memchr(after, '"', (size_t)(end - after));
  }
  return false;
}

void csv_sample_take(CsvSample *sample, const CsvOptions *options, char separator, CsvHead head) {
  CsvDialect dialect = {.separator = separator, .has_escapes = has_escapes(head)};
  if (separator)
    fill(sample, options, dialect, head);
  else
    choose_separator(sample, options, dialect, head);
}
