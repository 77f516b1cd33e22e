// The short cut for the bulk of a large file: lines that hold nothing for libcsv to decide.
#pragma once

#include "table/csv_column.h"

// Reads the line at the start of `input`, if it has a cell for each column and each is plain.
// Returns where its line end is, or else NULL. A cell that is a number beyond doubt is stored at
// `row`; any other is left as its column's `pending`, for csv_column_store.
const char *csv_scan_plain_line(CsvColumn *columns, size_t count, const CsvNumbers *numbers,
                                char separator, size_t row, Text input);
