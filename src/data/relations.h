// Linear relations among a sample's columns, which leave a full covariance little or no room.
#pragma once

#include "data/sample.h"

// Sets `dependent` to the first column, in the data's own order, that follows exactly from those
// before it, or to -1. It is -1 too if the complete rows are too few to tell. O(rows x columns^2).
Status relations_find(Run *run, const Sample *sample, int *dependent);
