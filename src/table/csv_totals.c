#include "table/csv_totals.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum {
  FOOT_ROWS = 6, // a sum, a mean, and a few rows of other statistics
  FEWEST_ROWS_ABOVE = 2,
};

static const double DISPLAY_TOLERANCE = 0.01; // a spreadsheet saves a mean as it shows it, rounded

static bool is_summary_label(Text text) {
  static const char *const labels[] = {"total", "totals",  "grand total", "sum",
                                       "mean",  "average", "avg"};
  text.size -= text.size && text.start[text.size - 1] == ':';
  for (size_t k = 0; k < sizeof labels / sizeof *labels; k++)
    if (text.size == strlen(labels[k]) && strncasecmp(text.start, labels[k], text.size) == 0)
      return true;
  return false;
}

static bool summarizes_above(const double *values, size_t row) {
  double sum = 0, count = 0;
  for (size_t i = 0; i < row; i++) {
    if (isnan(values[i])) continue;
    sum += values[i];
    count++;
  }
  double tolerance = DISPLAY_TOLERANCE * fabs(values[row]);
  return fabs(values[row] - sum) <= tolerance || fabs(values[row] - sum / count) <= tolerance;
}

static bool is_summary_row(const CsvColumn *columns, size_t count, size_t row) {
  size_t present = 0, matching = 0;
  for (const CsvColumn *column = columns; column < columns + count; column++) {
    if (!column->is_numbers || isnan(((const double *)column->values.data)[row])) continue;
    present++;
    matching += summarizes_above(column->values.data, row);
  }
  return 2 * matching > present;
}

Status csv_check_totals(Run *run, const CsvColumn *columns, size_t count, size_t rows) {
  const CsvColumn *labels = columns;
  while (labels < columns + count && labels->is_numbers) labels++;
  if (labels == columns + count) return STATUS_OK;
  const int32_t *codes = labels->values.data;
  size_t first = rows > FOOT_ROWS + FEWEST_ROWS_ABOVE ? rows - FOOT_ROWS : FEWEST_ROWS_ABOVE;
  for (size_t row = first; row < rows; row++) {
    if (codes[row] < 0) continue;
    Text label = dictionary_text(&labels->texts, codes[row]);
    if (!is_summary_label(label) || !is_summary_row(columns, count, row)) continue;
    CsvPlace place = labels->place;
    place.line = dictionary_entry(&labels->texts, codes[row])->line;
    return csv_fail(
        run, place,
        "the row \"%s\" sums up those above it; give `max_rows = %zu` to stop above it, "
        "or `max_rows = %zu` to read every row",
        csv_excerpt(label).text, row, rows);
  }
  return STATUS_OK;
}
