#include "table/csv_layout.h"

#include <string.h>
#include <strings.h>

enum {
  WORDS_PER_NUMBER = 4,   // in a row of questions, of which one may be "2020" or "> 5 times"
  POSITIONS_GAP = 5,      // values so many times the count of columns are no scores like 0, 1, 2
  FEWEST_WAVELENGTHS = 5, // fewer measurements may well be in order, or evenly spaced, by chance
  FEWEST_TO_COMPARE = 8,  // rows, whose range says what a further row may hold
};

// Of the cells of the row below. A row that fills fewer names groups of columns.
static const double LEAST_NAMED = 0.75;

static const Shape *end_of(const CsvSample *sample) {
  return sample->rows + sample->count;
}

static size_t size_of(ColumnSet set) {
  return (size_t)__builtin_popcountll(set);
}

// Kinds of row

// One field fewer will do for a header above row names.
static bool fits(const CsvSample *sample, const Shape *row) {
  const Shape *typical = &sample->typical;
  return row->fields + !row->numbers.count >= typical->width && row->width <= typical->fields;
}

// The sign may also start a name or a code, as in #12.
static bool is_comment(const CsvSample *sample, const Shape *row) {
  if (row->text.size < 2 || *row->text.start != '#') return false;
  return strchr(" #", row->text.start[1]) || !fits(sample, row);
}

static bool is_decoration(const CsvSample *sample, const Shape *row) {
  return text_is_rule(row->text) || is_comment(sample, row);
}

static bool is_mostly_filled(const CsvSample *sample, const Shape *row) {
  return 2 * row->filled > sample->typical.filled;
}

static bool is_data(const CsvSample *sample, const Shape *row) {
  return fits(sample, row) && is_mostly_filled(sample, row) &&
         (row->number_columns & sample->number_columns) &&
         !(row->word_columns & sample->number_columns);
}

static bool may_be_names(const CsvSample *sample, const Shape *row) {
  bool is_shifted = row->fields < sample->typical.width;
  return fits(sample, row) &&
         2 * (row->filled + (is_shifted || row->starts_empty)) > sample->typical.filled &&
         (row->word_columns & sample->number_columns >> is_shifted);
}

static bool is_wavelengths(const Shape *row, const Shape *below) {
  const RowNumbers *own = &row->numbers;
  const RowNumbers *next = &below->numbers;
  bool is_apart = own->least > next->most || own->most < next->least;
  return own->count >= FEWEST_WAVELENGTHS && ((own->is_evenly_spaced && !next->is_evenly_spaced) ||
                                              (own->is_monotone && !next->is_monotone && is_apart));
}

// The preamble

static bool is_double_spaced(const CsvSample *sample) {
  for (const Shape *row = sample->rows + 1; row < end_of(sample); row++)
    if (row->line == row[-1].next_line) return false;
  return sample->count > 2;
}

static bool follows_gap(const CsvSample *sample, const Shape *row) {
  return row->line > row[-1].next_line + is_double_spaced(sample);
}

// A padded setting, as "Runs,3,,", is none.
static const Shape *first_data(const CsvSample *sample) {
  for (const Shape *row = sample->rows; row < end_of(sample); row++)
    if (is_data(sample, row) && (row->numbers.count > 1 || row->filled >= sample->typical.filled))
      return row;
  return NULL;
}

// Whether a title or prose may have as many fields as the table by chance.
static bool is_easily_matched(const CsvSample *sample) {
  return sample->typical.width <= 2 || sample->dialect.separator == ' ';
}

// The upper of two rows of words has the names, unless it has gaps, as where it names groups of
// columns.
static bool outranks(const Shape *upper, const Shape *lower) {
  if (upper->fields < lower->width) return false;
  bool has_wavelengths = upper->numbers.count > 2 && upper->numbers.is_monotone;
  if (!upper->numbers.count != !lower->numbers.count)
    return !upper->numbers.count || has_wavelengths;
  return (double)(upper->filled + upper->starts_empty) >= LEAST_NAMED * (double)lower->filled;
}

static bool ends_preamble(const CsvSample *sample, const Shape *row, const Shape *names) {
  if (is_comment(sample, row)) return true;
  if (names->numbers.count) return false;
  bool is_full = row->filled + row->starts_empty >= names->filled;
  if (follows_gap(sample, row + 1) && (is_easily_matched(sample) || !is_full)) return true;
  return is_easily_matched(sample) && (row->numbers.count || text_is_rule(row->text));
}

