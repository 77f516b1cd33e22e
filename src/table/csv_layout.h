// Finds how a CSV file is laid out from its first rows.
#pragma once

#include "table/csv.h"

typedef struct {
  char separator;
  size_t first_line; // of the table, below any title
  bool has_header;   // the table's first row holds the names
  bool lacks_corner; // the header has no field above the row names, as R's write.table leaves it

} CsvLayout;

// `head` is the start of the file from `line` on, and all the rest of it if `is_whole`. What the
// options state is taken as given. Fails where the layout is in doubt, naming the option to give.
Status csv_find_layout(Run *run, const CsvOptions *options, Text head, size_t line, bool is_whole,
                       CsvLayout *layout);
