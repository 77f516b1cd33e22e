#include "table/csv_reader.h"

#include "table/csv_plain.h"
#include "table/csv_totals.h"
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

// Names

// A name that is taken gets a suffix: x, x_2, x_3.
static Status add_name(Run *run, Dictionary *names, Text name) {
  int32_t wanted = names->count, code = dictionary_add(names, name, 0);
  Buffer renamed = {0};
  for (int32_t first = code; code >= 0 && code != wanted;) {
    char suffix[32];
    snprintf(suffix, sizeof suffix, "_%zu", dictionary_entry(names, first)->uses);
    renamed.size = 0;
    bool has_memory = buffer_append(&renamed, name.start, name.size) &&
                      buffer_append(&renamed, suffix, strlen(suffix));
    code = has_memory ? dictionary_add(names, (Text){renamed.data, renamed.size}, 0) : -1;
    if (code >= 0 && code != wanted) dictionary_add(names, name, 0);
  }
  buffer_release(&renamed);
  return code < 0 ? run_out_of_memory(run) : STATUS_OK;
}

static Text header_field(const CsvReader *reader, size_t column) {
  if (!reader->layout.has_header || column < reader->layout.lacks_corner) return text_of("");
  return csv_rows_field(&reader->rows, column - reader->layout.lacks_corner);
}

static Status name_column(Run *run, CsvReader *reader, size_t j) {
  CsvColumn *column = &reader->columns[j];
  Text name = header_field(reader, j);
  CsvPlace place = at_row(reader);
  place.column = j + 1;
  if (csv_check_utf8(run, place, name)) return STATUS_INVALID;
  column->place = (CsvPlace){.file = place.file, .column = place.column};
  column->is_filled = name.size > 0;
  if (name.size) return add_name(run, &reader->names, cell_unguard(name));
  if (j == 0 && reader->layout.has_header) {
    reader->row_names = ROW_NAMES_KEPT;
    column->must_be_text = true;
    return add_name(run, &reader->names, text_of("row"));
  }
  char made_up[32];
  snprintf(made_up, sizeof made_up, "V%zu", j + 1);
  return add_name(run, &reader->names, text_of(made_up));
}

static Status mark_text_columns(Run *run, CsvReader *reader) {
  for (size_t k = 0; k < reader->options.text_column_count; k++) {
    Text name = reader->options.text_columns[k];
    int32_t j = dictionary_find(&reader->names, name);
    if (j < 0)
      return csv_fail(run, at_row(reader), "`text` names \"%s\", which is not a column",
                      csv_excerpt(name).text);
    reader->columns[j].must_be_text = true;
  }
  return STATUS_OK;
}