// The names among the rows that fit the table above its first data, or NULL.
static const Shape *names_above(const CsvSample *sample, const Shape *data) {
  const Shape *names = NULL;
  for (const Shape *below = data; below > sample->rows; below--) {
    const Shape *row = below - 1;
    if (names && ends_preamble(sample, row, names)) break;
    bool is_candidate = may_be_names(sample, row);
    if (text_is_rule(row->text)) continue;
    bool is_last_comment = !is_comment(sample, below) && !names;
    if (is_comment(sample, row) && !(is_last_comment && is_candidate)) continue;
    if (!fits(sample, row)) break;
    if (is_candidate && (!names || outranks(row, names))) names = row;
  }
  return names;
}

static bool is_all_names(const Shape *row, const Shape *typical) {
  return !row->numbers.count && row->words + 1 >= typical->width && row->width >= typical->width;
}

static bool is_title(const CsvSample *sample, const Shape *row) {
  const Shape *typical = &sample->typical;
  const Shape *last = end_of(sample) - 1;
  if (row + 1 >= last || row->starts_with_number || !row->fields) return false;
  if (is_comment(sample, row) && is_comment(sample, row + 1) && row->width != typical->width)
    return true;
  bool is_narrow = row->width < typical->width;
  if (is_narrow && row->numbers.count <= 1 && 2 * row->filled <= typical->width) return true;
  const Shape *wide = row + 1;
  while (is_narrow && wide->width < typical->width && wide < last) wide++;
  bool is_above_names = typical->numbers.count && wide < last && is_all_names(wide, typical);
  return is_above_names && (is_narrow || row->width > row[1].width);
}

// Whether the rows above are clearly no part of a table that starts here without names in words.
static bool is_set_off(const CsvSample *sample, const Shape *row) {
  if (row == sample->rows) return true;
  if (row + 1 < end_of(sample) && is_wavelengths(row, row + 1)) return true;
  const Shape *above = row - 1;
  if (is_decoration(sample, above)) return true;
  if (above->words <= above->numbers.count) return false;
  if (follows_gap(sample, row)) return !fits(sample, above);
  return above->fields == 1 && sample->typical.width > 2;
}

// A table of numbers is found from its data upwards, whatever stands above it. Failing that, what
// looks like a title is passed over.
static const Shape *find_first_row(const CsvSample *sample) {
  const Shape *data = first_data(sample);
  const Shape *names = data ? names_above(sample, data) : NULL;
  bool has_wavelengths = data && data + 1 < end_of(sample) && is_wavelengths(data, data + 1);
  if (names && !(has_wavelengths && follows_gap(sample, data))) return names;
  if (data && data > sample->rows && is_set_off(sample, data)) return data;
  const Shape *row = sample->rows;
  while (is_title(sample, row)) row++;
  return row;
}

// The first of so many like rows of numbers above `first` that they are a table too, or NULL.
static const Shape *table_above(const CsvSample *sample, const Shape *first) {
  size_t run = 0;
  for (const Shape *row = sample->rows + 1; row < first; row++) {
    bool is_alike = row->fields == row[-1].fields && row->number_columns == row[-1].number_columns;
    run = is_alike && row->numbers.count > 1 && !is_comment(sample, row) ? run + 1 : 0;
    if (run == FEWEST_TO_COMPARE) return row - run;
  }
  return NULL;
}

// The header

// Whether its first and last numbers lie among those of the rows below.
static bool is_like_rows_below(const CsvSample *sample, const Shape *row) {
  size_t first_lower = 0;
  size_t last_lower = 0;
  size_t count = 0;
  for (const Shape *below = row + 1; below < end_of(sample); below++) {
    if (below->number_columns != row->number_columns) continue;
    first_lower += below->numbers.first < row->numbers.first;
    last_lower += below->numbers.last < row->numbers.last;
    count++;
  }
  return count >= FEWEST_TO_COMPARE && first_lower % count && last_lower % count;
}

static bool has_most_words(const CsvSample *sample, const Shape *row) {
  for (const Shape *below = row + 1; below < end_of(sample); below++)
    if (below->numbers.count && below->words >= row->words) return false;
  return row->words > 0;
}

// As pandas names the columns of a bare matrix.
static bool is_positions(const CsvSample *sample, const Shape *row) {
  if (!row->numbers.are_positions) return false;
  if (row->starts_empty) return true;
  bool has_fractions = false;
  bool is_far_below = true;
  for (const Shape *below = row + 1; below < end_of(sample); below++) {
    has_fractions |= below->numbers.has_fraction;
    is_far_below &= !(below->numbers.most < (double)(POSITIONS_GAP * row->numbers.count));
  }
  return row->numbers.count > 1 && (has_fractions || (is_far_below && row->numbers.count > 2));
}

