#include "mixture/em/step.h"

#include "mixture/density/table.h"
#include "mixture/model/held.h"
#include <string.h>

static const Density *density_of(const Stepper *stepper, int term) {
  return stepper->form.terms[term].density;
}

static void open_estimators(Stepper *stepper, Arena *arena, const Problem *problem) {
  for (int t = 0; t < stepper->form.term_count; t++) {
    Estimator *estimator = &stepper->estimators[t];
    *estimator = (Estimator){.problem = problem, .model = &stepper->model, .opening_steps = 1};
    estimator->held = held_values(&stepper->model, &stepper->form.terms[t]);
    if (density_of(stepper, t)->open)
      density_of(stepper, t)->open(arena, &stepper->form.terms[t], estimator);
    if (estimator->opening_steps > stepper->opening_steps)
      stepper->opening_steps = estimator->opening_steps;
    stepper->climbs_slowly |= estimator->climbs_slowly;
    stepper->has_second_cycle |= estimator->has_second_cycle;
    if (density_of(stepper, t)->venture) stepper->has_ventures = true;
  }
}

static void init_iterate(Iterate *iterate, Arena *arena, const Stepper *stepper, const Rows *rows) {
  Mixture mixture = mixture_new(arena, &stepper->form);
  iterate->point = point_at(arena, &mixture, rows);
  point_add_statistics(&iterate->point, arena, rows);
  iterate->coordinates = arena_doubles(arena, stepper->form.size);
  if (arena->failed) return;
  for (int t = 0; t < stepper->form.term_count; t++) {
    TermPoint *own = &iterate->point.terms[t];
    own->coordinates = iterate->coordinates + own->term.offset;
    own->coordinate_weights = iterate->coordinates;
    own->memory = arena_doubles(arena, stepper->estimators[t].memory_size);
  }
}

void stepper_init(Stepper *stepper, Iterate iterates[2], const Run *run, Arena *arena,
                  const Problem *problem, const Model *model) {
  *stepper = (Stepper){.model = *model, .form = model_form(model)};
  open_estimators(stepper, arena, problem);
  for (int i = 0; i < 2; i++) init_iterate(&iterates[i], arena, stepper, &problem->rows);
  stepper->pass = pass_new(run, arena, &problem->rows, &iterates[0].point);
}

void step_find_units(const Stepper *stepper, double *units) {
  for (size_t i = 0; i < stepper->form.size; i++) units[i] = 1;
  for (int t = 0; t < stepper->form.term_count; t++) {
    const Term *term = &stepper->form.terms[t];
    if (term->density->find_units)
      term->density->find_units(&stepper->estimators[t], term, units + term->offset);
  }
}

void step_start(const Stepper *stepper, const Mixture *warm_start, Stream *stream, Iterate *to) {
  for (int t = 0; t < stepper->form.term_count; t++)
    density_of(stepper, t)->start(&stepper->estimators[t], warm_start, stream, &to->point.terms[t]);
}

void step_from(const Stepper *stepper, const Iterate *from, Step step, Iterate *to) {
  memcpy(to->coordinates, from->coordinates, stepper->form.size * sizeof(double));
  for (int t = 0; t < stepper->form.term_count; t++) {
    const Estimator *estimator = &stepper->estimators[t];
    if (step.cycle == CYCLE_SECOND && !estimator->has_second_cycle) continue;
    density_of(stepper, t)->update(estimator, &from->point.terms[t], step, &to->point.terms[t]);
    // Held parameters' coordinates are not read, and at rest they do not mislead extrapolation.
    held_copy(estimator->held, stepper->form.terms[t].size, from->point.terms[t].coordinates,
              to->point.terms[t].coordinates);
  }
  for (int t = 0; t < stepper->form.term_count && step.kind == STEP_BOLD; t++)
    if (density_of(stepper, t)->venture)
      density_of(stepper, t)
          ->venture(&stepper->estimators[t], &from->point.terms[t], &to->point.terms[t]);
}

typedef FitStatus (*Check)(const Estimator *estimator, const TermPoint *point);

static FitStatus check_term(const Stepper *stepper, const Iterate *iterate, int term, Check check) {
  return check ? check(&stepper->estimators[term], &iterate->point.terms[term]) : FIT_SOUND;
}

static FitStatus realize_term(const Stepper *stepper, const Iterate *previous, StepKind kind,
                              int term, TermPoint *own) {
  if (own->term.density->realize)
    return own->term.density->realize(&stepper->estimators[term],
                                      previous ? &previous->point.terms[term] : NULL, kind, own);
  memcpy(own->parameters, own->coordinates, own->term.size * sizeof(double));
  return FIT_SOUND;
}

// docs/methods.md: Held parameters.
FitStatus step_realize(const Stepper *stepper, const Iterate *previous, StepKind kind,
                       Iterate *iterate) {
  FitStatus status = FIT_SOUND;
  for (int t = 0; t < stepper->form.term_count && fit_is_sound(status); t++) {
    TermPoint *own = &iterate->point.terms[t];
    const double *held = stepper->estimators[t].held;
    status = realize_term(stepper, previous, kind, t, own);
    held_copy(held, own->term.size, held, own->parameters);
  }
  if (fit_is_sound(status) && !point_prepare(&iterate->point)) return fit_flaw(FIT_COLLAPSED);
  for (int t = 0; t < stepper->form.term_count && fit_is_sound(status); t++)
    status = check_term(stepper, iterate, t, density_of(stepper, t)->check_parameters);
  return status;
}

Status step_evaluate(Run *run, const Stepper *stepper, Memberships held, Cycle next,
                     Iterate *iterate) {
  Status status = pass_run(run, &stepper->pass, held, &iterate->point);
  iterate->objective = point_loglik(&iterate->point);
  for (int t = 0; t < stepper->form.term_count; t++) {
    const Density *density = density_of(stepper, t);
    TermPoint *own = &iterate->point.terms[t];
    if (density->finish_statistics) density->finish_statistics(&stepper->estimators[t], next, own);
    if (density->log_prior) iterate->objective += density->log_prior(&stepper->estimators[t], own);
  }
  return status;
}

FitStatus step_check_path(const Stepper *stepper, const Iterate *iterate) {
  FitStatus status = FIT_SOUND;
  for (int t = 0; t < stepper->form.term_count && fit_is_sound(status); t++)
    status = check_term(stepper, iterate, t, density_of(stepper, t)->check_path);
  return status;
}

FitStatus step_check_maximum(const Stepper *stepper, const Iterate *iterate) {
  FitStatus status = FIT_SOUND;
  for (int t = 0; t < stepper->form.term_count && fit_is_sound(status); t++)
    status = check_term(stepper, iterate, t, density_of(stepper, t)->check_maximum);
  return status;
}

bool step_restrain(const Stepper *stepper, const Iterate *iterate, FitStatus flaw) {
  bool is_cure = false;
  for (int t = 0; t < stepper->form.term_count; t++)
    if (density_of(stepper, t)->restrain)
      is_cure |=
          density_of(stepper, t)->restrain(&stepper->estimators[t], &iterate->point.terms[t], flaw);
  return is_cure;
}

void step_release(const Stepper *stepper) {
  for (int t = 0; t < stepper->form.term_count; t++)
    if (density_of(stepper, t)->release) density_of(stepper, t)->release(&stepper->estimators[t]);
}
