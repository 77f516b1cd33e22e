#include "mixture/em/em.h"

#include "mixture/em/anderson.h"
#include "mixture/em/step.h"
#include "mixture/em/stopping.h"
#include <math.h>

struct Em {
  Stepper stepper;
  Iterate iterates[2], *current, *trial;
  Anderson anderson;
  bool has_overshot; // the last bold step
  double *trace;     // entry 0 is the start's
  Run *run;
  Status status;
};

// A component with less than this much of a row has none.
static const double EMPTY = 0.05;

// Opening steps go on while they gain this much for each row. A raced start needs only to be
// roughly in place, and a lone one should owe nothing to its random loadings.
static const double RACED_OPENING_GAIN = 0.2, LONE_OPENING_GAIN = 1e-5;

// A restraint is sized by the run that failed, which the next run may outgrow once.
enum { MOST_RESTRAINTS = 2 };

// In one iteration. The last is some hundreds of times shorter than the first.
enum { MOST_VENTURES = 6 };

// The iterations between two looks at a watched run.
enum { WATCH_PERIOD = 10 };

static const Memberships FREE = {0};

Em *em_new(const Run *run, Arena *arena, const Problem *problem, const Model *model,
           int max_iterations) {
  Em *em = arena_alloc(arena, 1, sizeof *em);
  if (!em) return NULL;
  stepper_init(&em->stepper, em->iterates, run, arena, problem, model);
  em->current = &em->iterates[0];
  em->trial = &em->iterates[1];
  size_t size = em->stepper.form.size;
  double *inverse_units = arena_doubles(arena, size);
  em->anderson = anderson_new(arena, (int)size, inverse_units);
  em->trace = arena_doubles(arena, max_iterations + 1);
  if (arena->failed) return em;
  step_find_units(&em->stepper, inverse_units);
  for (size_t i = 0; i < size; i++) inverse_units[i] = 1 / inverse_units[i];
  return em;
}

static FitStatus check_counts(const Iterate *iterate) {
  if (!isfinite(iterate->objective)) return fit_flaw(FIT_COLLAPSED);
  for (int g = 0; g < iterate->point.mixture.form.groups; g++)
    if (!(tallies_in(iterate->point.statistics)[g].rows > EMPTY)) return fit_flaw(FIT_EMPTIED);
  return FIT_SOUND;
}

// Realizes and evaluates the trial, for a next step of the given cycle.
static FitStatus evaluate_trial(Em *em, const Iterate *previous, StepKind kind, Memberships held,
                                Cycle next) {
  FitStatus status = step_realize(&em->stepper, previous, kind, em->trial);
  if (!fit_is_sound(status)) return status;
  em->status = step_evaluate(em->run, &em->stepper, held, next, em->trial);
  return em->status ? fit_flaw(FIT_OUTRUN) : check_counts(em->trial);
}

// Moves on to the trial, if that is sound.
static FitStatus accept(Em *em, FitStatus status) {
  if (!fit_is_sound(status)) return status;
  Iterate *left = em->current;
  em->current = em->trial;
  em->trial = left;
  return status;
}

static FitStatus take_step(Em *em, StepKind kind, Cycle cycle, Cycle next) {
  step_from(&em->stepper, em->current, (Step){.kind = kind, .cycle = cycle}, em->trial);
  return accept(em, evaluate_trial(em, em->current, kind, FREE, next));
}

// docs/methods.md: Factor-analytic covariances.
static FitStatus take_textbook_steps(Em *em) {
  if (!em->stepper.has_second_cycle) return take_step(em, STEP_TEXTBOOK, CYCLE_WHOLE, CYCLE_WHOLE);
  FitStatus status = take_step(em, STEP_TEXTBOOK, CYCLE_FIRST, CYCLE_SECOND);
  if (!fit_is_sound(status)) return status;
  return take_step(em, STEP_TEXTBOOK, CYCLE_SECOND, CYCLE_FIRST);
}

// Evaluates the trial of a bold step, and moves on to it if it is a gain.
static bool try_trial(Em *em) {
  FitStatus status = evaluate_trial(em, em->current, STEP_BOLD, FREE, CYCLE_WHOLE);
  double least = em->current->objective - stopping_rounding(em->current->objective);
  bool is_gain = fit_is_sound(status) && em->trial->objective >= least;
  if (is_gain) accept(em, status);
  em->has_overshot = !is_gain;
  return is_gain;
}

static FitStatus iterate_textbook(Em *em) {
  FitStatus status = take_textbook_steps(em);
  if (!fit_is_sound(status) || !em->stepper.has_ventures) return status;
  step_from(&em->stepper, em->current, (Step){.kind = STEP_BOLD, .cycle = CYCLE_WHOLE}, em->trial);
  try_trial(em);
  return em->status ? fit_flaw(FIT_OUTRUN) : FIT_SOUND;
}

// An extrapolated bold step if that is a gain, and otherwise a safe one.
// docs/methods.md: Acceleration and stopping.
static FitStatus iterate_accelerated(Em *em) {
  step_from(&em->stepper, em->current, (Step){.kind = STEP_BOLD, .cycle = CYCLE_WHOLE}, em->trial);
  anderson_extrapolate(&em->anderson, em->current->coordinates, em->trial->coordinates);
  if (try_trial(em)) return FIT_SOUND;
  if (em->status) return fit_flaw(FIT_OUTRUN);
  anderson_reject(&em->anderson);
  return take_step(em, STEP_SAFE, CYCLE_WHOLE, CYCLE_WHOLE);
}

