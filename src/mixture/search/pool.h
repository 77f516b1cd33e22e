// The partitions from which the cells of a search first start. All models share them.
#pragma once

#include "mixture/search/views.h"

typedef struct {
  int groups, count;
  int users;       // the cells that start from it
  int32_t *labels; // `count` different partitions of the sample, one after another
} Pool;

// Fills each pool, whose `groups` is set, from `starts` varied methods: k-means and Ward's
// agglomeration in each view, and random centres. Known rows keep their labels.
// For a background, isolated rows get the label after the groups'.
Status pools_fill(Run *run, Arena *arena, const Problem *sample, const View views[VIEW_COUNT],
                  bool has_background, int starts, const Stream *stream, Pool *pools, size_t count);

// The same for any two labellings of the same partition. `work` holds `groups` numbers.
uint64_t partition_hash(const int32_t *labels, size_t rows, int groups, int32_t *work);
