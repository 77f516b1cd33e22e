// Turns a table whose samples are its columns into one whose samples are its rows.
#pragma once

#include "table/csv_layout.h"

// Appends the table in `file` to `out` as standard CSV, with its rows as columns. Remarks below the
// table are left out, and so are a count of the rows before the wavelengths, and each
// spectrum's own copy of them. O(size of the file).
Status csv_transpose(Run *run, const char *name, CsvHead file, const CsvLayout *layout,
                     Buffer *out);