// Only a bold step moves a venture's parameters. So where one overshoots and the safe step gains
// next to nothing, the run has not converged, and a shorter one is tried.
static FitStatus iterate(Em *em, const EmOptions *options) {
  FitStatus status = FIT_SOUND;
  for (int tries = 0; tries < MOST_VENTURES && fit_is_sound(status); tries++) {
    double before = em->current->objective;
    status = options->accelerate ? iterate_accelerated(em) : iterate_textbook(em);
    bool is_stuck = em->has_overshot && em->current->objective - before < options->tolerance;
    if (!em->stepper.has_ventures || !is_stuck) break;
  }
  return status;
}

// Reaches the first iterate at which the memberships are free. Until then, parameters that take
// more than one step to learn get steps for as long as these gain `least_gain`.
// docs/methods.md: Factor-analytic covariances.
static FitStatus open_run(Em *em, const Start *start, StepKind kind, double least_gain) {
  Stream stream = start->stream;
  Memberships held = start->memberships;
  step_start(&em->stepper, start->warm_start, &stream, em->trial);
  FitStatus status = accept(em, evaluate_trial(em, NULL, kind, held, CYCLE_WHOLE));
  double gain = INFINITY;
  for (int i = 1; memberships_are_held(held) && fit_is_sound(status); i++) {
    double before = em->current->objective;
    if (i == em->stepper.opening_steps || gain < least_gain) held = FREE;
    bool is_cold = memberships_are_held(held) && !start->warm_start;
    Step step = {.kind = is_cold ? STEP_FIRST : STEP_SAFE, .cycle = CYCLE_OPENING};
    step_from(&em->stepper, em->current, step, em->trial);
    status = accept(em, evaluate_trial(em, i == 1 ? NULL : em->current, kind, held, CYCLE_WHOLE));
    gain = fabs(em->current->objective - before);
  }
  return status;
}

// Records an iteration, and returns whether the run ends with it and how.
static bool is_last(Em *em, const EmOptions *options, int done, FitStatus *status) {
  em->trace[done] = em->current->objective;
  bool is_stopped =
      options->on_iteration && options->on_iteration(options->observer, done, em->trace[done]);
  if (stopping_has_converged(em->trace, done, options->tolerance)) return true;
  if (is_stopped || done >= options->max_iterations)
    status->kind = FIT_NOT_CONVERGED;
  else if (stopping_is_outrun(em->trace, done, options->bar, em->stepper.climbs_slowly))
    status->kind = FIT_OUTRUN;
  return !fit_is_sound(*status);
}

// Equal groups get equal updates, so a run from them ends on a saddle.
static FitStatus check_maximum(const Em *em, const EmOptions *options) {
  const Iterate *top = em->current;
  int classes = em->stepper.estimators[0].problem->rows.known_classes;
  if (options->is_given && mixture_has_twins(&top->point.mixture, classes))
    return fit_flaw(FIT_COINCIDING);
  return step_check_maximum(&em->stepper, top);
}

// A run may pass through a flaw, but one that is there at two looks in a row seldom goes away.
// docs/methods.md: Large grids.
static FitStatus watch(const Em *em, const EmOptions *options, bool *was_flawed) {
  FitStatus flaw = check_maximum(em, options);
  bool is_lasting = *was_flawed;
  *was_flawed = !fit_is_sound(flaw);
  return is_lasting ? flaw : FIT_SOUND;
}

static Outcome climb(Em *em, const Start *start, const EmOptions *options) {
  double opening_gain = options->is_raced ? RACED_OPENING_GAIN : LONE_OPENING_GAIN;
  FitStatus status = open_run(em, start, options->accelerate ? STEP_SAFE : STEP_TEXTBOOK,
                              opening_gain * em->stepper.estimators[0].problem->count);
  bool was_held = memberships_are_held(start->memberships);
  anderson_restart(&em->anderson);
  em->trace[0] = was_held ? -INFINITY : em->current->objective;
  int done = 0;
  bool was_flawed = false;
  while (fit_is_sound(status)) {
    // Learning from held memberships was the first iteration.
    if (done > 0 || !was_held) status = iterate(em, options);
    if (fit_is_sound(status) && done > 0) status = step_check_path(&em->stepper, em->current);
    if (!fit_is_sound(status)) break;
    done++;
    if (is_last(em, options, done, &status)) break;
    if (options->is_watched && done % WATCH_PERIOD == 0) status = watch(em, options, &was_flawed);
  }
  FitStatus flaw = fit_has_score(status) ? check_maximum(em, options) : status;
  return (Outcome){.status = fit_is_sound(flaw) ? status : flaw,
                   .objective = em->trace[done],
                   .loglik = em_loglik(em),
                   .iterations = done};
}

// docs/methods.md: The mixture and its E-step.
Status em_fit(Run *run, Em *em, const Start *start, const EmOptions *options, Outcome *outcome) {
  em->run = run;
  em->status = STATUS_OK;
  step_release(&em->stepper);
  *outcome = climb(em, start, options);
  for (int restraints = 0; restraints < MOST_RESTRAINTS; restraints++) {
    if (outcome->iterations == 0 || !step_restrain(&em->stepper, em->current, outcome->status))
      break;
    *outcome = climb(em, start, options);
    outcome->is_restrained = true;
  }
  return em->status;
}

const Mixture *em_mixture(const Em *em) {
  return &em->current->point.mixture;
}

double em_loglik(const Em *em) {
  return point_loglik(&em->current->point);
}

const double *em_trace(const Em *em) {
  return em->trace + 1;
}
