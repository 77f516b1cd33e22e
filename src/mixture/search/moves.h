// Starts made from a fit: with one component more or fewer, or with other loadings.
#pragma once

#include "mixture/search/record.h"
#include "mixture/search/views.h"

// Writes the mixture without one component to `values`.
Mixture move_remove(const Mixture *from, int group, double *values);

// Writes the mixture with a second copy of one component, at the end, to `values`. Of that
// component's rows in `labels`, those on one side of a plane through their mean go to the copy. The
// plane is across a random row's direction, turned toward the longest axis by `turns` power steps.
// `work` holds three of the view's points.
Mixture move_split(const Mixture *from, int group, const View *view, int turns, Stream *stream,
                   int32_t *labels, double *values, double *work);

// Writes the mixture to `values`, with one set of random loadings for groups first .. end - 1.
Mixture move_reload(const Mixture *from, int first, int end, Stream *stream, double *values);
