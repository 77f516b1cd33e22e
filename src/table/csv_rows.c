#include "table/csv_rows.h"

#include <string.h>

enum { OPTIONS = CSV_STRICT_FINI | CSV_EMPTY_IS_NULL, PARSER_BLOCK = 1 << 16 };

void csv_rows_start(CsvRows *rows, const char *file, CsvDialect dialect, size_t line) {
  *rows = (CsvRows){.dialect = dialect, .file = file, .line = line};
  csv_init(&rows->parser, OPTIONS);
  csv_set_delim(&rows->parser, dialect.separator);
  csv_set_blk_size(&rows->parser, PARSER_BLOCK);
}

static void add_field(void *text, size_t size, void *context) {
  CsvRows *rows = context;
  if (!text && rows->dialect.separator == ' ') return; // a run of spaces is one separator
  if (rows->field_count > CSV_COLUMNS) return;
  if (!buffer_append(&rows->bytes, text, size) ||
      !buffer_append(&rows->ends, &rows->bytes.size, sizeof(size_t))) {
    rows->is_out_of_memory = true;
    return;
  }
  rows->field_count++;
  if (size) rows->width = rows->field_count;
  // A lone "" is how a missing cell is written in a file of one column.
  rows->is_blank = rows->width == 0 && !(text && rows->field_count == 1);
}

static void end_row(int terminator, void *context) {
  (void)terminator;
  ((CsvRows *)context)->has_row = true;
}

Text csv_rows_field(const CsvRows *rows, size_t index) {
  if (index >= rows->field_count) return (Text){"", 0};
  const size_t *ends = rows->ends.data;
  size_t start = index ? ends[index - 1] : 0;
  return (Text){(const char *)rows->bytes.data + start, ends[index] - start};
}

static void open_row(CsvRows *rows) {
  rows->bytes.size = 0;
  rows->ends.size = 0;
  rows->field_count = 0;
  rows->width = 0;
  rows->row_bytes = 0;
  rows->row_line = rows->line;
  rows->has_row = false;
  rows->is_blank = true;
  rows->is_row_open = true;
}

static Status fail_in_field(Run *run, const CsvRows *rows, size_t index, const char *message) {
  CsvPlace place = {.file = rows->file, .line = rows->row_line, .column = index + 1};
  return csv_fail(run, place, "%s", message);
}

static Status check_row(Run *run, const CsvRows *rows) {
  static const char too_long[] = "the field is over the limit of 1 MiB; is a quote left open?";
  int error = rows->parser.status;
  if (rows->is_out_of_memory || error == CSV_ENOMEM) return run_out_of_memory(run);
  if (error)
    return fail_in_field(run, rows, rows->field_count,
                         "a quote is not closed; inside quotes, write \" as \"\"");
  if (rows->parser.entry_pos > CSV_FIELD_BYTES + 1) // it may hold the closing quote
    return fail_in_field(run, rows, rows->field_count, too_long);
  if (rows->has_row && rows->bytes.size > CSV_FIELD_BYTES)
    for (size_t j = 0; j < rows->field_count; j++)
      if (csv_rows_field(rows, j).size > CSV_FIELD_BYTES)
        return fail_in_field(run, rows, j, too_long);
  CsvPlace place = {.file = rows->file, .line = rows->row_line};
  if (rows->field_count > CSV_COLUMNS)
    return csv_fail(run, place, "the row is over the limit of %d columns", CSV_COLUMNS);
  if (rows->row_bytes > CSV_ROW_BYTES)
    return csv_fail(run, place, "the row is over the limit of 64 MiB");
  return STATUS_OK;
}

void csv_rows_skip(CsvRows *rows, Text *input) {
  size_t most = input->size < PARSER_BLOCK ? input->size : PARSER_BLOCK;
  const char *end = csv_line_end(input->start, input->start + most);
  size_t size = (size_t)(end - input->start);
  rows->line += end[-1] == '\r' || (end[-1] == '\n' && !(size == 1 && rows->after_return));
  rows->after_return = end[-1] == '\r';
  *input = (Text){end, input->size - size};
}

void csv_rows_skip_line(CsvRows *rows, Text *input) {
  size_t line = rows->line;
  while (input->size && rows->line == line) csv_rows_skip(rows, input);
  if (rows->after_return && text_starts_with(*input, "\n")) csv_rows_skip(rows, input);
}

static char *respell_quoted(Respelling *state, bool has_escapes, char c, char *out) {
  if (state->holds_backslash) *out++ = c == '"' ? '"' : '\\';
  bool is_escaped = state->holds_backslash && c == '"';
  state->holds_backslash = has_escapes && c == '\\';
  state->follows_quote = c == '"' && !is_escaped;
  state->is_in_quotes = !state->follows_quote;
  if (!state->holds_backslash) *out++ = c;
  return out;
}

