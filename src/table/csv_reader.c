#include "table/csv_reader.h"

#include "table/csv_binary.h"
#include "table/csv_names.h"
#include "table/csv_plain.h"
#include "table/csv_totals.h"
#include "table/csv_transpose.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  HEAD_BYTES = 1 << 17, // the layout is sought once the head has these bytes and lines
  HEAD_LINES = 32,
  SETTLING_ROWS = 1000, // the types are settled after these rows or cells
  SETTLING_CELLS = 100000,
};

static CsvPlace at_row(const CsvReader *reader) {
  return (CsvPlace){.file = reader->options.name, .line = reader->rows.row_line};
}

bool csv_reader_is_full(const CsvReader *reader) {
  if (reader->options.stops_at_names) return reader->columns != NULL;
  return reader->options.max_rows && reader->rows_read >= reader->options.max_rows;
}

// Rows

static Status make_room(Run *run, CsvReader *reader) {
  if (reader->row_count < reader->capacity) return STATUS_OK;
  for (size_t j = 0; j < reader->column_count; j++) {
    Buffer *values = &reader->columns[j].values;
    values->size = reader->row_count * sizeof(double);
    if (!buffer_reserve(values, sizeof(double))) return run_out_of_memory(run);
    reader->capacity = values->capacity / sizeof(double);
  }
  return STATUS_OK;
}

static Status settle(Run *run, CsvReader *reader, bool at_end) {
  reader->is_settled = true;
  Status status = STATUS_OK;
  for (size_t j = 0; j < reader->column_count && !status; j++)
    status =
        csv_column_settle(run, &reader->columns[j], &reader->numbers, reader->row_count, at_end);
  return status;
}

static bool is_kept(const CsvOptions *options, size_t row) {
  return !options->has_range || (row >= options->keep_from && row < options->keep_to);
}

// A row outside the range to keep is overwritten by the next.
static Status count_row(Run *run, CsvReader *reader) {
  size_t row = reader->rows_read++;
  reader->row_count += is_kept(&reader->options, row);
  bool is_due =
      !reader->is_settled && (row >= SETTLING_ROWS || row * reader->column_count >= SETTLING_CELLS);
  Status status = is_due ? settle(run, reader, false) : STATUS_OK;
  return status ? status : make_room(run, reader);
}

static Status store_row(Run *run, CsvReader *reader, size_t line) {
  reader->follows_gap = false;
  reader->trailing_gaps = 0;
  for (CsvColumn *column = reader->columns; column < reader->columns + reader->column_count;
       column++) {
    if (!column->pending.start) continue;
    Status status =
        csv_column_store(run, column, &reader->numbers, reader->row_count, line, column->pending);
    if (status) return status;
  }
  return count_row(run, reader);
}

static Status check_field_count(Run *run, const CsvReader *reader) {
  const CsvRows *rows = &reader->rows;
  bool is_long = rows->width > reader->column_count;
  if (!is_long && rows->field_count >= reader->fewest_fields) return STATUS_OK;
  size_t found = is_long ? rows->width : rows->field_count;
  size_t wanted = is_long ? reader->column_count : reader->fewest_fields;
  CsvPlace place = at_row(reader);
  place.column = (is_long ? wanted : found) + 1;
  csv_fail(run, place, "the row has %zu field%s, but the table has %zu column%s; ", found,
           found == 1 ? "" : "s", wanted, wanted == 1 ? "" : "s");
  if (is_long || !reader->rows_read)
    return csv_advise(run, "name every column, quote any cell that holds the separator, or check "
                           "`separator` and `skip`");
  return csv_advise(run, "complete it or, if the table ends above it, give `max_rows = %zu`",
                    reader->rows_read);
}

static void copy_names(CsvReader *reader) {
  CsvCopy row = reader->copy; // any first row of data, which is still open
  reader->copy = (CsvCopy){.heads = 1};
  for (size_t j = 0; j < reader->column_count; j++)
    csv_copy_add_cell(&reader->copy, reader->columns[j].place.column_name,
                      csv_copy_separator(reader->layout.dialect.separator));
  csv_copy_end_row(&reader->copy);
  csv_copy_add(&reader->copy, (Text){row.bytes.data, row.bytes.size});
  reader->copy.is_out_of_memory |= row.is_out_of_memory;
  csv_copy_release(&row);
}

