#include "mixture/em/em.h"

#include "mixture/density/tails.h"
#include "mixture/em/anderson.h"
#include "mixture/em/step.h"
#include "mixture/em/stopping.h"
#include <math.h>

struct Em {
  Stepper stepper;
  Point points[2], *current, *trial;
  Anderson anderson;
  double *trace; // entry 0 is the start's
  Run *run;
  Status status;
};

enum { WIDE_DF_BOUND = 10 };

static const Memberships FREE = {0};

// Changes that weigh as much, in extrapolation, as a mean's move by its column's deviation.
static const double WEIGHT_UNIT = 0.3, LOG_DF_UNIT = 10;

static void find_inverse_units(const Stepper *stepper, Mixture *units) {
  const Problem *problem = stepper->space.problem;
  for (int g = 0; g < units->form.groups; g++) {
    units->weights[g] = WEIGHT_UNIT;
    units->df[g] = LOG_DF_UNIT;
    for (int j = 0; j < units->form.columns; j++)
      mixture_mean(units, g)[j] = sqrt(problem->variance[j]);
    stepper->structure->units(problem, units->form, mixture_spread(units, g));
  }
  for (size_t i = 0; i < form_size(units->form); i++) units->weights[i] = 1 / units->weights[i];
}

Em *em_new(const Run *run, Arena *arena, const Problem *problem, const Model *model,
           int max_iterations) {
  Em *em = arena_alloc(arena, 1, sizeof *em);
  if (!em) return NULL;
  em->stepper = stepper_new(run, arena, problem, model);
  for (int i = 0; i < 2; i++) em->points[i] = point_new(arena, &em->stepper);
  em->current = &em->points[0];
  em->trial = &em->points[1];
  Mixture units = mixture_new(arena, em->current->mixture.form);
  em->anderson = anderson_new(arena, (int)form_size(units.form), units.weights);
  em->trace = arena_doubles(arena, max_iterations + 1);
  if (!arena->failed) find_inverse_units(&em->stepper, &units);
  return em;
}

static double loglik_at(const Point *point) {
  return statistics_loglik(&point->statistics);
}

// Realizes and evaluates the trial point, for a next step that makes the given moves.
static Verdict try_point(Em *em, const Point *previous, Step step, Memberships fixed, Moves next) {
  Verdict verdict = step_realize(&em->stepper, previous, step, em->trial);
  if (verdict.kind) return verdict;
  em->status = step_evaluate(em->run, &em->stepper, fixed, next, em->trial);
  if (em->status) return (Verdict){VERDICT_OUTRUN, -1, 0};
  return verdict_on_counts(&em->trial->statistics);
}

static Verdict accept(Em *em, Verdict verdict) {
  Point *left = em->current;
  if (verdict.kind) return verdict;
  em->current = em->trial;
  em->trial = left;
  return verdict;
}

static Verdict take_step(Em *em, Step step, Moves moves, Moves next) {
  step_from(&em->stepper, em->current, step, moves, em->trial);
  return accept(em, try_point(em, em->current, step, FREE, next));
}

static Verdict iterate_textbook(Em *em) {
  if (!em->stepper.structure->has_second_cycle)
    return take_step(em, STEP_TEXTBOOK, MOVE_ALL, MOVE_ALL);
  Verdict verdict = take_step(em, STEP_TEXTBOOK, MOVE_CENTERS | MOVE_TAILS, MOVE_SPREADS);
  return verdict.kind ? verdict : take_step(em, STEP_TEXTBOOK, MOVE_SPREADS, MOVE_ALL);
}

// An extrapolated bold step if that is a gain, and otherwise a safe one.
static Verdict iterate_accelerated(Em *em) {
  step_from(&em->stepper, em->current, STEP_BOLD, MOVE_ALL, em->trial);
  anderson_extrapolate(&em->anderson, em->current->coordinates.weights,
                       em->trial->coordinates.weights);
  Verdict verdict = try_point(em, em->current, STEP_BOLD, FREE, MOVE_ALL);
  double least = loglik_at(em->current) - stopping_rounding(loglik_at(em->current));
  if (em->status || (!verdict.kind && loglik_at(em->trial) >= least)) return accept(em, verdict);
  anderson_reject(&em->anderson);
  return take_step(em, STEP_SAFE, MOVE_ALL, MOVE_ALL);
}

static bool has_memberships(const Start *start) {
  return start->memberships.labels || start->memberships.posterior;
}

