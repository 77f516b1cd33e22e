// Turns a table whose samples are its columns into one whose samples are its rows.
#pragma once

#include "table/csv_layout.h"

// Appends the table in `file` to `out` as standard CSV, with its rows as columns. Remarks below the
// table are left out, and so are columns that repeat the first, as where each spectrum has its own
// copy of the wavelengths. O(size of the file).
Status csv_transpose(Run *run, const char *name, CsvHead file, const CsvLayout *layout,
                     Buffer *out);
