#include "metrics/matching.h"

// A cell costs minus its count. Row r also has a spare column of its own, at table->columns + r,
// which costs nothing and stands for leaving the row unmatched.
typedef struct {
  int64_t price;
  int64_t cost;  // of the cell that is matched
  int32_t owner; // the matched row plus 1, or 0

  // The current search: how far the column is, and the cell that leads to it.
  int32_t reached_in, finished_in; // the row that the search is for, plus 1
  int32_t from_row;
  int64_t from_cost, distance;
} Column;

typedef struct {
  int64_t key;
  size_t column;
} KeyedColumn;

typedef struct {
  const CrossTable *table;
  Column *columns;
  size_t *column_of; // each row
  size_t *finished;
  KeyedColumn *heap;
  size_t heap_size;
  int32_t search;
} PathSearch;

static void heap_push(PathSearch *matcher, KeyedColumn candidate) {
  size_t i = matcher->heap_size++;
  for (; i > 0 && matcher->heap[(i - 1) / 2].key > candidate.key; i = (i - 1) / 2)
    matcher->heap[i] = matcher->heap[(i - 1) / 2];
  matcher->heap[i] = candidate;
}

static size_t heap_pop(PathSearch *matcher) {
  matcher->heap_size--;
  KeyedColumn *heap = matcher->heap, last = heap[matcher->heap_size];
  size_t nearest = heap[0].column, i = 0;
  for (size_t child = 1; child < matcher->heap_size; child = 2 * i + 1) {
    if (child + 1 < matcher->heap_size && heap[child + 1].key < heap[child].key) child++;
    if (heap[child].key >= last.key) break;
    heap[i] = heap[child];
    i = child;
  }
  heap[i] = last;
  return nearest;
}

static void reach(PathSearch *matcher, int32_t row, size_t index, int64_t cost, int64_t offset) {
  Column *column = &matcher->columns[index];
  int64_t distance = offset + cost - column->price;
  if (column->reached_in == matcher->search && column->distance <= distance) return;
  column->reached_in = matcher->search;
  column->distance = distance;
  column->from_row = row;
  column->from_cost = cost;
  // Of equally near columns a free one comes first, as it ends the search.
  heap_push(matcher, (KeyedColumn){.key = 2 * distance + (column->owner != 0), .column = index});
}

static void reach_from(PathSearch *matcher, int32_t row, int64_t offset) {
  const CrossTable *table = matcher->table;
  for (size_t k = table->row_starts[row]; k < table->row_starts[row + 1]; k++)
    reach(matcher, row, table->cell_columns[k], -(int64_t)table->cell_counts[k], offset);
  reach(matcher, row, (size_t)table->columns + row, 0, offset);
}

// Dijkstra's search for the nearest free column. New prices keep the next search's steps positive.
static size_t find_free_column(PathSearch *matcher, int32_t row) {
  matcher->search = row + 1;
  matcher->heap_size = 0;
  reach_from(matcher, row, 0);
  size_t finished = 0, index = heap_pop(matcher);
  for (; matcher->columns[index].owner; index = heap_pop(matcher)) {
    Column *column = &matcher->columns[index];
    if (column->finished_in == matcher->search) continue;
    column->finished_in = matcher->search;
    matcher->finished[finished++] = index;
    reach_from(matcher, column->owner - 1, column->distance - (column->cost - column->price));
  }
  for (size_t k = 0; k < finished; k++) {
    Column *column = &matcher->columns[matcher->finished[k]];
    column->price += column->distance - matcher->columns[index].distance;
  }
  return index;
}

static void add_row(PathSearch *matcher, int32_t row) {
  size_t index = find_free_column(matcher, row);
  for (int32_t moved = -1; moved != row;) {
    Column *column = &matcher->columns[index];
    moved = column->from_row;
    column->owner = moved + 1;
    column->cost = column->from_cost;
    size_t vacated = matcher->column_of[moved];
    matcher->column_of[moved] = index;
    index = vacated;
  }
}

// docs/methods.md: Agreement between partitions.
Status matching_largest_sum(Run *run, const CrossTable *table, size_t *sum) {
  SCOPED Arena arena = {0};
  size_t rows = table->rows, cells = table->row_starts[rows];
  PathSearch matcher = {
      .table = table,
      .columns = arena_alloc(&arena, table->columns + rows, sizeof(Column)),
      .column_of = arena_alloc(&arena, rows, sizeof(size_t)),
      .finished = arena_alloc(&arena, rows, sizeof(size_t)),
      .heap = arena_alloc(&arena, cells + rows, sizeof(KeyedColumn)),
  };
  if (arena.failed) return run_out_of_memory(run);
  for (int32_t row = 0; row < table->rows; row++) {
    add_row(&matcher, row);
    if (run_poll(run)) return STATUS_CANCELLED;
  }
  *sum = 0;
  for (size_t row = 0; row < rows; row++) *sum += -matcher.columns[matcher.column_of[row]].cost;
  return STATUS_OK;
}
