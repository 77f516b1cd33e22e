// Finds the row of totals or means that spreadsheets often have at their foot.
#pragma once

#include "table/csv_column.h"

// Fails if one of the last rows is labelled Total, Mean or the like, and holds the sums or the
// means of the rows above it. It would otherwise be clustered as a sample. O(cells) if there is
// such a label.
Status csv_check_totals(Run *run, const CsvColumn *columns, size_t count, size_t rows);
