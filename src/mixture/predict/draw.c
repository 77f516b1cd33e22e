#include "mixture/predict/draw.h"

#include "mixture/density/density.h"
#include "parallel/blocks.h"
#include "parallel/threads.h"

typedef struct {
  const Mixture *prepared;
  const Stream *stream;
  const Draws *draws;
} DrawJob;

static int draw_component(const Mixture *mixture, Stream *stream) {
  const Form *form = &mixture->form;
  const Term *background = form_background(form);
  if (background && stream_uniform(stream) < mixture->values[background->offset])
    return form->groups;
  return (int)stream_choose(stream, mixture_weights(mixture), form->groups, 1);
}

// The terms draw last to first, so that a step can undo what it does to a later term's cells.
static int draw_row(const Mixture *prepared, Stream *stream, double *row) {
  const Form *form = &prepared->form;
  int component = draw_component(prepared, stream);
  for (const Term *term = form->terms + form->term_count; term-- > form->terms;)
    if (term->density->draw && term->is_background == (component == form->groups))
      term->density->draw(term, prepared->values + term->offset, component, stream,
                          row + term->first_column);
  return component;
}

static Status draw_block(Run *run, void *context, size_t block, int worker) {
  (void)worker;
  const DrawJob *job = context;
  const Draws *draws = job->draws;
  int columns = job->prepared->form.columns;
  SCOPED Arena arena = {0};
  double *row = arena_doubles(&arena, columns);
  if (arena.failed) return run_out_of_memory(run);
  Stream stream = stream_split(job->stream, block);
  for (size_t i = block * BLOCK_ROWS; i < (block + 1) * BLOCK_ROWS && i < draws->rows; i++) {
    draws->labels[i] = draw_row(job->prepared, &stream, row);
    for (int j = 0; j < columns; j++)
      draws->values[j][i] = draws->center[j] + draws->scale[j] * row[j];
  }
  return STATUS_OK;
}

Status mixture_draw(Run *run, const Mixture *mixture, const Stream *stream, const Draws *draws) {
  SCOPED Arena arena = {0};
  const Form *form = &mixture->form;
  Mixture prepared = mixture_new(&arena, form);
  if (arena.failed) return run_out_of_memory(run);
  mixture_copy(&prepared, mixture);
  for (const Term *term = form->terms; term < form->terms + form->term_count; term++)
    if (term->density->prepare_draws &&
        !term->density->prepare_draws(term, prepared.values + term->offset))
      return run_fail(run, STATUS_INVALID, "a covariance is not positive definite");
  DrawJob job = {.prepared = &prepared, .stream = stream, .draws = draws};
  return parallel_for(run, "drawing rows", divide_up(draws->rows, BLOCK_ROWS), draw_block, &job);
}
