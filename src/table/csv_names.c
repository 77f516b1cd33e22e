#include "table/csv_names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A name that is taken gets a suffix: x, x_2, x_3.
static Status add_name(Run *run, Dictionary *names, Text name) {
  int32_t wanted = names->count;
  int32_t first = dictionary_add(names, name, 0);
  int32_t code = first;
  SCOPED_BUFFER Buffer renamed = {0};
  while (code >= 0 && code != wanted) {
    char suffix[32];
    snprintf(suffix, sizeof suffix, "_%zu", dictionary_entry(names, first)->uses);
    renamed.size = 0;
    bool has_memory = buffer_append(&renamed, name.start, name.size) &&
                      buffer_append(&renamed, suffix, strlen(suffix));
    code = has_memory ? dictionary_add(names, (Text){renamed.data, renamed.size}, 0) : -1;
    if (code >= 0 && code != wanted) dictionary_add(names, name, 0);
  }
  return code < 0 ? run_out_of_memory(run) : STATUS_OK;
}

static Text header_field(const CsvLayout *layout, const CsvRows *first, size_t column) {
  if (!layout->has_header || column < layout->lacks_corner) return text_of("");
  return csv_rows_field(first, column - layout->lacks_corner);
}

static Status name_column(Run *run, CsvReader *reader, const CsvRows *first, size_t j) {
  CsvColumn *column = &reader->columns[j];
  Text name = header_field(&reader->layout, first, j);
  CsvPlace place = {.file = reader->options.name, .line = first->row_line, .column = j + 1};
  if (csv_check_utf8(run, place, name)) return STATUS_INVALID;
  column->place = (CsvPlace){.file = place.file, .column = place.column};
  column->is_filled = name.size > 0;
  column->must_be_text = j == 0 && reader->has_sample_names;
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

static Status mark_text_columns(Run *run, CsvReader *reader, size_t line) {
  for (size_t k = 0; k < reader->options.text_column_count; k++) {
    Text name = reader->options.text_columns[k];
    int32_t j = dictionary_find(&reader->names, name);
    if (j < 0)
      return csv_fail(run, (CsvPlace){.file = reader->options.name, .line = line},
                      "`text` names \"%s\", which is not a column", csv_excerpt(name).text);
    reader->columns[j].must_be_text = true;
  }
  return STATUS_OK;
}

Status csv_make_columns(Run *run, CsvReader *reader, const CsvRows *first) {
  size_t count = first->field_count + reader->layout.lacks_corner;
  reader->columns = calloc(count, sizeof *reader->columns);
  if (!reader->columns) return run_out_of_memory(run);
  reader->column_count = count;
  reader->fewest_fields = first->width + reader->layout.lacks_corner;
  for (size_t j = 0; j < count; j++) {
    Status status = name_column(run, reader, first, j);
    if (status) return status;
  }
  for (size_t j = 0; j < count; j++)
    reader->columns[j].place.column_name = dictionary_text(&reader->names, (int32_t)j);
  return mark_text_columns(run, reader, first->row_line);
}
