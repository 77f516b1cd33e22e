// A table's rows as its file spells them, so that they can be written again with further cells.
#pragma once

#include "table/csv_rows.h"

typedef struct {
  Buffer bytes, ends; // the rows, without line ends; and where each ends, as size_t
  size_t heads;       // how many of the first rows are no data: the names, and any notes
  bool is_out_of_memory;
} CsvCopy;

// The separator of a copy. A run of spaces cannot hold an empty cell, so it becomes a tab.
char csv_copy_separator(char own);

// Adds to the open row.
void csv_copy_add(CsvCopy *copy, Text bytes);
void csv_copy_add_cell(CsvCopy *copy, Text cell, char separator);

// Empties the open row.
void csv_copy_restart(CsvCopy *copy);

// Ends the open row, whose last byte is a line end or a separator, and is dropped.
void csv_copy_end_row(CsvCopy *copy);

// Ends the open row, which holds the bytes of the row that `rows` has just ended. They stay as they
// are unless they are no standard CSV, a spreadsheet would run a cell, or the row has other than
// `count` cells; with `lacks_first` the absent cell is the first.
void csv_copy_end_parsed_row(CsvCopy *copy, const CsvRows *rows, size_t count, bool lacks_first);

// Takes back the last row that was ended.
void csv_copy_drop_row(CsvCopy *copy);

Text csv_copy_row(const CsvCopy *copy, size_t index);

// Leaves the copy as {0}, which is how it starts.
void csv_copy_release(CsvCopy *copy);
