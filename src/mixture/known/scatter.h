// The covariance of some rows about their classes' means, held as few rows.
#pragma once

#include "data/rows.h"
#include "numeric/stream.h"

// Principal axes, the longest first. Each is as long as the deviation along it.
typedef struct {
  int count;
  double *vectors, *variances;
} Axes;

// What the columns are measured against: their variances, or their own units.
typedef enum { METRIC_SCALED, METRIC_PLAIN, METRIC_COUNT } Metric;

typedef struct {
  double count;      // the weight of the rows that it stands for
  int rank, columns; // the rank is at most the number of those rows, and of the columns
  double *root;      // `rank` rows, with root' root the covariance
  double *transpose; // of the root
  double *variances;
  Axes axes[METRIC_COUNT]; // once they are found
} Scatter;

// Of one known class, whose mean it writes. If it has `few` rows, and this rank holds them all,
// they are the root; give 0 otherwise. O(rows x columns) then, or else O(rows x columns^2).
Status scatter_of_class(Run *run, Arena *arena, const Rows *rows, int class, int few, double *mean,
                        Scatter *scatter);

// The weighted mean of some scatters. Test arena->failed afterwards.
Scatter scatter_pool(Arena *arena, const Scatter *const *parts, int count);

// About the first `count` axes, with each column measured against its `variance`.
// O(rank x columns x count). Test arena->failed afterwards.
Axes scatter_find_axes(Arena *arena, const Scatter *scatter, const double *variance, int count,
                       Stream stream);
