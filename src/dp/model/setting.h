// What both methods of a DP mixture start from: the data as it is modelled, and the prior.
#pragma once

#include "dp/model/prior.h"

typedef struct {
  const Dataset *data; // as given, with no missing cell
  Dataset jittered;    // as modelled: coarsely rounded columns are jittered over their steps
  double *widths;      // of those steps in standardized units, or 0
  Prior prior;
  // A column that others predict exactly, so that no scale can be learned; or -1.
  // A column so stretched by its farthest cell that rounding would swamp the others; or -1.
  int wild_column;
  double wild_value;
} Setting;

// Nothing can be fitted if it names a wild column. The setting lives in `arena`.
// O(rows x columns), and O(columns^2) for each row of a sample.
Status setting_new(Run *run, Arena *arena, const Dataset *data, const PriorChoice *choice,
                   Setting *setting);