static void copy_row(CsvReader *reader, bool is_head) {
  if (!reader->options.keeps_copy) return;
  bool is_first = reader->copy.heads == 0;
  if (is_first && !is_head) copy_names(reader);
  csv_copy_end_parsed_row(&reader->copy, &reader->rows, reader->column_count,
                          is_first && reader->layout.lacks_corner);
  reader->copy.heads += is_head;
}

// False if the line is to be parsed in full.
static bool copy_plain_line(CsvReader *reader, Text line) {
  for (size_t j = 0; j < reader->column_count; j++)
    if (reader->columns[j].pending.start && cell_is_formula(reader->columns[j].pending))
      return false;
  csv_copy_restart(&reader->copy);
  csv_copy_add(&reader->copy, line);
  csv_copy_end_row(&reader->copy);
  return true;
}

// In a table of one column, an empty line is how a spreadsheet writes an empty cell.
static Status take_gap(Run *run, CsvReader *reader) {
  if (reader->layout.is_double_spaced) return STATUS_OK;
  reader->follows_gap = true;
  if (reader->fewest_fields != 1 || reader->notes_left) return STATUS_OK;
  if (reader->options.keeps_copy)
    csv_copy_end_parsed_row(&reader->copy, &reader->rows, reader->column_count, false);
  for (size_t j = 0; j < reader->column_count; j++) reader->columns[j].pending = text_of("");
  size_t gaps = reader->trailing_gaps + 1;
  Status status = store_row(run, reader, reader->rows.row_line);
  reader->trailing_gaps = gaps;
  return status;
}

static Status start_table(Run *run, CsvReader *reader, const CsvRows *first) {
  Status status = csv_make_columns(run, reader, first);
  reader->notes_left = reader->layout.note_rows;
  return status ? status : make_room(run, reader);
}

static void take_note(CsvReader *reader) {
  const CsvRows *rows = &reader->rows;
  if (!*reader->first_note.text)
    reader->first_note = csv_excerpt(csv_rows_field(rows, rows->width - 1));
  copy_row(reader, true);
  reader->notes_left--;
}

static Status take_data(Run *run, CsvReader *reader) {
  const CsvRows *rows = &reader->rows;
  if (csv_rows_is_remark(rows, reader->fewest_fields, reader->follows_gap)) return STATUS_OK;
  copy_row(reader, false);
  for (size_t j = 0; j < reader->column_count; j++)
    reader->columns[j].pending = csv_rows_field(rows, j);
  Status status = check_field_count(run, reader);
  return status ? status : store_row(run, reader, rows->row_line);
}

// Called when a line has ended outside quotes.
static Status take_row(Run *run, CsvReader *reader) {
  const CsvRows *rows = &reader->rows;
  if (!rows->has_row || rows->is_blank || (rows->width == 0 && reader->column_count != 1))
    return take_gap(run, reader);
  if (!reader->columns) {
    Status status = start_table(run, reader, rows);
    if (!status && reader->layout.has_header) copy_row(reader, true);
    if (status || reader->layout.has_header || reader->options.stops_at_names) return status;
  }
  if (!reader->notes_left) return take_data(run, reader);
  take_note(reader);
  return STATUS_OK;
}

static Status parse_line(Run *run, CsvReader *reader, Text *input) {
  const char *start = input->start;
  CsvRows *rows = &reader->rows;
  size_t line = rows->line;
  if (!rows->is_row_open) csv_copy_restart(&reader->copy);
  Status status = csv_rows_feed(run, rows, input);
  if (reader->options.keeps_copy) csv_copy_add(&reader->copy, (Text){start, input->start - start});
  return status || rows->is_row_open || rows->line == line ? status : take_row(run, reader);
}

