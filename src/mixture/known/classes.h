// All that Gaussian factor models need of rows whose classes are all known.
#pragma once

#include "data/summary.h"
#include "mixture/known/scatter.h"
#include "mixture/model/model.h"

typedef struct Classes {
  const Problem *problem;
  int count;
  const double *metrics[METRIC_COUNT]; // a variance for each column
  bool is_standardized;                // so that the two are one
  double *means;                       // one row for each class
  Scatter *own;                        // of each class
  // By the number of borrowers: the largest class together with those. The last is of all classes.
  Scatter *pooled;
} Classes;

// Whether a model, which has passed its check, can be fitted to the classes' scatters.
bool classes_suit(const DataSummary *summary, const Model *model);

// The simplest such model with the same fits: where all others borrow, all is shared.
Model classes_simplify(Model model);

// Two passes over the rows. The result refers to the summary.
Status classes_take(Run *run, Arena *arena, const DataSummary *summary, Classes *classes);

// That in which a model's first start is made: the one in which its noise may be a sphere.
Metric classes_metric(const Classes *classes, const Model *model);

// Makes the scatters and axes that a model needs, unless they are there. Models with the most
// factors should come first. Test arena->failed afterwards.
void classes_prepare(Arena *arena, Classes *classes, const Model *model, Stream stream);

// The covariances that a model tells apart. Writes which of them each class has and each one's
// scatter, and returns how many there are. The first is the largest class's.
int classes_group(const Classes *classes, const Model *model, int *groups, Scatter **scatters);
