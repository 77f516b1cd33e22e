// Tells what a file is, if it is not text.
#pragma once

#include "table/csv.h"

// Fails if the bytes are binary or UTF-16. Only the file's start can show which. O(size).
Status csv_check_text(Run *run, const char *name, Text bytes, bool is_start);
