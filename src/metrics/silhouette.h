// Silhouette widths (Rousseeuw 1987).
#pragma once

#include "data/dataset.h"
#include "metrics/agreement.h"

// Sets each row's width from Euclidean distances; a row that is alone in its group has 0. The data
// is complete, and there are two or more groups, none empty. O(rows^2 x columns) time, and memory
// for one copy of the data.
Status silhouette_widths(Run *run, const Dataset *data, Partition partition, double *widths);