// Reaches the first point at which the memberships are free. Until then, spreads that take more
// than one step to learn get steps for as long as these gain `patience` for each row.
static Verdict begin(Em *em, const Start *start, Step step, double patience) {
  Stream stream = start->stream;
  Memberships held = start->memberships;
  step_adopt(&em->stepper, start->donor, &stream, em->trial);
  Verdict verdict = accept(em, try_point(em, NULL, step, held, MOVE_ALL));
  double gain = INFINITY, least = patience * em->stepper.space.problem->count;
  for (int i = 1; (held.labels || held.posterior) && !verdict.kind; i++) {
    double before = loglik_at(em->current);
    if (i == em->stepper.structure->warm_up || gain < least) held = FREE;
    bool is_first = (held.labels || held.posterior) && !start->donor;
    step_from(&em->stepper, em->current, is_first ? STEP_FIRST : STEP_SAFE,
              MOVE_CENTERS | MOVE_SPREADS, em->trial);
    verdict = accept(em, try_point(em, i == 1 ? NULL : em->current, step, held, MOVE_ALL));
    gain = fabs(loglik_at(em->current) - before);
  }
  return verdict;
}

// The degrees of freedom below which the group's likelihood is unbounded.
static double df_bound(const Em *em, int group) {
  const Workspace *space = &em->stepper.space;
  const Mixture *mixture = &em->current->mixture;
  bool is_own = space->model.orientation == LEVEL_FREE || space->model.groups == 1;
  return tails_unbounded_below(mixture->form.columns, is_own ? space->model.factors : 0,
                               mixture->weights[group] * space->problem->count);
}

// Below its bound a group can leave most of its rows far out in its tail. That collapse takes a
// hundred passes, and rounding may stall it short of the variance floor. Far below a wide group's
// bound there is no way back from it.
static bool is_collapsing(const Em *em) {
  const Model *model = &em->stepper.space.model;
  for (int g = 0; g < model->groups && model->tails; g++) {
    double bound = df_bound(em, g), df = em->current->mixture.df[g];
    if (df < bound / 2 && bound > WIDE_DF_BOUND && bound < MOST_DF) return true;
    if (df < bound && tails_are_overfull(em->current, g)) return true;
  }
  return false;
}

static Outcome climb(Em *em, const Start *start, const EmOptions *options) {
  Verdict verdict = begin(em, start, options->accelerate ? STEP_SAFE : STEP_TEXTBOOK,
                          options->is_raced ? 0.2 : 1e-5);
  anderson_restart(&em->anderson);
  em->trace[0] = has_memberships(start) ? -INFINITY : loglik_at(em->current);
  int done = 0;
  while (!verdict.kind) {
    // Learning from held memberships was the first iteration.
    if (done > 0 || !has_memberships(start))
      verdict = options->accelerate ? iterate_accelerated(em) : iterate_textbook(em);
    if (!verdict.kind && done > 0 && is_collapsing(em)) verdict.kind = VERDICT_COLLAPSED;
    if (verdict.kind) break;
    double loglik = em->trace[++done] = loglik_at(em->current);
    bool is_stopped =
        options->on_iteration && options->on_iteration(options->observer, done, loglik);
    if (stopping_has_converged(em->trace, done, options->tolerance)) break;
    if (is_stopped || done >= options->max_iterations)
      verdict.kind = VERDICT_NOT_CONVERGED;
    else if (stopping_is_outrun(em->trace, done, options->bar))
      verdict.kind = VERDICT_OUTRUN;
  }
  if (verdict_has_score(verdict)) {
    Verdict flaw = verdict_on_maximum(&em->stepper.space, em->current);
    if (flaw.kind) verdict = flaw;
  }
  return (Outcome){verdict, em->trace[done], done, false};
}

// If heavy tails can explain a collapse, holds the degrees of freedom well above the danger.
static bool hold_tails(Em *em) {
  const Model *model = &em->stepper.space.model;
  const Mixture *mixture = &em->current->mixture;
  double *least = em->stepper.least_df, highest = 0;
  bool was_unbounded = false;
  for (int g = 0; g < model->groups; g++) {
    double bound = df_bound(em, g);
    was_unbounded |= mixture->df[g] < bound && least[g] < bound && bound < MOST_DF;
    least[g] = fmax(least[g], fmin(1.5 * bound, MOST_DF));
    highest = fmax(highest, least[g]);
  }
  for (int g = 0; g < model->groups && model->tails == LEVEL_SHARED; g++) least[g] = highest;
  return was_unbounded;
}

Status em_fit(Run *run, Em *em, const Start *start, const EmOptions *options, Outcome *outcome) {
  const Model *model = &em->stepper.space.model;
  em->run = run;
  em->status = STATUS_OK;
  for (int g = 0; g < model->groups; g++) em->stepper.least_df[g] = LEAST_DF;
  *outcome = climb(em, start, options);
  for (int refits = 0; refits < 2 && model->tails && outcome->iterations > 0; refits++) {
    VerdictKind kind = outcome->verdict.kind;
    if ((kind != VERDICT_COLLAPSED && kind != VERDICT_ON_TIES) || !hold_tails(em)) break;
    *outcome = climb(em, start, options);
    outcome->is_df_held = true;
  }
  return em->status;
}

const Mixture *em_mixture(const Em *em) {
  return &em->current->mixture;
}

const double *em_trace(const Em *em) {
  return em->trace + 1;
}
