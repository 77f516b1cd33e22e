#include "table/csv_column.h"

#include "base/arena.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static CsvPlace at_line(const CsvColumn *column, size_t line) {
  CsvPlace place = column->place;
  place.line = line;
  return place;
}

Status csv_check_utf8(Run *run, CsvPlace place, Text text) {
  if (text_is_utf8(text)) return STATUS_OK;
  return csv_fail(
      run, place,
      "\"%s\" is not UTF-8; give the file's encoding, as in `encoding = \"windows-1252\"`",
      csv_excerpt(text).text);
}

static Status fail_not_number(Run *run, const CsvColumn *column, const CsvNumbers *numbers,
                              size_t line, Text text) {
  const CsvOptions *options = numbers->options;
  CsvPlace place = at_line(column, line);
  Excerpt cell = csv_excerpt(text);
  if (csv_check_utf8(run, place, text)) return STATUS_INVALID;
  CellRules any_mark = {.reads_limits = options->rules.reads_limits};
  if (cell_read(text, &any_mark).kind == CELL_NUMBER)
    return csv_fail(run, place, "\"%s\" is not a number with `decimal = \"%c\"`", cell.text,
                    options->rules.decimal);
  if (text_equals(text, place.column_name))
    return csv_fail(run, place, "the header is repeated here, among the numbers");
  csv_fail(run, place, "\"%s\" is not a number%s; ", cell.text,
           options->needs_numbers ? "" : ", as the column's other cells are");
  bool is_limit = cell_read(text, &(CellRules){.reads_limits = true}).kind == CELL_NUMBER;
  if (is_limit)
    csv_advise(run, "give `below_limit = 0.5` to read such cells as half their limit");
  else
    csv_advise(run, "correct it");
  csv_advise(run, ", or give `missing = \"%s\"` to read it as missing", cell.text);
  if (!options->needs_numbers)
    csv_advise(run, ", or `text = \"%s\"` if the column is no measurement",
               csv_excerpt(place.column_name).text);
  bool is_first = column->texts.count && dictionary_entry(&column->texts, 0)->line == line;
  if (*cell.text == '<' && !is_limit)
    csv_advise(run, "; `missing = \"<*\"` covers every cell that starts so");
  else if (is_first && !options->needs_numbers && cell_read(text, &any_mark).kind == CELL_WORD)
    csv_advise(run, "; if this line is the header, give `skip = %zu`", line - 1);
  return STATUS_INVALID;
}

static Status read_number(Run *run, CsvColumn *column, CsvNumbers *numbers, size_t line, Text text,
                          double *value) {
  Text number = column->is_percent ? cell_percentage(text) : text;
  Cell cell = cell_read(number.size ? number : text, &numbers->options->rules);
  *value = cell.value;
  if (cell.kind == CELL_NUMBER && !number.size)
    return csv_fail(run, at_line(column, line), "\"%s\" lacks the %% of the column's other cells",
                    csv_excerpt(text).text);
  if (cell.kind == CELL_MISSING || cell.kind == CELL_PLACEHOLDER) return STATUS_OK;
  if (cell.kind != CELL_NUMBER) return fail_not_number(run, column, numbers, line, text);
  column->is_whole &= cell.is_integer && csv_is_small(cell.value);
  if (!cell.mark) return STATUS_OK;
  MarkEvidence *evidence = cell.mark == '.' ? &numbers->point : &numbers->comma;
  if (!evidence->place.line || line < evidence->place.line) {
    evidence->place = at_line(column, line);
    evidence->cell = csv_excerpt(text);
  }
  evidence->is_certain |= !cell.is_doubtful;
  return STATUS_OK;
}

Status csv_column_store(Run *run, CsvColumn *column, CsvNumbers *numbers, size_t row, size_t line,
                        Text text) {
  double *value = (double *)column->values.data + row;
  column->is_filled |= text.size > 0;
  if (column->is_numbers) return read_number(run, column, numbers, line, text, value);
  *value = dictionary_add(&column->texts, text, line);
  return *value < 0 ? run_out_of_memory(run) : STATUS_OK;
}

typedef struct {
  size_t cells[CELL_KINDS];
  size_t identifiers, fractions, percentages;
} CellCounts;

static CellCounts count_cells(const Dictionary *texts, const CellRules *rules) {
  CellCounts counts = {0};
  CellRules any_mark = *rules;
  any_mark.decimal = 0;
  for (int32_t code = 0; code < texts->count; code++) {
    Cell cell = cell_read(dictionary_text(texts, code), &any_mark);
    counts.cells[cell.kind] += dictionary_entry(texts, code)->uses;
    if (cell.kind == CELL_NEAR_NUMBER && cell_percentage(dictionary_text(texts, code)).size)
      counts.percentages += dictionary_entry(texts, code)->uses;
    counts.identifiers += cell.is_identifier;
    if (cell.kind == CELL_NUMBER && !cell.is_integer)
      counts.fractions += dictionary_entry(texts, code)->uses;
  }
  return counts;
}

enum { WORDS_PER_FRACTION = 10 }; // so many still mark measurements, such as those below a limit