static char *respell_unquoted(Respelling *state, char separator, char c, char *out) {
  if (c == '\t' && separator == ' ') c = ' ';
  state->is_in_quotes = c == '"' && (!state->is_in_field || state->follows_quote);
  state->follows_quote = false;
  if (c == separator || c == '\n' || c == '\r')
    state->is_in_field = false;
  else if (c != ' ' && c != '\t')
    state->is_in_field = true;
  *out++ = c;
  return out;
}

// libcsv knows one separator, and no escape but a doubled quote.
static Text respell(CsvRows *rows, Text text) {
  if (rows->dialect.separator != ' ' && !rows->dialect.has_escapes) return text;
  Respelling *state = &rows->respelling;
  bool is_plain_line = !state->is_in_quotes && text.start[text.size - 1] == '\n' &&
                       !memchr(text.start, '"', text.size) && !memchr(text.start, '\t', text.size);
  if (is_plain_line) {
    *state = (Respelling){.bytes = state->bytes};
    return text;
  }
  char *start = buffer_reserve(&state->bytes, text.size + 1);
  rows->is_out_of_memory |= !start;
  if (!start) return text;
  char *out = start;
  for (const char *next = text.start; next < text.start + text.size; next++)
    out = state->is_in_quotes ? respell_quoted(state, rows->dialect.has_escapes, *next, out)
                              : respell_unquoted(state, rows->dialect.separator, *next, out);
  return (Text){start, out - start};
}

Status csv_rows_feed(Run *run, CsvRows *rows, Text *input) {
  if (!rows->is_row_open) open_row(rows);
  // A stray quote, as in 5" pipe, is harmless within a line. In a row that runs over several lines
  // it shows that an open quote has swallowed rows.
  csv_set_opts(&rows->parser, rows->line > rows->row_line ? OPTIONS | CSV_STRICT : OPTIONS);
  const char *start = input->start;
  csv_rows_skip(rows, input);
  size_t size = (size_t)(input->start - start);
  Text standard = respell(rows, (Text){start, size});
  csv_parse(&rows->parser, standard.start, standard.size, add_field, end_row, rows);
  rows->row_bytes += size;
  bool has_line_ended = start[size - 1] == '\n' || start[size - 1] == '\r';
  if (has_line_ended && !rows->parser.quoted) rows->is_row_open = false;
  return check_row(run, rows);
}

Status csv_rows_finish(Run *run, CsvRows *rows) {
  if (!rows->is_row_open) open_row(rows);
  csv_set_opts(&rows->parser, OPTIONS | CSV_STRICT); // CSV_STRICT_FINI needs it
  csv_fini(&rows->parser, add_field, end_row, rows);
  rows->is_row_open = false;
  return check_row(run, rows);
}

Status csv_rows_next(Run *run, CsvRows *rows, Text *input) {
  Status status = csv_rows_feed(run, rows, input);
  while (!status && rows->is_row_open)
    status = input->size ? csv_rows_feed(run, rows, input) : csv_rows_finish(run, rows);
  if (rows->after_return && text_starts_with(*input, "\n")) csv_rows_skip(rows, input);
  return status;
}

// A spreadsheet pads a footnote with separators. A sample's name is seldom a sentence.
static bool is_sentence(Text text) {
  if (!text.size || !memchr(text.start, ' ', text.size)) return false;
  return memchr(text.start, ':', text.size) || text.start[text.size - 1] == '.';
}

static bool has_number(const CsvRows *rows) {
  for (size_t j = 0; j < rows->width; j++)
    if (cell_read(csv_rows_field(rows, j), &(CellRules){0}).kind == CELL_NUMBER) return true;
  return false;
}

bool csv_rows_is_remark(const CsvRows *rows, size_t fewest_fields, bool follows_gap) {
  if (!fewest_fields) return false;
  Text first = csv_rows_field(rows, 0);
  bool is_short = rows->field_count < fewest_fields;
  bool is_alone = rows->width == 1 && fewest_fields > 1;
  if (rows->dialect.separator == ' ' && text_equals(first, text_of("#"))) return true;
  if (is_short && (text_starts_with(first, "# ") || (is_alone && text_is_rule(first)))) return true;
  return follows_gap && (is_short || (is_alone && is_sentence(first))) && !has_number(rows);
}

void csv_rows_release(CsvRows *rows) {
  if (rows->parser.free_func) csv_free(&rows->parser);
  buffer_release(&rows->bytes);
  buffer_release(&rows->ends);
  buffer_release(&rows->respelling.bytes);
}
