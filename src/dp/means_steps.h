// The steps that DP-means and its search are made of.
#pragma once

#include "dp/means.h"

Status means_reserve(Run *run, Means *means, int count);

// Adds an empty cluster with its centre at a row.
Status means_open(Run *run, Means *means, size_t row);

// Makes `count` clusters from the labels alone.
Status means_rebuild(Run *run, Means *means, int count);

// Drops the empty clusters, and places the centres of those whose rows have changed. The rows of an
// empty cluster c go to heirs[c], if there are heirs; the others are their own heirs.
Status means_recenter(Run *run, Means *means, const int32_t *heirs);

// Measures `distances` and `cost` with the labels as they are.
Status means_measure(Run *run, Means *means);

// Move the centres of the clusters that have changed to their medians.
Status means_place_medians(Run *run, Means *means);
Status means_place_geometric_medians(Run *run, Means *means);
