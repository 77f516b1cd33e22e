// Starts made from a fit, with one component more or fewer, or with new loadings.
#pragma once

#include "mixture/model/mixture.h"
#include "mixture/search/views.h"

// Each of these two writes its mixture to `values`. `picks` has room for a number for each group.

Mixture move_remove(const Mixture *from, int group, int *picks, double *values);

// The second copy of the group comes last, and the two halve its weight.
Mixture move_double(const Mixture *from, int group, int *picks, double *values);

// With fewer factors than the data has, each choice among them is an optimum of the same partition.
// This draws anew the loadings that the groups share, or else those of the group whose turn it is.
Mixture move_redraw(const Mixture *from, const Model *model, int turn, Stream *stream,
                    double *values);

// Of a group's rows in `labels`, gives those on one side of a plane through their mean to `other`.
// The plane is across a random row's direction, turned toward the longest axis by `turns` power
// steps. `work` holds three of the view's points.
void move_split_labels(const View *view, int group, int other, int turns, Stream *stream,
                       int32_t *labels, double *work);
