// dpwb.native.csv
#include "bindings/binding.h"
#include "bindings/column.h"
#include "bindings/modules.h"
#include "bindings/sequence.h"
#include "bindings/session.h"
#include "table/csv_reader.h"
#include "table/csv_writer.h"
#include <iconv.h>
#include <string.h>

enum { PIECE_BYTES = 1 << 18, UTF8_LONGEST = 4 };

static const char *field_string(lua_State *L, int index, const char *key) {
  lua_getfield(L, index, key);
  const char *string = luaL_optstring(L, -1, ""); // the table keeps it alive
  lua_pop(L, 1);
  return string;
}

static const Text *field_texts(lua_State *L, int index, const char *key, Arena *arena,
                               size_t *count) {
  const Text *texts = lua_getfield(L, index, key) ? texts_check(L, -1, arena, count) : NULL;
  lua_pop(L, 1);
  return texts;
}

static CsvPresence field_presence(lua_State *L, int index, const char *key) {
  bool is_given = lua_getfield(L, index, key) != LUA_TNIL;
  CsvPresence given = lua_toboolean(L, -1) ? CSV_PRESENT : CSV_ABSENT;
  lua_pop(L, 1);
  return is_given ? given : CSV_DETECT;
}

static CsvOptions check_options(lua_State *L, int index, Arena *arena) {
  CsvOptions options = {
      .name = field_string(L, index, "name"),
      .separator = *field_string(L, index, "separator"),
      .rules.decimal = *field_string(L, index, "decimal"),
      .rules.reads_limits = field_number(L, index, "below_limit", -1) >= 0,
      .rules.below_limit = field_number(L, index, "below_limit", 0),
      .header = field_presence(L, index, "header"),
      .units = field_presence(L, index, "units"),
      .transposes = field_boolean(L, index, "transpose"),
      .has_skip = field_integer(L, index, "skip", -1) >= 0,
      .skip = field_integer(L, index, "skip", 0),
      .max_rows = field_integer(L, index, "max_rows", 0),
      .needs_numbers = field_boolean(L, index, "needs_numbers"),
      .stops_at_names = field_boolean(L, index, "stops_at_names"),
      .keeps_copy = field_boolean(L, index, "keeps_copy"),
      .has_range = field_integer(L, index, "keep_first", 0) > 0,
      .keep_from = field_integer(L, index, "keep_first", 1) - 1,
      .keep_to = field_integer(L, index, "keep_last", LUA_MAXINTEGER),
  };
  options.rules.missing =
      field_texts(L, index, "missing_texts", arena, &options.rules.missing_count);
  options.rules.missing_numbers =
      field_numbers(L, index, "missing_numbers", &options.rules.missing_number_count);
  options.text_columns = field_texts(L, index, "text", arena, &options.text_column_count);
  options.rules.literal = field_texts(L, index, "literal", arena, &options.rules.literal_count);
  return options;
}

static void push_column(lua_State *L, CsvColumn *column, size_t rows) {
  SequenceKind kind = column->is_numbers ? SEQUENCE_NUMBERS : SEQUENCE_CODES;
  sequence_adopt(L, kind, rows, &column->values.data)->is_whole = column->is_whole;
  if (column->is_numbers) return;
  lua_createtable(L, column->texts.count, 0);
  for (int32_t code = 0; code < column->texts.count; code++) {
    Text level = dictionary_text(&column->texts, code);
    lua_pushlstring(L, level.start, level.size);
    lua_rawseti(L, -2, code + 1);
  }
  sequence_set_levels(L, -2);
}

static int close_copy(lua_State *L) {
  csv_copy_release(lua_touserdata(L, 1));
  return 0;
}

static void set_copy(lua_State *L, CsvReader *reader) {
  CsvCopy *copy = binding_push_owner(L, sizeof *copy, "dpwb.csv_copy", close_copy);
  *copy = reader->copy;
  reader->copy = (CsvCopy){0};
  lua_setfield(L, -2, "copy");
  set_string(L, "separator", (char[]){csv_copy_separator(reader->layout.dialect.separator), 0});
  set_boolean(L, "has_byte_order_mark", reader->has_byte_order_mark);
}

// Where no cell shows a mark, it is the one that goes with the separator.
static char decimal_mark(const CsvReader *reader) {
  if (reader->options.rules.decimal) return reader->options.rules.decimal;
  if (reader->numbers.point.place.line) return '.';
  return reader->numbers.comma.place.line || reader->layout.dialect.separator == ';' ? ',' : '.';
}

