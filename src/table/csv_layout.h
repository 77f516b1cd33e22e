// Finds how a CSV file is laid out from its first rows. From the top, a file has a preamble
// (titles, prose, comments), the names, notes on the columns (units, questions, rules), and the
// data. Any but the last may be absent.
#pragma once

#include "table/csv_sample.h"

typedef struct {
  CsvDialect dialect;
  size_t first_line; // of the table, below the preamble
  bool has_header;   // the table's first row holds the names
  bool lacks_corner; // the header has no field above the row names, as R's write.table leaves it
  char comment_splitter; // if the header is a comment, as NumPy writes it: what separates its names
  size_t note_rows;      // between the names and the data
  bool is_double_spaced; // so that an empty line means nothing
} CsvLayout;

// What the options state is taken as given. Fails where the layout is in doubt, naming the option
// to give.
Status csv_find_layout(Run *run, const CsvOptions *options, CsvHead head, CsvLayout *layout);

// The same for a table that is to be transposed. All rows as wide as the table belong to it, and
// has_header says that the first names the samples, though it may hold numbers.
CsvLayout csv_find_layout_to_transpose(const CsvOptions *options, CsvHead head);
