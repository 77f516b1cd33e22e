// The expected variation of information between an estimate and many partitions of the same rows.
//
// With f(m) = m log m, rows x the expected loss is a constant plus the sum of f over the estimate's
// sizes, less twice the mean over the draws of the sum of f over their cross-table with it.
#pragma once

#include "base/arena.h"
#include <stdint.h>

typedef struct {
  size_t rows, draws;
  size_t lines;               // of all the cross-tables: one for each cluster of each draw
  int32_t *row_lines;         // for each row, its line in each draw
  const double *line_weights; // that of each line's draw, or NULL if each has 1
  double total_weight;        // of the draws
  double *f;
  // The estimate. Copies of a loss share what is above.
  int groups; // the columns of a cross-table
  int32_t *cells, *sizes, *labels;
} Loss;

// Of draws that weigh alike. The caller fills `row_lines` and counts `lines`. Test arena->failed
// after each of these two.
Loss loss_new(Arena *arena, size_t rows, size_t draws);
void loss_allocate_estimate(Arena *arena, Loss *loss, int groups);

// Counts the cross-tables of loss->labels. O(rows x draws).
void loss_tabulate(Loss *loss);

// Rows x the expected loss, less a constant. O(lines x groups).
double loss_value(const Loss *loss);

// What joining two groups would add to that. O(lines).
double loss_merge_cost(const Loss *loss, int a, int b);

// O(draws), and O(lines + rows).
void loss_move_row(Loss *loss, size_t row, int to);
void loss_merge(Loss *loss, int from, int to);
