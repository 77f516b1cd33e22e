#include "mixture/predict/draw.h"

#include "mixture/density/covariates.h"
#include "mixture/density/density.h"
#include "parallel/blocks.h"
#include "parallel/threads.h"

typedef struct {
  const Mixture *prepared;
  const Stream *stream;
  const Draws *draws;
} DrawJob;

// `chances` has room for each group's.
static int draw_component(const DrawJob *job, size_t row, Stream *stream, double *chances) {
  const Draws *draws = job->draws;
  if (draws->known && draws->known[row] >= 0) return draws->known[row];
  const Mixture *mixture = job->prepared;
  const Form *form = &mixture->form;
  const Term *background = form_background(form);
  if (background && stream_uniform(stream) < mixture->values[background->offset])
    return form->groups;
  if (draws->covariates.read == 0)
    return (int)stream_choose(stream, mixture_weights(mixture), form->groups, 1);
  covariates_chances(mixture, &draws->covariates, row, chances);
  return (int)stream_choose(stream, chances, form->groups, 1);
}

// The terms draw last to first, so that a step can undo what it does to a later term's cells.
static void draw_row(const Mixture *prepared, int component, Stream *stream, double *row) {
  const Form *form = &prepared->form;
  for (const Term *term = form->terms + form->term_count; term-- > form->terms;)
    if (term->density->draw && term->is_background == (component == form->groups))
      term->density->draw(term, prepared->values + term->offset, component, stream,
                          row + term->first_column);
}

static Status draw_block(Run *run, void *context, size_t block, int worker) {
  (void)worker;
  const DrawJob *job = context;
  const Draws *draws = job->draws;
  int columns = job->prepared->form.columns;
  SCOPED Arena arena = {0};
  double *row = arena_doubles(&arena, columns);
  double *chances = arena_doubles(&arena, job->prepared->form.groups);
  if (arena.failed) return run_out_of_memory(run);
  Stream stream = stream_split(job->stream, block);
  for (size_t i = block * BLOCK_ROWS; i < (block + 1) * BLOCK_ROWS && i < draws->rows; i++) {
    draws->labels[i] = draw_component(job, i, &stream, chances);
    draw_row(job->prepared, draws->labels[i], &stream, row);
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
