// Makes and names the columns of a table that is being read.
#pragma once

#include "table/csv_reader.h"

// `first` has just ended the table's first row, which holds the names if the layout says so.
Status csv_make_columns(Run *run, CsvReader *reader, const CsvRows *first);