// CSV_DETECT where it cannot be told.
static CsvPresence judge_header(const CsvSample *sample, const Shape *row) {
  const RowNumbers *numbers = &row->numbers;
  if (numbers->count == 0) return CSV_PRESENT;
  if (row + 1 == end_of(sample)) return CSV_DETECT;
  if (is_wavelengths(row, row + 1) || is_positions(sample, row)) return CSV_PRESENT;
  if (has_most_words(sample, row))
    return numbers->is_monotone || row->words > numbers->count ? CSV_PRESENT : CSV_DETECT;
  bool is_measured =
      numbers->has_fraction && (!numbers->is_monotone || is_like_rows_below(sample, row));
  return is_measured && !row->starts_empty ? CSV_ABSENT : CSV_DETECT;
}

// R writes its row names in quotes, or else they count the rows or are words.
static bool lacks_corner(const CsvSample *sample, const Shape *header) {
  const Shape *below = header + 1;
  if (header->starts_empty || header->width != header->fields || below == end_of(sample) ||
      sample->typical.width != header->fields + 1)
    return false;
  if (*header->text.start == '"' && *below->text.start == '"') return true;
  if (below + 1 == end_of(sample)) return false;
  bool has_spaces = sample->dialect.separator == ' ' || sample->dialect.separator == '\t';
  return (below[0].numbers.first == 1 && below[1].numbers.first == 2) ||
         (has_spaces && (below[0].word_columns & below[1].word_columns & 1));
}

// What splits a comment into a name for each column, or 0. NumPy leaves that to its user, so it
// need not be the separator. In "# of visits" the sign is part of a name.
static char comment_splitter(const CsvSample *sample, const Shape *row) {
  if (!text_starts_with(row->text, "# ") || text_starts_with(row->text, "# of ")) return 0;
  const char splitters[] = {',', ';', '\t', sample->dialect.separator, ' ', 0};
  for (const char *splitter = splitters; *splitter; splitter++) {
    Run quiet = {0};
    CsvRows rows;
    Text names = text_after(row->text, 1);
    csv_rows_start(&rows, "", (CsvDialect){.separator = *splitter}, 1);
    bool is_right = !csv_rows_next(&quiet, &rows, &names) && rows.width == sample->typical.width;
    csv_rows_release(&rows);
    if (is_right) return *splitter;
  }
  return 0;
}

// Notes

// Text, and not even NA, where the others have numbers.
static bool may_be_note(const CsvSample *sample, const Shape *row) {
  const Shape *typical = &sample->typical;
  if (row->numbers.count + row->missing > 0 || typical->numbers.count < 2) return false;
  size_t text_columns = typical->filled - typical->numbers.count;
  return size_of(row->filled_columns & sample->number_columns) >= 2 ||
         row->filled + row->starts_empty > text_columns + 1;
}

static bool is_note(const CsvSample *sample, const Shape *row) {
  if (text_is_rule(row->text) || (is_comment(sample, row) && !fits(sample, row))) return true;
  size_t words = size_of(row->word_columns & sample->number_columns);
  bool may_be_sample = size_of(sample->number_columns) < 2 && !row->starts_empty;
  return fits(sample, row) && words > row->numbers.count + row->near_numbers && !may_be_sample;
}

// A sample whose measurements say "failed" looks like a note, and so do the names below a title of
// two cells.
static bool is_surely_note(const CsvSample *sample, const Shape *row) {
  if (!is_note(sample, row)) return false;
  if (is_decoration(sample, row)) return true;
  bool is_unit_one = row->numbers.count == 1 && row->numbers.first == 1;
  size_t measured = row->numbers.count - is_unit_one + row->near_numbers + row->missing;
  if (size_of(row->word_columns & sample->number_columns) < WORDS_PER_NUMBER * measured)
    return false;
  if (row->starts_empty) return true;
  if (sample->typical.width <= 2) return strchr("([", *row->text.start) != NULL;
  size_t repeats = size_of(row->repeating_columns & sample->number_columns);
  return repeats + 1 < size_of(sample->number_columns);
}

static Status count_notes(Run *run, const CsvOptions *options, const CsvSample *sample,
                          const Shape *header, CsvLayout *layout) {
  if (options->units == CSV_ABSENT) return STATUS_OK;
  bool is_stated = options->units == CSV_PRESENT;
  const Shape *row = header + 1 + (is_stated && header + 1 < end_of(sample));
  while (row < end_of(sample) && (is_stated ? is_note : is_surely_note)(sample, row)) row++;
  layout->note_rows = (size_t)(row - header - 1);
  if (is_stated || row == end_of(sample) || !may_be_note(sample, row)) return STATUS_OK;
  return csv_fail(run, (CsvPlace){.file = options->name, .line = row->line},
                  "the row below the header has no numbers; give `units = true` if it holds units, "
                  "`skip = %zu` if it is the header, or their marker in `missing` if its cells are "
                  "missing",
                  row->line - 1);
}