// Some numbers may stand among words, as sample codes do, but measurements hardly do.
static bool is_meant_as_numbers(const CellCounts *counts) {
  size_t numbers = counts->cells[CELL_NUMBER];
  size_t near = counts->cells[CELL_NEAR_NUMBER];
  size_t words = counts->cells[CELL_WORD];
  if (numbers == 0 && counts->percentages > words) return true;
  if (numbers == 0) return counts->cells[CELL_PLACEHOLDER] + near + words == 0;
  if (counts->identifiers && !counts->fractions) return false;
  return numbers + near >= words || WORDS_PER_FRACTION * counts->fractions >= words;
}

Status csv_column_settle(Run *run, CsvColumn *column, CsvNumbers *numbers, size_t rows,
                         bool at_end) {
  if (column->is_numbers || column->must_be_text) return STATUS_OK;
  Dictionary *texts = &column->texts;
  CellCounts counts = count_cells(texts, &numbers->options->rules);
  bool is_in_doubt = counts.cells[CELL_NUMBER] + counts.percentages == 0 || counts.cells[CELL_WORD];
  bool stays_text = !is_meant_as_numbers(&counts) || (is_in_doubt && !at_end);
  if (stays_text && !numbers->options->needs_numbers) return STATUS_OK;
  SCOPED Arena arena = {0};
  double *meanings = arena_doubles(&arena, texts->count);
  double *values = column->values.data;
  if (arena.failed) return run_out_of_memory(run);
  column->is_whole = true;
  column->is_percent = counts.percentages > counts.cells[CELL_NUMBER];
  for (int32_t code = 0; code < texts->count; code++) {
    Status status = read_number(run, column, numbers, dictionary_entry(texts, code)->line,
                                dictionary_text(texts, code), meanings + code);
    if (status) return status;
  }
  for (size_t i = 0; i < rows; i++) values[i] = meanings[(int32_t)values[i]];
  column->is_numbers = true;
  dictionary_release(texts);
  return STATUS_OK;
}

bool csv_column_counts_rows(const CsvColumn *column) {
  const Dictionary *texts = &column->texts;
  bool from_zero = texts->count && text_equals(dictionary_text(texts, 0), text_of("0"));
  for (int32_t code = 0; code < texts->count; code++) {
    Cell cell = cell_read(dictionary_text(texts, code), &(CellRules){0});
    if (cell.value != code + !from_zero || dictionary_entry(texts, code)->uses > 1) return false;
  }
  return true;
}

// Fills `levels`, and recode[c] with the code there of the column's text c. Two texts may be one
// level, as one may be guarded.
static Status find_levels(Run *run, CsvColumn *column, const CellRules *rules, Dictionary *levels,
                          int32_t *recode) {
  for (int32_t code = 0; code < column->texts.count; code++) {
    Text text = dictionary_text(&column->texts, code);
    size_t line = dictionary_entry(&column->texts, code)->line;
    recode[code] = -1;
    if (cell_is_missing_text(text, rules)) {
      if (!*column->marker.text) column->marker = csv_excerpt(text);
      continue;
    }
    if (csv_check_utf8(run, at_line(column, line), text)) return STATUS_INVALID;
    recode[code] = dictionary_add(levels, cell_unguard(text), line);
    if (recode[code] < 0) return run_out_of_memory(run);
  }
  return STATUS_OK;
}

Status csv_column_end_text(Run *run, CsvColumn *column, const CellRules *rules, size_t rows) {
  SCOPED Arena arena = {0};
  int32_t *recode = arena_alloc(&arena, column->texts.count, sizeof *recode);
  Buffer storage = {0};
  int32_t *codes = recode ? buffer_reserve(&storage, rows * sizeof *codes) : NULL;
  if (!codes) return run_out_of_memory(run);
  Dictionary levels = {0};
  Status status = find_levels(run, column, rules, &levels, recode);
  const double *values = column->values.data;
  for (size_t i = 0; i < rows; i++) codes[i] = recode[(int32_t)values[i]];
  csv_column_release(column);
  column->values = storage;
  column->texts = levels;
  return status;
}

Status csv_check_marks(Run *run, const CsvNumbers *numbers, char separator) {
  const MarkEvidence *point = &numbers->point;
  const MarkEvidence *comma = &numbers->comma;
  if (numbers->options->rules.decimal) return STATUS_OK;
  if (point->place.line && comma->place.line) {
    bool blames_comma = point->is_certain == comma->is_certain
                            ? comma->place.line >= point->place.line
                            : point->is_certain;
    const MarkEvidence *odd = blames_comma ? comma : point;
    const MarkEvidence *usual = blames_comma ? point : comma;
    return csv_fail(
        run, odd->place,
        "\"%s\" and \"%s\" on line %zu have different marks; give `decimal = \"%c\"` if "
        "\"%c\" sets off thousands, or else correct the cell",
        odd->cell.text, usual->cell.text, usual->place.line, blames_comma ? '.' : ',',
        blames_comma ? ',' : '.');
  }
  // Semicolons go with decimal commas, and other separators with points.
  const MarkEvidence *unusual = separator == ';' ? point : comma;
  if (!unusual->place.line || unusual->is_certain) return STATUS_OK;
  return csv_fail(
      run, unusual->place,
      "the mark in \"%s\" could set off decimals or thousands; give `decimal = \".\"` or "
      "`decimal = \",\"`",
      unusual->cell.text);
}

void csv_column_release(CsvColumn *column) {
  buffer_release(&column->values);
  dictionary_release(&column->texts);
}
