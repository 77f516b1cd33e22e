#include "mixture/search/matcher.h"

#include <math.h>

// Enough for each group to show its place, size and tails.
enum { SCOUTING_STEPS = 5 };

Matcher matcher_new(const Run *run, Arena *arena, const Problem *problem, const Model *model) {
  if (!model->held || model->held->ordered == 0) return (Matcher){0};
  Model free = *model;
  free.held = NULL;
  return (Matcher){.held = model->held,
                   .known_classes = problem->rows.known_classes,
                   .scout = em_new(run, arena, problem, &free, SCOUTING_STEPS),
                   .matched = mixture_new(arena, &model->held->mixture.form),
                   .picks = arena_alloc(arena, model->groups, sizeof(int))};
}

// docs/methods.md: Held parameters.
Status matcher_run(Run *run, Matcher *matcher, const Start *start, const Mixture **matched) {
  *matched = NULL;
  if (!matcher->held) return STATUS_OK;
  EmOptions options = {
      .max_iterations = SCOUTING_STEPS, .accelerate = true, .bar = -INFINITY, .is_raced = true};
  Outcome outcome;
  Status status = em_fit(run, matcher->scout, start, &options, &outcome);
  if (status || outcome.iterations == 0) return status;
  const Mixture *found = em_mixture(matcher->scout);
  if (!held_match(matcher->held, found, matcher->known_classes, matcher->picks)) return STATUS_OK;
  mixture_pick(found, matcher->picks, found->form.groups, matcher->matched.values);
  *matched = &matcher->matched;
  return STATUS_OK;
}