// Where the line at the start of the input ends, if the short cut has read it.
static const char *scan_plain_line(CsvReader *reader, Text input) {
  if (!reader->columns || reader->rows.is_row_open || reader->notes_left || reader->follows_gap)
    return NULL;
  const char *end = csv_scan_plain_line(reader->columns, reader->column_count, &reader->numbers,
                                        reader->layout.dialect.separator, reader->row_count, input);
  if (!end || !reader->options.keeps_copy) return end;
  return copy_plain_line(reader, (Text){input.start, end + 1 - input.start}) ? end : NULL;
}

static Status take_line(Run *run, CsvReader *reader, Text *input) {
  const char *end = scan_plain_line(reader, *input);
  if (!end) return parse_line(run, reader, input);
  size_t line = reader->rows.line;
  *input = text_after(*input, (size_t)(end - input->start));
  reader->rows.after_return = false;
  csv_rows_skip_line(&reader->rows, input);
  return store_row(run, reader, line);
}

static Status parse(Run *run, CsvReader *reader, Text input) {
  Status status = STATUS_OK;
  while (input.size && !status && !csv_reader_is_full(reader)) {
    status = take_line(run, reader, &input);
    if (!status) status = run_poll(run);
  }
  return status;
}

// The start of the file

static Status take_commented_names(Run *run, CsvReader *reader, Text *input) {
  CsvRows names;
  CsvDialect dialect = {.separator = reader->layout.comment_splitter};
  csv_rows_start(&names, reader->options.name, dialect, reader->rows.line);
  *input = text_after(*input, strlen("#"));
  Status status = csv_rows_next(run, &names, input);
  if (!status) status = start_table(run, reader, &names);
  if (!status && reader->options.keeps_copy) copy_names(reader);
  reader->rows.line = names.line;
  csv_rows_release(&names);
  return status;
}

static Status parse_head(Run *run, CsvReader *reader, CsvHead head) {
  const CsvLayout *layout = &reader->layout;
  Status status = csv_find_layout(run, &reader->options, head, &reader->layout);
  if (status) return status;
  reader->has_layout = true;
  reader->numbers.options = &reader->options;
  csv_rows_start(&reader->rows, reader->options.name, layout->dialect, head.line);
  while (head.text.size && reader->rows.line < layout->first_line)
    csv_rows_skip_line(&reader->rows, &head.text);
  if (layout->comment_splitter) status = take_commented_names(run, reader, &head.text);
  return status ? status : parse(run, reader, head.text);
}

static Status parse_transposed(Run *run, CsvReader *reader, CsvHead file) {
  CsvOptions *options = &reader->options;
  CsvLayout layout = csv_find_layout_to_transpose(options, file);
  SCOPED_BUFFER Buffer table = {0};
  Status status = csv_transpose(run, options->name, file, &layout, &table);
  if (status) return status;
  buffer_release(&reader->head);
  snprintf(reader->transposed_name, sizeof reader->transposed_name, "%s after transposing",
           options->name);
  options->name = reader->transposed_name;
  options->separator = csv_copy_separator(layout.dialect.separator);
  options->has_skip = true;
  if (options->units == CSV_DETECT) options->units = CSV_ABSENT;
  reader->has_sample_names = layout.has_header;
  CsvHead head = {.text = {table.size ? table.data : "", table.size}, .line = 1, .is_whole = true};
  status = parse_head(run, reader, head);
  reader->layout.first_line = layout.first_line;
  return status;
}

static Status start_parsing(Run *run, CsvReader *reader, bool is_whole) {
  CsvHead head = {
      .text = {reader->head.data ? reader->head.data : "", reader->head.size},
      .line = reader->options.skip + 1,
      .is_whole = is_whole,
  };
  Status status = csv_check_text(run, reader->options.name, head.text, true);
  if (status) return status;
  while (text_starts_with(head.text, "\ufeff")) {
    head.text = text_after(head.text, strlen("\ufeff"));
    reader->has_byte_order_mark = true;
  }
  status = reader->options.transposes ? parse_transposed(run, reader, head)
                                      : parse_head(run, reader, head);
  buffer_release(&reader->head);
  return status;
}