static void set_markers(lua_State *L, const CsvReader *reader) {
  lua_newtable(L);
  for (size_t j = 0; j < reader->column_count; j++) {
    if (!*reader->columns[j].marker.text) continue;
    lua_pushstring(L, reader->columns[j].marker.text);
    lua_rawseti(L, -2, (lua_Integer)j + 1);
  }
  lua_setfield(L, -2, "markers");
}

static int push_table(lua_State *L, CsvReader *reader) {
  static const char *const row_names[] = {NULL, "dropped", "kept"};
  lua_createtable(L, (int)reader->column_count, 0);
  lua_createtable(L, (int)reader->column_count, 0);
  for (size_t j = 0; j < reader->column_count; j++) {
    Text name = reader->columns[j].place.column_name;
    lua_pushlstring(L, name.start, name.size);
    lua_rawseti(L, -3, (lua_Integer)j + 1);
    push_column(L, &reader->columns[j], reader->row_count);
    lua_rawseti(L, -2, (lua_Integer)j + 1);
  }
  lua_newtable(L);
  set_string(L, "separator", (char[]){reader->layout.dialect.separator, 0});
  set_string(L, "decimal", (char[]){decimal_mark(reader), 0});
  set_string(L, "row_names", row_names[reader->row_names]);
  set_boolean(L, "header", reader->layout.has_header);
  set_integer(L, "skip", (lua_Integer)reader->layout.first_line - 1);
  set_integer(L, "rows", (lua_Integer)reader->rows_read);
  set_integer(L, "notes", (lua_Integer)reader->layout.note_rows);
  set_string(L, "first_note", reader->first_note.text);
  set_markers(L, reader);
  if (reader->options.keeps_copy) set_copy(L, reader);
  return 3;
}

static int close_reader(lua_State *L) {
  csv_reader_release(lua_touserdata(L, 1));
  return 0;
}

// A fault of the file is returned, for its options to be spelled.
static int push_outcome(lua_State *L, CsvReader *reader, Status status) {
  if (status == STATUS_INVALID) {
    lua_pushnil(L);
    lua_pushstring(L, session_run(L)->message);
    return 2;
  }
  binding_check(L, status);
  return push_table(L, reader);
}

static int read_table(lua_State *L) {
  Run *run = session_run(L);
  Arena *arena = binding_push_arena(L);
  CsvReader *reader = binding_push_owner(L, sizeof *reader, "dpwb.csv_reader", close_reader);
  lua_toclose(L, -1);
  reader->options = check_options(L, 2, arena);
  while (!csv_reader_is_full(reader)) {
    Text piece;
    lua_pushvalue(L, 1);
    lua_call(L, 0, 1);
    piece.start = lua_tolstring(L, -1, &piece.size);
    if (!piece.start) break;
    Status status = csv_reader_feed(run, reader, piece);
    if (status) return push_outcome(L, reader, status);
    lua_pop(L, 1);
  }
  return push_outcome(L, reader, csv_reader_finish(run, reader));
}

static int to_utf8(lua_State *L) {
  size_t size = 0;
  char *input = (char *)luaL_checklstring(L, 1, &size);
  const char *encoding = luaL_checkstring(L, 2);
  Arena *arena = binding_push_arena(L);
  size_t room = UTF8_LONGEST * (size + 1);
  char *output = arena_alloc(arena, room, 1);
  char *next = output;
  binding_check_arena(L, arena);
  iconv_t converter = iconv_open("UTF-8", encoding);
  if ((intptr_t)converter == -1) return 0;
  // Some decoders hold back a last letter until they are flushed.
  bool is_valid = iconv(converter, &input, &size, &next, &room) != (size_t)-1 &&
                  iconv(converter, NULL, NULL, &next, &room) != (size_t)-1;
  iconv_close(converter);
  lua_pushlstring(L, output, (size_t)(next - output));
  lua_pushboolean(L, is_valid);
  return 2;
}

typedef struct {
  Arena arena;
  Buffer out;
  CsvStyle style;
  const CsvCopy *copy; // if there is one, each row starts with the copy's
  CsvSource *columns;
  size_t column_count, rows, next_row;
} Writer;

static int close_writer(lua_State *L) {
  Writer *writer = lua_touserdata(L, 1);
  arena_release(&writer->arena);
  buffer_release(&writer->out);
  return 0;
}

