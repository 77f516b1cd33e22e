// Starts made from a fit, with one component more or fewer.
#pragma once

#include "mixture/model/mixture.h"
#include "mixture/search/views.h"

// Each of these two writes its mixture to `values`. `picks` has room for a number for each group.

Mixture move_remove(const Mixture *from, int group, int *picks, double *values);

// The second copy of the group comes last, and the two halve its weight.
Mixture move_double(const Mixture *from, int group, int *picks, double *values);

// Of a group's rows in `labels`, gives those on one side of a plane through their mean to `other`.
// The plane is across a random row's direction, turned toward the longest axis by `turns` power
// steps. `work` holds three of the view's points.
void move_split_labels(const View *view, int group, int other, int turns, Stream *stream,
                       int32_t *labels, double *work);