static Status make_columns(Run *run, CsvReader *reader) {
  const CsvRows *rows = &reader->rows;
  size_t count = rows->field_count + reader->layout.lacks_corner;
  reader->columns = calloc(count, sizeof *reader->columns);
  if (!reader->columns) return run_out_of_memory(run);
  reader->column_count = count;
  reader->fewest_fields = rows->width + reader->layout.lacks_corner;
  for (size_t j = 0; j < count; j++) {
    Status status = name_column(run, reader, j);
    if (status) return status;
  }
  for (size_t j = 0; j < count; j++)
    reader->columns[j].place.column_name = dictionary_text(&reader->names, (int32_t)j);
  return mark_text_columns(run, reader);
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

// A row outside the range to keep is overwritten by the next.
static Status count_row(Run *run, CsvReader *reader) {
  const CsvOptions *options = &reader->options;
  size_t row = reader->rows_read++;
  reader->row_count += !options->has_range || (row >= options->keep_from && row < options->keep_to);
  bool is_due =
      !reader->is_settled && (row >= SETTLING_ROWS || row * reader->column_count >= SETTLING_CELLS);
  Status status = is_due ? settle(run, reader, false) : STATUS_OK;
  return status ? status : make_room(run, reader);
}

static Status store_row(Run *run, CsvReader *reader, size_t line) {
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
  if (is_long)
    return csv_advise(run, "name every column, quote any cell that holds the separator, or check "
                           "`separator` and `skip`");
  return csv_advise(run, "complete it or, if the table ends above it, give `max_rows = %zu`",
                    reader->rows_read);
}

static void copy_names(CsvReader *reader) {
  CsvCopy row = reader->copy; // the first row of data, which is still open
  reader->copy = (CsvCopy){.heads = 1};
  for (size_t j = 0; j < reader->column_count; j++)
    csv_copy_add_cell(&reader->copy, reader->columns[j].place.column_name,
                      csv_copy_separator(reader->layout.separator));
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

static Status take_row(Run *run, CsvReader *reader) {
  const CsvRows *rows = &reader->rows;
  if (!rows->has_row || rows->is_blank || (rows->width == 0 && reader->column_count != 1))
    return STATUS_OK;
  Status status = STATUS_OK;
  if (!reader->columns) {
    status = make_columns(run, reader);
    if (!status) status = make_room(run, reader);
    reader->awaits_units = reader->layout.has_header && reader->options.has_units;
    if (!status && reader->layout.has_header) copy_row(reader, true);
    if (status || reader->layout.has_header || reader->options.stops_at_names) return status;
  }
  copy_row(reader, reader->awaits_units);
  if (reader->awaits_units) {
    reader->awaits_units = false;
    return STATUS_OK;
  }
  for (size_t j = 0; j < reader->column_count; j++)
    reader->columns[j].pending = csv_rows_field(rows, j);
  status = check_field_count(run, reader);
  return status ? status : store_row(run, reader, rows->row_line);
}

static Status parse_line(Run *run, CsvReader *reader, Text *input) {
  const char *start = input->start;
  if (!reader->rows.is_row_open) csv_copy_restart(&reader->copy);
  Status status = csv_rows_feed(run, &reader->rows, input);
  if (reader->options.keeps_copy) csv_copy_add(&reader->copy, (Text){start, input->start - start});
  return status ? status : take_row(run, reader);
}

static Status take_line(Run *run, CsvReader *reader, Text *input) {
  CsvRows *rows = &reader->rows;
  const char *end =
      reader->columns && !rows->is_row_open && !reader->awaits_units
          ? csv_scan_plain_line(reader->columns, reader->column_count, &reader->numbers,
                                reader->layout.separator, reader->row_count, *input)
          : NULL;
  if (!end || (reader->options.keeps_copy &&
               !copy_plain_line(reader, (Text){input->start, end + 1 - input->start})))
    return parse_line(run, reader, input);
  size_t line = rows->line;
  *input = (Text){end, input->size - (size_t)(end - input->start)};
  rows->after_return = false;
  csv_rows_skip(rows, input);
  if (rows->after_return && input->size && *input->start == '\n') csv_rows_skip(rows, input);
  return store_row(run, reader, line);
}

static Status parse(Run *run, CsvReader *reader, Text input) {
  while (input.size && reader->rows.line < reader->layout.first_line)
    csv_rows_skip(&reader->rows, &input);
  Status status = STATUS_OK;
  while (input.size && !status && !csv_reader_is_full(reader)) {
    status = take_line(run, reader, &input);
    if (!status) status = run_poll(run);
  }
  return status;
}

// The start of the file

static Status start_parsing(Run *run, CsvReader *reader, bool is_whole) {
  const CsvOptions *options = &reader->options;
  Text head = {reader->head.data ? reader->head.data : "", reader->head.size};
  while (head.size >= 3 && memcmp(head.start, "\ufeff", 3) == 0) {
    head = (Text){head.start + 3, head.size - 3};
    reader->has_byte_order_mark = true;
  }
  size_t line = options->skip + 1;
  Status status = csv_find_layout(run, options, head, line, is_whole, &reader->layout);
  if (status) return status;
  reader->has_layout = true;
  reader->numbers.options = options;
  csv_rows_start(&reader->rows, options->name, reader->layout.separator, line);
  status = parse(run, reader, head);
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
  return is_enough || reader->head.size > CSV_ROW_BYTES ? start_parsing(run, reader, false)
                                                        : STATUS_OK;
}

Status csv_reader_feed(Run *run, CsvReader *reader, Text bytes) {
  if (memchr(bytes.start, 0, bytes.size))
    return csv_fail(run, (CsvPlace){.file = reader->options.name},
                    "the file holds zero bytes, so it is not UTF-8 text; if it is a workbook or an "
                    "archive, save it as CSV; if it is Unicode text, give `encoding = \"UTF-16\"`");
  return reader->has_layout ? parse(run, reader, bytes) : add_to_head(run, reader, bytes);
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

Status csv_reader_finish(Run *run, CsvReader *reader) {
  Status status = reader->has_layout ? STATUS_OK : start_parsing(run, reader, true);
  if (!status && !csv_reader_is_full(reader)) {
    csv_copy_add(&reader->copy, text_of("\n")); // the last row may have no line end
    status = csv_rows_finish(run, &reader->rows);
    if (!status) status = take_row(run, reader);
  }
  if (status) return status;
  if (reader->copy.is_out_of_memory) return run_out_of_memory(run);
  if (!reader->columns)
    return csv_fail(run, (CsvPlace){.file = reader->options.name}, "the file is empty%s",
                    reader->options.skip ? " below the lines to skip" : "");
  if (!reader->options.stops_at_names) drop_idle_columns(reader);
  status = settle(run, reader, true);
  for (size_t j = 0; j < reader->column_count && !status; j++)
    if (!reader->columns[j].is_numbers)
      status =
          csv_column_end_text(run, &reader->columns[j], &reader->options.rules, reader->row_count);
  if (!status) status = csv_check_marks(run, &reader->numbers, reader->layout.separator);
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