static const Text *check_writable_texts(lua_State *L, int index, Arena *arena, size_t *count) {
  const Text *texts = texts_check(L, index, arena, count);
  for (const Text *text = texts; text < texts + *count; text++)
    if (!text_is_utf8(*text) || memchr(text->start, 0, text->size) || text->size >= CSV_FIELD_BYTES)
      binding_fail(
          L, "cannot write \"%s\": CSV holds UTF-8 text without zero bytes, under 1 MiB a cell",
          csv_excerpt(*text).text);
  return texts;
}

static CsvSource check_source(lua_State *L, Writer *writer) {
  CsvSource source = {0};
  if (sequence_get_levels(L, -1)) {
    size_t level_count = 0;
    source.levels = check_writable_texts(L, -1, &writer->arena, &level_count);
    source.codes = sequence_codes(L, -2, &writer->rows);
    source.guard_numbers =
        !writer->style.bare_numbers && csv_must_guard_numbers(source.levels, level_count);
  } else {
    source.numbers = sequence_numbers(L, -2, &writer->rows);
  }
  lua_pop(L, 2);
  return source;
}

static bool write_copied(Writer *writer, size_t row) {
  Text text = csv_copy_row(writer->copy, row);
  return buffer_append(&writer->out, text.start, text.size) &&
         buffer_append(&writer->out, &writer->style.separator, 1);
}

// A note on the file's columns says nothing of the new ones.
static bool write_note(Writer *writer, size_t row) {
  bool has_memory = write_copied(writer, row);
  for (size_t j = 1; j < writer->column_count; j++)
    has_memory &= buffer_append(&writer->out, &writer->style.separator, 1);
  return has_memory && buffer_append(&writer->out, "\n", 1);
}

static bool write_heads(Writer *writer, const Text *names) {
  bool has_memory = (!writer->copy || write_copied(writer, 0)) &&
                    csv_write_header(&writer->out, writer->style, names, writer->column_count);
  size_t heads = writer->copy ? writer->copy->heads : 0;
  for (size_t row = 1; row < heads; row++) has_memory &= write_note(writer, row);
  return has_memory;
}

static bool write_row(Writer *writer, size_t row) {
  return (!writer->copy || write_copied(writer, writer->copy->heads + row)) &&
         csv_write_row(&writer->out, writer->style, writer->columns, writer->column_count, row);
}

static int next_piece(lua_State *L) {
  Writer *writer = lua_touserdata(L, lua_upvalueindex(1));
  binding_check(L, run_poll(session_run(L)));
  while (writer->next_row < writer->rows && writer->out.size < PIECE_BYTES) {
    if (!write_row(writer, writer->next_row)) binding_check(L, run_out_of_memory(session_run(L)));
    writer->next_row++;
  }
  run_report(session_run(L), "writing",
             (double)(writer->next_row + 1) / (double)(writer->rows + 1));
  if (!writer->out.size) return 0;
  lua_pushlstring(L, writer->out.data, writer->out.size);
  writer->out.size = 0;
  return 1;
}

// pieces(names, columns, style, copy)
static int pieces(lua_State *L) {
  lua_settop(L, 4);
  Writer *writer = binding_push_owner(L, sizeof *writer, "dpwb.csv_writer", close_writer);
  writer->style = (CsvStyle){
      .separator = *field_string(L, 3, "separator"),
      .decimal = *field_string(L, 3, "decimal"),
      .rounding = field_number(L, 3, "rounding", 0),
      .bare_numbers = field_boolean(L, 3, "bare_numbers"),
  };
  writer->copy = lua_touserdata(L, 4);
  const Text *names = check_writable_texts(L, 1, &writer->arena, &writer->column_count);
  writer->columns = arena_alloc(&writer->arena, writer->column_count, sizeof *writer->columns);
  if (!field_boolean(L, 3, "without_header")) writer->arena.failed |= !write_heads(writer, names);
  binding_check_arena(L, &writer->arena);
  for (size_t j = 0; j < writer->column_count; j++) {
    lua_geti(L, 2, (lua_Integer)j + 1);
    writer->columns[j] = check_source(L, writer);
  }
  lua_pushvalue(L, 2); // keeps the columns and the copy alive
  lua_pushvalue(L, 4);
  lua_pushcclosure(L, next_piece, 3);
  return 1;
}

int open_csv(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"read", read_table}, {"to_utf8", to_utf8}, {"pieces", pieces}, {NULL, NULL}};
  luaL_newlib(L, functions);
  set_string(L, "option_mark", (char[]){CSV_OPTION_MARK, 0});
  return 1;
}
