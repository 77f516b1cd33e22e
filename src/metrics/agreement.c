#include "metrics/agreement.h"

#include <math.h>

// The labels of b, ordered by those of a: a counting sort.
static void order_by_row(Partition a, Partition b, const CrossTable *table, size_t *next,
                         int32_t *ordered) {
  for (int32_t r = 1; r < a.groups; r++) next[r] = next[r - 1] + table->row_sums[r - 1];
  for (size_t i = 0; i < a.rows; i++) ordered[next[a.labels[i]]++] = b.labels[i];
}

// `cell_of` holds, for each column, 1 plus the index of its latest cell.
static void count_cells(CrossTable *table, const int32_t *ordered, size_t *cell_of) {
  size_t cells = 0;
  for (int32_t r = 0; r < table->rows; r++) {
    for (const int32_t *end = ordered + table->row_sums[r]; ordered < end; ordered++) {
      if (cell_of[*ordered] <= table->row_starts[r]) {
        table->cell_columns[cells] = *ordered;
        cells++;
        cell_of[*ordered] = cells;
      }
      table->cell_counts[cell_of[*ordered] - 1]++;
    }
    table->row_starts[r + 1] = cells;
  }
}

Status cross_table_count(Run *run, Arena *arena, Partition a, Partition b, CrossTable *table) {
  *table = (CrossTable){
      .total = a.rows,
      .rows = a.groups,
      .columns = b.groups,
      .row_sums = arena_alloc(arena, a.groups, sizeof(size_t)),
      .column_sums = arena_alloc(arena, b.groups, sizeof(size_t)),
      .row_starts = arena_alloc(arena, (size_t)a.groups + 1, sizeof(size_t)),
      .cell_columns = arena_alloc(arena, a.rows, sizeof(int32_t)),
      .cell_counts = arena_alloc(arena, a.rows, sizeof(size_t)),
  };
  SCOPED Arena scratch = {0};
  size_t *next = arena_alloc(&scratch, a.groups, sizeof *next);
  size_t *cell_of = arena_alloc(&scratch, b.groups, sizeof *cell_of);
  int32_t *ordered = arena_alloc(&scratch, a.rows, sizeof *ordered);
  if (arena->failed || scratch.failed) return run_out_of_memory(run);
  for (size_t i = 0; i < a.rows; i++) {
    table->row_sums[a.labels[i]]++;
    table->column_sums[b.labels[i]]++;
  }
  order_by_row(a, b, table, next, ordered);
  count_cells(table, ordered, cell_of);
  return STATUS_OK;
}

// Products of pair counts outgrow 64 bits from 83,000 rows, and fit these up to 4 billion.
typedef __int128 Pairs;

static Pairs pairs_within(const size_t *counts, size_t count) {
  Pairs pairs = 0;
  for (size_t i = 0; i < count; i++) pairs += (Pairs)counts[i] * ((Pairs)counts[i] - 1);
  return pairs / 2;
}

static double entropy(const size_t *counts, size_t count, size_t total) {
  double sum = 0;
  for (size_t i = 0; i < count; i++)
    if (counts[i]) sum += (double)counts[i] * log((double)total / (double)counts[i]);
  return sum / (double)total;
}

// A sum of terms that are none of them negative, and all exactly 0 for identical partitions.
// docs/methods.md: Agreement between partitions.
static double variation_of_information(const CrossTable *table) {
  double sum = 0;
  for (int32_t r = 0; r < table->rows; r++)
    for (size_t k = table->row_starts[r]; k < table->row_starts[r + 1]; k++) {
      double count = (double)table->cell_counts[k];
      double margins =
          (double)table->row_sums[r] * (double)table->column_sums[table->cell_columns[k]];
      sum += count * log(margins / (count * count));
    }
  return sum / (double)table->total;
}

// docs/methods.md: Agreement between partitions.
Agreement agreement_of(const CrossTable *table) {
  Pairs all = pairs_within(&table->total, 1);
  Pairs in_a = pairs_within(table->row_sums, table->rows);
  Pairs in_b = pairs_within(table->column_sums, table->columns);
  Pairs in_both = pairs_within(table->cell_counts, table->row_starts[table->rows]);
  if (in_a == in_both && in_b == in_both)
    return (Agreement){.rand = 1, .adjusted_rand = 1, .normalized_mutual_information = 1};
  double variation = variation_of_information(table);
  double entropies = entropy(table->row_sums, table->rows, table->total) +
                     entropy(table->column_sums, table->columns, table->total);
  return (Agreement){
      .rand = (double)(all - in_a - in_b + 2 * in_both) / (double)all,
      .adjusted_rand = 2 * (double)(in_both * all - in_a * in_b) /
                       (double)(in_a * (all - in_b) + in_b * (all - in_a)),
      .normalized_mutual_information = fmax(0, 1 - variation / entropies),
      .variation_of_information = variation,
  };
}
