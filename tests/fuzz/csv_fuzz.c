// Reads arbitrary bytes as CSV. Whatever is accepted must survive being written and read again.
// The first two bytes choose the options.
#include "base/arena.h"
#include "table/csv_reader.h"
#include "table/csv_writer.h"
#include <stdio.h>
#include <stdlib.h>

enum { REPEATS = 1100, LONGEST_REPEATED = 48 };

static void require(bool condition, const char *what, Text file) {
  if (condition) return;
  fprintf(stderr, "%s, for:\n%.*s\n", what, (int)file.size, file.start);
  abort();
}

static CsvOptions choose_options(unsigned first, unsigned second) {
  static const Text markers[] = {{"<*", 2}, {"a", 1}};
  static const double numbers[] = {-9};
  return (CsvOptions){
      .name = "fuzz",
      .separator = "\0\0\0\0,;\t "[first % 8],
      .rules = {"\0\0.,"[first / 8 % 4], markers, first / 32 % 2, numbers, first / 32 % 2,
                .reads_limits = second / 32 % 2, .below_limit = 0.5},
      .header = (CsvPresence)(first / 64 % 3),
      .units = second / 4 % 8 == 4 ? CSV_PRESENT : CSV_DETECT,
      .transposes = second / 4 % 8 == 3,
      .has_skip = second % 4 > 1,
      .skip = second % 4 == 3,
      .text_columns = markers + 1,
      .text_column_count = second / 4 % 8 == 7,
      .max_rows = second / 4 % 8 == 6 ? 2 : 0,
      .has_range = second / 4 % 8 == 5,
      .keep_from = 1,
      .keep_to = 3,
      .keeps_copy = second / 32 % 2 && second / 4 % 8 != 5,
      .needs_numbers = second / 32 == 2,
  };
}

// Repeating the second half takes a short input past the rows from which types are settled.
static Status read_input(Run *run, CsvReader *reader, Text input, bool repeats) {
  Text first = {input.start, input.size / 2};
  Text second = {input.start + first.size, input.size - first.size};
  int count = repeats && second.size <= LONGEST_REPEATED ? REPEATS : 1;
  Status status = csv_reader_feed(run, reader, first);
  for (int i = 0; i < count && !status; i++) status = csv_reader_feed(run, reader, second);
  return status ? status : csv_reader_finish(run, reader);
}

static CsvSource source_of(const CsvColumn *column, Arena *arena) {
  if (column->is_numbers) return (CsvSource){.numbers = column->values.data};
  Text *levels = arena_alloc(arena, column->texts.count, sizeof *levels);
  for (int32_t code = 0; code < column->texts.count; code++)
    levels[code] = dictionary_text(&column->texts, code);
  CsvSource source = {.codes = column->values.data, .levels = levels};
  source.guard_numbers = csv_must_guard_numbers(levels, column->texts.count);
  return source;
}

static void write_table(const CsvReader *table, Buffer *out) {
  SCOPED Arena arena = {0};
  CsvStyle style = {.separator = ',', .decimal = '.'};
  Text *names = arena_alloc(&arena, table->column_count, sizeof *names);
  CsvSource *sources = arena_alloc(&arena, table->column_count, sizeof *sources);
  for (size_t j = 0; j < table->column_count; j++) {
    names[j] = table->columns[j].place.column_name;
    sources[j] = source_of(&table->columns[j], &arena);
  }
  csv_write_header(out, style, names, table->column_count);
  for (size_t i = 0; i < table->row_count; i++)
    csv_write_row(out, style, sources, table->column_count, i);
}

static void check_round_trip(Run *run, const CsvReader *table) {
  Buffer written = {0}, rewritten = {0};
  write_table(table, &written);
  // With max_rows, a last row of totals is read like any other.
  CsvReader again = {.options = {.name = "written", .max_rows = table->row_count + 1}};
  Text text = {written.data, written.size};
  require(read_input(run, &again, text, false) == STATUS_OK, run->message, text);
  write_table(&again, &rewritten);
  require(text_equals(text, (Text){rewritten.data, rewritten.size}), "the table has changed", text);
  csv_reader_release(&again);
  buffer_release(&written);
  buffer_release(&rewritten);
}

// With one more cell, each copied row must parse as one row, as wide as the first.
static void check_copy(Run *run, const CsvReader *table, Text input) {
  size_t count = table->copy.ends.size / sizeof(size_t), width = 0;
  require(count == table->copy.heads + table->row_count, "the copy has lost a row", input);
  char separator = csv_copy_separator(table->layout.dialect.separator);
  for (size_t i = 0; i < count; i++) {
    CsvRows rows;
    csv_rows_start(&rows, "copy", (CsvDialect){.separator = separator}, 1);
    Text parts[] = {csv_copy_row(&table->copy, i), {(char[]){separator, 'x', '\n'}, 3}};
    for (Text *part = parts; part < parts + 2; part++)
      while (part->size)
        require(!rows.has_row && !csv_rows_feed(run, &rows, part), "a copied row is split", input);
    if (i == 0) width = rows.field_count;
    require(rows.has_row && rows.field_count == width, "a copied row has another width", input);
    for (size_t j = 0; j < width; j++)
      require(!cell_is_formula(csv_rows_field(&rows, j)), "a formula is copied", input);
    csv_rows_release(&rows);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) { // NOLINT: libFuzzer's name
  if (size < 2) return 0;
  Run run = {.threads = 1};
  CsvReader reader = {.options = choose_options(bytes[0], bytes[1])};
  Text input = {(const char *)bytes + 2, size - 2};
  Status status = read_input(&run, &reader, input, bytes[1] >= 248);
  if (!status && reader.options.keeps_copy) check_copy(&run, &reader, input);
  if (status)
    require(text_is_utf8(text_of(run.message)), "the message is not UTF-8", input);
  else if (reader.column_count && !reader.options.has_range) // it has levels that no row uses
    check_round_trip(&run, &reader);
  csv_reader_release(&reader);
  return 0;
}
