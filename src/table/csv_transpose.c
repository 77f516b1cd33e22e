#include "table/csv_transpose.h"

#include "table/csv_copy.h"
#include "table/csv_writer.h"
#include <math.h>

enum { FEWEST_POINTS = 12 }; // fewer measurements may be evenly spaced by chance

typedef struct {
  Buffer bytes, ends; // the cells row by row, end to end; and where each ends, as size_t
  size_t rows, columns;
  size_t axis; // the column that gives the names
} Cells;

static Text cell_at(const Cells *cells, size_t row, size_t column) {
  const size_t *ends = cells->ends.data;
  size_t index = row * cells->columns + column;
  size_t start = index ? ends[index - 1] : 0;
  return (Text){(const char *)cells->bytes.data + start, ends[index] - start};
}

// `shift` empty cells come before the row's own.
static Status add_row(Run *run, Cells *cells, const CsvRows *rows, size_t shift) {
  for (size_t j = 0; j < cells->columns; j++) {
    Text text = j < shift ? text_of("") : csv_rows_field(rows, j - shift);
    if (!buffer_append(&cells->bytes, text.start, text.size) ||
        !buffer_append(&cells->ends, &cells->bytes.size, sizeof(size_t)))
      return run_out_of_memory(run);
  }
  cells->rows++;
  return run_poll(run);
}

static Status collect(Run *run, CsvRows *rows, Text text, const CsvLayout *layout, Cells *cells) {
  size_t fewest_fields = 0;
  while (text.size && rows->line < layout->first_line) csv_rows_skip_line(rows, &text);
  for (bool follows_gap = false; text.size;) {
    Status status = csv_rows_next(run, rows, &text);
    if (status) return status;
    bool is_skipped =
        !rows->has_row || rows->is_blank || csv_rows_is_remark(rows, fewest_fields, follows_gap);
    follows_gap = is_skipped && !layout->is_double_spaced;
    if (is_skipped) continue;
    size_t shift = !cells->rows && layout->lacks_corner;
    if (!cells->rows) {
      cells->columns = rows->field_count + shift;
      fewest_fields = rows->width + shift;
    } else if (rows->field_count < fewest_fields || rows->width > cells->columns) {
      return csv_fail(run, (CsvPlace){.file = rows->file, .line = rows->row_line},
                      "the row has %zu fields, but the table's first has %zu; correct it, or check "
                      "`separator` and `skip`",
                      rows->field_count, cells->columns);
    }
    status = add_row(run, cells, rows, shift);
    if (status) return status;
  }
  return STATUS_OK;
}

// The step between a column's numbers below the first row, if it is all but constant; or else NaN.
static double even_step(const Cells *cells, size_t column) {
  const CellRules rules = {0};
  double last = cell_read(cell_at(cells, 1, column), &rules).value;
  double step = cell_read(cell_at(cells, 2, column), &rules).value - last;
  for (size_t i = 2; i < cells->rows; i++) {
    double value = cell_read(cell_at(cells, i, column), &rules).value;
    if (!(fabs((value - last) / step - 1) < CSV_STEP_TOLERANCE)) return NAN;
    last = value;
  }
  return step;
}

// As where pandas or a spreadsheet has put a count of the rows before the wavelengths.
static bool starts_with_count(const Cells *cells) {
  if (cells->rows <= FEWEST_POINTS || cells->columns < 3) return false;
  double first = cell_read(cell_at(cells, 1, 0), &(CellRules){0}).value;
  return (first == 0 || first == 1) && even_step(cells, 0) == 1 && !isnan(even_step(cells, 1));
}

// The first row is not compared, as it may name the sample beside.
static bool repeats_axis(const Cells *cells, size_t column) {
  for (size_t i = 1; i < cells->rows; i++)
    if (!text_equals(cell_at(cells, i, column), cell_at(cells, i, cells->axis))) return false;
  return column > cells->axis && cells->rows > 2;
}

static Status write_column(Run *run, const Cells *cells, size_t column, char separator,
                           Buffer *out) {
  bool has_pairs = cells->columns > cells->axis + 2 && repeats_axis(cells, cells->axis + 2);
  for (size_t i = 0; i < cells->rows; i++) {
    Text text = cell_at(cells, i, column);
    if (i == 0 && !text.size && column > cells->axis && has_pairs)
      text = cell_at(cells, 0, column - 1);
    if (!csv_write_cell(out, text, separator, false)) return run_out_of_memory(run);
  }
  ((char *)out->data)[out->size - 1] = '\n';
  return run_poll(run);
}

Status csv_transpose(Run *run, const char *name, CsvHead file, const CsvLayout *layout,
                     Buffer *out) {
  Cells cells = {0};
  CsvRows rows;
  csv_rows_start(&rows, name, layout->dialect, file.line);
  Status status = collect(run, &rows, file.text, layout, &cells);
  char separator = csv_copy_separator(layout->dialect.separator);
  cells.axis = !status && starts_with_count(&cells);
  for (size_t j = cells.axis; j < cells.columns && !status; j++)
    if (!repeats_axis(&cells, j)) status = write_column(run, &cells, j, separator, out);
  csv_rows_release(&rows);
  buffer_release(&cells.bytes);
  buffer_release(&cells.ends);
  return status;
}
