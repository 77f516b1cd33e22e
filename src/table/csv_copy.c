#include "table/csv_copy.h"

#include "table/csv_writer.h"

char csv_copy_separator(char own) {
  return (char)(own == ' ' ? '\t' : own);
}

static size_t end_of(const CsvCopy *copy, size_t rows) {
  return rows ? ((const size_t *)copy->ends.data)[rows - 1] : 0;
}

static size_t open_start(const CsvCopy *copy) {
  return end_of(copy, copy->ends.size / sizeof(size_t));
}

void csv_copy_add(CsvCopy *copy, Text bytes) {
  copy->is_out_of_memory |= !buffer_append(&copy->bytes, bytes.start, bytes.size);
}

void csv_copy_add_cell(CsvCopy *copy, Text cell, char separator) {
  copy->is_out_of_memory |= !csv_write_cell(&copy->bytes, cell, separator, cell_is_formula(cell));
}

void csv_copy_restart(CsvCopy *copy) {
  copy->bytes.size = open_start(copy);
}

void csv_copy_end_row(CsvCopy *copy) {
  copy->bytes.size -= copy->bytes.size > open_start(copy);
  copy->is_out_of_memory |= !buffer_append(&copy->ends, &copy->bytes.size, sizeof(size_t));
}

static bool may_stay(const CsvRows *rows, size_t count) {
  if (rows->dialect.separator == ' ' || rows->dialect.has_escapes) return false;
  for (size_t j = 0; j < count; j++)
    if (cell_is_formula(csv_rows_field(rows, j))) return false;
  return rows->field_count == count;
}

void csv_copy_end_parsed_row(CsvCopy *copy, const CsvRows *rows, size_t count, bool lacks_first) {
  if (!may_stay(rows, count)) {
    csv_copy_restart(copy);
    for (size_t j = 0; j < count; j++)
      csv_copy_add_cell(copy, j < lacks_first ? text_of("") : csv_rows_field(rows, j - lacks_first),
                        csv_copy_separator(rows->dialect.separator));
  }
  csv_copy_end_row(copy);
}

void csv_copy_drop_row(CsvCopy *copy) {
  if (copy->ends.size) copy->ends.size -= sizeof(size_t);
  csv_copy_restart(copy);
}

Text csv_copy_row(const CsvCopy *copy, size_t index) {
  size_t start = end_of(copy, index);
  return (Text){(const char *)copy->bytes.data + start, end_of(copy, index + 1) - start};
}

void csv_copy_release(CsvCopy *copy) {
  buffer_release(&copy->bytes);
  buffer_release(&copy->ends);
  *copy = (CsvCopy){0};
}
