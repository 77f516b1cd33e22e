#include "mixture/density/point.h"

#include <math.h>
#include <string.h>

Point point_at(Arena *arena, const Mixture *mixture, const Rows *rows) {
  const Form *form = &mixture->form;
  Point point = {.mixture = *mixture, .log_constants = arena_doubles(arena, form->components)};
  for (int t = 0; t < form->term_count && !arena->failed; t++) {
    const Term *term = &form->terms[t];
    point.terms[t] = (TermPoint){.term = *term,
                                 .parameters = mixture->values + term->offset,
                                 .weights = mixture_weights(mixture),
                                 .groups = form->groups};
    if (term->density->new_cache)
      point.terms[t].cache = term->density->new_cache(arena, term, rows);
  }
  return point;
}

void point_add_statistics(Point *point, Arena *arena, const Rows *rows) {
  const Form *form = &point->mixture.form;
  size_t offsets[MOST_TERMS], size = 1 + form->components * sizeof(Tally) / sizeof(double);
  for (int t = 0; t < form->term_count; t++) {
    const Term *term = &form->terms[t];
    offsets[t] = size;
    if (term->density->count_statistics) size += term->density->count_statistics(term, rows);
  }
  point->statistics_size = size;
  point->statistics = arena_doubles(arena, size);
  if (!point->statistics) return;
  for (int t = 0; t < form->term_count; t++) {
    point->terms[t].statistics = point->statistics + offsets[t];
    point->terms[t].tallies = tallies_in(point->statistics);
  }
}

Batch *batches_new(Arena *arena, int workers, const Rows *rows, const Form *form) {
  Batch *batches = arena_alloc(arena, workers, sizeof *batches);
  if (!batches) return NULL;
  for (Batch *batch = batches; batch < batches + workers; batch++) {
    batch_init(batch, arena, rows, form);
    for (int t = 0; t < form->term_count; t++) {
      const Term *term = &form->terms[t];
      if (term->density->new_scratch)
        batch->scratch[t] = term->density->new_scratch(arena, term, batch);
    }
  }
  return batches;
}

bool point_prepare(Point *point) {
  const Form *form = &point->mixture.form;
  memset(point->log_constants, 0, form->components * sizeof(double));
  for (int t = 0; t < form->term_count; t++)
    if (!form->terms[t].density->prepare(&point->terms[t], point->log_constants)) return false;
  return true;
}

// docs/methods.md: Known labels and row weights.
static void keep_to_labels(Batch *batch, int components, const int32_t *labels) {
  for (int i = 0; i < batch->count; i++) {
    int32_t label = labels[batch->index[i]];
    if (label < 0) continue;
    double own = batch->logs[tile_offset(label) + i];
    for (int g = 0; g < components; g++) batch->logs[tile_offset(g) + i] = -INFINITY;
    batch->logs[tile_offset(label) + i] = own;
  }
}

// docs/methods.md: The mixture and its E-step.
void point_expect(const Point *point, Batch *batch, const int32_t *labels, double cutoff) {
  const Kernels *kernel = kernels();
  const Form *form = &point->mixture.form;
  for (int g = 0; g < form->components; g++)
    kernel->fill(batch->tile.rows, point->log_constants[g], batch->logs + tile_offset(g));
  for (int t = 0; t < form->term_count; t++)
    if (form->terms[t].density->add_logs)
      form->terms[t].density->add_logs(&point->terms[t], batch, batch->scratch[t]);
  if (labels) keep_to_labels(batch, form->components, labels);
  kernel->normalize(batch->tile.rows, form->components, cutoff, batch->logs, batch->posterior,
                    batch->log_density);
}
