// Carries a grid to many rows, where few of its models can win. Each climbs on a larger sample and
// is scored on all the rows, and only those that may be the best are finished there.
#pragma once

#include "data/summary.h"
#include "mixture/search/rounds.h"

// Whether there are enough rows and models to save time so.
bool forecast_pays(const Rounds *rounds, const DataSummary *summary);

// From the sample's optima. The models that it leaves are FIT_UNFINISHED, and have a headroom.
Status forecast_carry(Rounds *rounds, const DataSummary *summary, Stream stream);
