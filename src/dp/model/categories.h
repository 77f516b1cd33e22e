// A cluster's columns of categories, by the counts of their levels. All costs are O(levels).
#pragma once

#include "data/rows.h"
#include "dp/model/prior.h"

// A prior that expects each level as often as the rows have it. Test arena->failed afterwards.
CategoryPrior categories_prior(Arena *arena, const Rows *rows);

// Counts one row of `codes`, which has a list of cells for each column. A weight of -1 undoes that.
void categories_count(const CategoryPrior *prior, const double *const *codes, size_t row,
                      double weight, double *counts);

// The log chance of the counted cells, with the probabilities integrated out.
double categories_score(const CategoryPrior *prior, const double *counts);

// The log chance of a row's cells given the other counted ones.
double categories_predict(const CategoryPrior *prior, const double *const *codes, size_t row,
                          const double *counts, bool is_counted);

// Draws the probabilities, or without a stream takes their mean. Returns the log chance of the
// counted cells under them.
double categories_draw(const CategoryPrior *prior, const double *counts, Stream *stream,
                       double *probabilities);
