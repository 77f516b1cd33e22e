// To a continuous model a row of great weight is many equal rows, and so a cluster of no variance.
#pragma once

#include "data/summary.h"

// Unless rounding explains them, scales such weights down to the rows' effective number, by
// `divisor`. The sample is then left no more weight than all the rows have. Costs one sum.
Status weighing_temper(Run *run, Arena *arena, DataSummary *summary, double *divisor);