// The whole

// The comment that holds the names of a table whose first row is `row`, or NULL.
static const Shape *commented_names(const CsvSample *sample, const Shape *row) {
  bool is_below_comment =
      row > sample->rows && is_data(sample, row) && judge_header(sample, row) != CSV_PRESENT;
  const Shape *comment = is_below_comment ? row - 1 : row;
  return comment_splitter(sample, comment) ? comment : NULL;
}

static Status find_header(Run *run, const CsvOptions *options, const CsvSample *sample,
                          CsvLayout *layout) {
  const Shape *row = options->has_skip ? sample->rows : find_first_row(sample);
  const Shape *other = table_above(sample, row);
  if (other)
    return csv_fail(run, (CsvPlace){.file = options->name, .line = other->line},
                    "a table starts here, and another on line %zu; give `skip = %zu` for the "
                    "second, or `max_rows` for the first",
                    row->line, row->line - 1);
  if (options->header == CSV_ABSENT) {
    bool has_preamble = is_data(sample, row) && is_set_off(sample, row);
    if (has_preamble) layout->first_line = row->line;
    return STATUS_OK;
  }
  const Shape *comment = commented_names(sample, row);
  if (comment) {
    row = comment;
    layout->comment_splitter = comment_splitter(sample, comment);
  }
  CsvPresence header = options->header;
  if (header == CSV_DETECT) header = comment ? CSV_PRESENT : judge_header(sample, row);
  CsvPlace place = {.file = options->name, .line = row->line};
  if (header == CSV_ABSENT && !is_set_off(sample, row))
    return csv_fail(run, place,
                    "the row is wider than the lines above it, and is no header; if those are a "
                    "title, give `skip = %zu`",
                    row->line - 1);
  if (header == CSV_DETECT)
    return csv_fail(run, place,
                    "the first row holds numbers, so it could be the header or data; give "
                    "`header = true` or `header = false`");
  layout->first_line = row->line;
  layout->has_header = header == CSV_PRESENT;
  if (!layout->has_header) return STATUS_OK;
  layout->lacks_corner = !comment && lacks_corner(sample, row);
  return count_notes(run, options, sample, row, layout);
}

// Excel's first line "sep=;".
static char declared_separator(Text head) {
  size_t size = strlen("sep=");
  bool is_declared = head.size > size + 1 && strncasecmp(head.start, "sep=", size) == 0 &&
                     strchr(",;\t|", head.start[size]) && strchr("\r\n", head.start[size + 1]);
  return (char)(is_declared ? head.start[size] : 0);
}

static CsvLayout start_layout(CsvSample *sample, const CsvOptions *options, CsvHead head) {
  char separator = declared_separator(head.text);
  if (separator) head.text = text_after(head.text, strlen("sep=;"));
  if (options->separator) separator = options->separator;
  csv_sample_take(sample, options, separator, head);
  return (CsvLayout){
      .dialect = sample->dialect,
      .first_line = sample->count ? sample->rows[0].line : head.line,
      .has_header = options->header != CSV_ABSENT,
      .is_double_spaced = is_double_spaced(sample),
  };
}

Status csv_find_layout(Run *run, const CsvOptions *options, CsvHead head, CsvLayout *layout) {
  CsvSample sample;
  *layout = start_layout(&sample, options, head);
  Status status = sample.count ? find_header(run, options, &sample, layout) : STATUS_OK;
  layout->dialect.has_escapes |= layout->lacks_corner; // as write.table does by default
  return status;
}

CsvLayout csv_find_layout_to_transpose(const CsvOptions *options, CsvHead head) {
  CsvSample sample;
  CsvLayout layout = start_layout(&sample, options, head);
  if (!sample.count) return layout;
  const Shape *row = options->has_skip ? sample.rows : find_first_row(&sample);
  while (row > sample.rows && !follows_gap(&sample, row) && fits(&sample, row - 1) &&
         2 * row[-1].filled >= sample.typical.filled)
    row--;
  layout.first_line = row->line;
  layout.has_header = row->starts_empty || has_most_words(&sample, row) ||
                      judge_header(&sample, row) == CSV_PRESENT;
  layout.lacks_corner = layout.has_header && lacks_corner(&sample, row);
  return layout;
}
