#include "dp/variational/modal/scout.h"

#include "data/sample.h"
#include "mixture/predict/assign.h"
#include <math.h>
#include <string.h>

enum { SCOUT_ROWS = 12000 }; // and up to a quarter more that are remote

static double *drawn_row(const Drawn *drawn, size_t row) {
  return drawn->values + row * drawn->width;
}

static double total_weight(const Drawn *drawn) {
  double total = 0;
  for (size_t i = 0; i < drawn->count; i++) total += drawn_row(drawn, i)[DRAWN_WEIGHT];
  return total;
}

// Replaces the scope's rows.
static Status store(Run *run, Arena *arena, const Drawn *drawn, Scope *scope) {
  Problem *problem = &scope->problem;
  problem->count = total_weight(drawn);
  problem->distinct = (double)drawn->count;
  problem->rows =
      (Rows){.other_columns = problem->rows.other_columns, .levels = problem->rows.levels};
  return drawn->count ? sample_store(run, arena, drawn, &problem->rows) : STATUS_OK;
}

Status scout_draw(Run *run, Arena *arena, const Scope *whole, Stream stream, Scout *scout) {
  const Rows *rows = &whole->problem.rows;
  *scout = (Scout){.scope = *whole};
  Status status = coreset_draw(run, arena, rows, SCOUT_ROWS, stream, &scout->drawn);
  if (status) return status;
  double growth = whole->problem.count / total_weight(&scout->drawn);
  for (size_t i = 0; i < scout->drawn.count; i++)
    drawn_row(&scout->drawn, i)[DRAWN_WEIGHT] *= growth;
  if (dataset_total_rows(&rows->data) > SCOUT_ROWS) scout->scope.stand_in = fmax(growth, 1);
  return store(run, arena, &scout->drawn, &scout->scope);
}

Status scout_label(Run *run, Arena *arena, const Mixture *mixture, Stream *stream, Scout *scout) {
  size_t rows = scout->drawn.count, clusters = mixture->form.groups;
  Assignment wanted = {.posterior = arena_doubles(arena, rows * clusters)};
  scout->labels = arena_alloc(arena, rows, sizeof *scout->labels);
  if (arena->failed) return run_out_of_memory(run);
  Status status = mixture_assign(run, &scout->scope.problem.rows, mixture, &wanted);
  if (status) return status;
  for (size_t i = 0; i < rows; i++)
    scout->labels[i] = (int32_t)stream_choose(stream, wanted.posterior + i * clusters, clusters, 1);
  return STATUS_OK;
}

static bool is_among(int label, const int *clusters, int count) {
  for (int k = 0; k < count; k++)
    if (clusters[k] == label) return true;
  return false;
}

Status scout_members(Run *run, Arena *arena, const Scout *scout, const int *clusters, int count,
                     Scope *members) {
  SCOPED Arena scratch = {0};
  const Drawn *all = &scout->drawn;
  size_t found = 0;
  for (size_t i = 0; i < all->count; i++) found += is_among(scout->labels[i], clusters, count);
  Drawn own = {.values = arena_doubles(&scratch, found * all->width), .width = all->width};
  if (scratch.failed) return run_out_of_memory(run);
  for (size_t i = 0; i < all->count; i++) {
    if (!is_among(scout->labels[i], clusters, count)) continue;
    memcpy(drawn_row(&own, own.count), drawn_row(all, i), all->width * sizeof(double));
    own.count++;
  }
  *members = scout->scope;
  return store(run, arena, &own, members);
}