static Status add_to_head(Run *run, CsvReader *reader, Text bytes) {
  CsvRows *rows = &reader->rows; // only counts the skipped lines, from 0
  while (bytes.size && rows->line < reader->options.skip) csv_rows_skip(rows, &bytes);
  if (bytes.size && rows->after_return && *bytes.start == '\n') csv_rows_skip(rows, &bytes);
  if (bytes.size) rows->after_return = false;
  if (!buffer_append(&reader->head, bytes.start, bytes.size)) return run_out_of_memory(run);
  const char *end = bytes.start + bytes.size;
  for (const char *next = bytes.start; reader->head_lines < HEAD_LINES && next < end;) {
    next = csv_line_end(next, end);
    reader->head_lines += next < end;
  }
  bool is_enough = reader->head.size >= HEAD_BYTES && reader->head_lines >= HEAD_LINES;
  if (reader->options.transposes || !(is_enough || reader->head.size > CSV_ROW_BYTES))
    return STATUS_OK;
  return start_parsing(run, reader, false);
}

Status csv_reader_feed(Run *run, CsvReader *reader, Text bytes) {
  if (!reader->has_layout) return add_to_head(run, reader, bytes);
  Status status = csv_check_text(run, reader->options.name, bytes, false);
  return status ? status : parse(run, reader, bytes);
}

// The end of the file

// Drops columns with neither a name nor a cell, and row names that only count the rows.
static void drop_idle_columns(CsvReader *reader) {
  if (reader->row_names && !reader->columns[0].is_filled) reader->row_names = ROW_NAMES_NONE;
  if (reader->row_names && csv_column_counts_rows(&reader->columns[0])) {
    reader->row_names = ROW_NAMES_DROPPED;
    reader->columns[0].is_filled = false;
  }
  size_t kept = 0;
  for (size_t j = 0; j < reader->column_count; j++) {
    if (reader->columns[j].is_filled)
      reader->columns[kept++] = reader->columns[j];
    else
      csv_column_release(&reader->columns[j]);
  }
  reader->column_count = kept;
}

// Editors leave empty lines at the end of a file.
static void drop_trailing_gaps(CsvReader *reader) {
  for (; reader->trailing_gaps; reader->trailing_gaps--) {
    reader->rows_read--;
    reader->row_count -= is_kept(&reader->options, reader->rows_read);
    csv_copy_drop_row(&reader->copy);
  }
}

static Status take_last_row(Run *run, CsvReader *reader) {
  if (reader->rows.is_row_open) {
    csv_copy_add(&reader->copy, text_of("\n"));
    Status status = csv_rows_finish(run, &reader->rows);
    if (!status) status = take_row(run, reader);
    if (status) return status;
  }
  drop_trailing_gaps(reader);
  return STATUS_OK;
}

static Status end_columns(Run *run, CsvReader *reader) {
  if (!reader->options.stops_at_names) drop_idle_columns(reader);
  Status status = settle(run, reader, true);
  for (size_t j = 0; j < reader->column_count && !status; j++)
    if (!reader->columns[j].is_numbers)
      status =
          csv_column_end_text(run, &reader->columns[j], &reader->options.rules, reader->row_count);
  return status ? status : csv_check_marks(run, &reader->numbers, reader->layout.dialect.separator);
}

Status csv_reader_finish(Run *run, CsvReader *reader) {
  Status status = reader->has_layout ? STATUS_OK : start_parsing(run, reader, true);
  if (!status && !csv_reader_is_full(reader)) status = take_last_row(run, reader);
  if (status) return status;
  if (reader->copy.is_out_of_memory) return run_out_of_memory(run);
  if (!reader->columns)
    return csv_fail(run, (CsvPlace){.file = reader->options.name}, "the file is empty%s",
                    reader->options.skip ? " below the lines to skip" : "");
  status = end_columns(run, reader);
  if (status || reader->options.max_rows || reader->options.has_range) return status;
  return csv_check_totals(run, reader->columns, reader->column_count, reader->row_count);
}

void csv_reader_release(CsvReader *reader) {
  for (size_t j = 0; j < reader->column_count; j++) csv_column_release(&reader->columns[j]);
  free(reader->columns);
  buffer_release(&reader->head);
  csv_rows_release(&reader->rows);
  csv_copy_release(&reader->copy);
  dictionary_release(&reader->names);
  *reader = (CsvReader){0};
}
