// Columns that copy an earlier one, up to units and sign.
#pragma once

#include "data/dataset.h"

// A copy also lacks the same cells. `moments` are those of the raw columns, none of them constant.
// O(columns^2), and O(rows) for each copy.
Status copies_find(Run *run, const Dataset *data, const Moments *moments, bool *is_copy);
