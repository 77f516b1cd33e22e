// The relabelling under which two partitions agree most.
#pragma once

#include "metrics/agreement.h"

// The largest sum of cells of which no two share a row or a column. Shortest augmenting paths
// (Jonker and Volgenant 1987) over the cells that are not zero: O(cells) memory, and at worst
// O(rows x cells x log cells) time.
Status matching_largest_sum(Run *run, const CrossTable *table, size_t *sum);
