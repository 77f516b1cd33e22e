// What both methods of a DP mixture start from: the data as it is modelled, and the prior.
#pragma once

#include "data/rows.h"
#include "dp/model/prior.h"
#include "mixture/model/model.h"

typedef struct {
  const Dataset *data; // the plain numbers, as given
  Dataset jittered;    // as modelled: coarsely rounded columns are jittered over their steps
  double *widths;      // of those steps in standardized units, or 0
  Prior prior;
  // For the blocked sampler, which alone takes missing cells: all the columns, and the engine's
  // model of a cluster. Otherwise the rows are NULL.
  const Rows *rows;
  Model model;
  const double *weights; // or NULL: of those rows in the reported mixtures, but not in the chains
  // A column so stretched by its farthest cell that rounding would swamp the others; or -1.
  int wild_column;
  double wild_value;
} Setting;

// Nothing can be fitted if it names a wild column. The setting lives in `arena`.
// O(rows x columns), and O(columns^2) for each row of a sample.
Status setting_new(Run *run, Arena *arena, const Dataset *data, const PriorChoice *choice,
                   Setting *setting);

// Gives the setting to the blocked sampler. The rows' plain numbers are its data. Test
// arena->failed afterwards.
void setting_add_rows(Arena *arena, Setting *setting, const Rows *rows, Model model);

bool setting_is_jittered(const Setting *setting);

// Its rows with the jittered numbers. Test arena->failed afterwards.
Rows setting_jittered_rows(Arena *arena, const Setting *setting);
