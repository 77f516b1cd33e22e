#include "mixture/search/race.h"

#include "mixture/predict/assign.h"
#include <math.h>
#include <string.h>

// A hasty run need only show which hill it is on.
enum { HASTY_ITERATIONS = 40 };
static const double HASTY_TOLERANCE = 1;

// Up to so many, each model may be the one that is wanted.
enum { FEW_MODELS = 16 };

double round_bic(const Round *round, const Candidate *candidate, double objective) {
  return 2 * objective - candidate->parameter_count * log(round->problem->count);
}

int round_starts(const Round *round, double starts) {
  return (int)ceil(starts * round->effort / DEFAULT_EFFORT);
}

const Candidate *round_find(const Round *round, const Model *model) {
  for (size_t i = 0; i < round->count; i++)
    if (model_equal(&round->candidates[i].model, model)) return &round->candidates[i];
  return NULL;
}

const Candidate *round_with_groups(const Round *round, Model model, int groups) {
  model.groups = groups;
  model = model_simplified(model);
  return round_find(round, &model);
}

void race_open(Race *race, Arena *arena) {
  const Round *round = race->round;
  const Model *model = &race->candidate->model;
  race->stream = stream_split(&round->stream, model_identity(model));
  race->em = em_new(race->run, arena, round->problem, model, round->options.max_iterations);
  if (race->candidate->is_searched && round->views)
    race->matcher = matcher_new(race->run, arena, round->problem, model);
}

// Most of a remote model's runs will be beaten by a later one, so only the last is finished.
static bool is_hasty(const Race *race) {
  RoundKind kind = race->round->kind;
  return kind == ROUND_SCOUT || (kind == ROUND_NEIGHBOURS && race->candidate->is_remote);
}

// A large grid, and a quick one of many models, can do without a run that might yet recover.
static bool is_frugal(const Round *round) {
  bool is_quick = round->options.is_raced && round->effort == 1 && round->count > FEW_MODELS;
  return round->is_tiered || is_quick;
}

static EmOptions options_for(const Race *race) {
  EmOptions options = race->round->options;
  options.bar = optimum_objective(race->best) + SAME_OPTIMUM;
  options.is_given = !race->candidate->is_searched && !options.is_raced;
  options.is_watched = is_frugal(race->round) && !race->candidate->is_contender;
  if (!is_hasty(race)) return options;
  if (options.max_iterations > HASTY_ITERATIONS) options.max_iterations = HASTY_ITERATIONS;
  options.tolerance = fmax(options.tolerance, HASTY_TOLERANCE);
  return options;
}

static void run_start(Race *race, Start start, bool is_independent) {
  const Round *round = race->round;
  Optimum *best = race->best;
  EmOptions options = options_for(race);
  Outcome outcome;
  race->status = em_fit(race->run, race->em, &start, &options, &outcome);
  if (is_hasty(race) && fit_has_score(outcome.status)) outcome.status.kind = FIT_UNFINISHED;
  if (race->status || !optimum_compare(best, &outcome, is_independent, is_independent)) return;
  mixture_copy(&best->mixture, em_mixture(race->em));
  memcpy(best->trace, em_trace(race->em), outcome.iterations * sizeof(double));
  if (best->origin_labels && round->views)
    optimum_set_origin(best, &start, round->problem->rows.data.rows);
  race->has_improved = true;
}

void race_enter(Race *race, Start start, bool is_independent) {
  int turn = race->turn++;
  if (turn % race->round->tasks != race->task || race->status) return;
  if (race->candidate->is_searched) start.stream = stream_split(&race->stream, turn);
  const Mixture *matched = NULL;
  race->status = matcher_run(race->run, &race->matcher, &start, &matched);
  if (matched)
    run_start(race, (Start){.warm_start = matched, .stream = start.stream}, is_independent);
  if (!race->status) run_start(race, start, is_independent && !matched);
}

Status race_score(Run *run, const Round *round, const Candidate *candidate, Optimum *best) {
  Assignment assignment = {0};
  Status status = mixture_assign(run, &round->problem->rows, &candidate->best.mixture, &assignment);
  const Outcome *before = &candidate->best.head->result.outcome;
  double log_prior = before->objective - before->loglik;
  best->head->result = (SearchResult){.outcome = {.status = fit_flaw(FIT_UNFINISHED),
                                                  .objective = assignment.loglik + log_prior,
                                                  .loglik = assignment.loglik,
                                                  .iterations = 1,
                                                  .is_restrained = before->is_restrained},
                                      .log_certainty = assignment.log_certainty,
                                      .entropy = assignment.entropy};
  best->trace[0] = optimum_objective(best);
  mixture_copy(&best->mixture, &candidate->best.mixture);
  return status;
}

Status race_close(Race *race, int32_t *work) {
  if (race->status || !race->has_improved) return race->status;
  const Rows *rows = &race->round->problem->rows;
  OptimumHead *head = race->best->head;
  Assignment assignment = {.labels = race->round->views ? race->best->labels : NULL};
  Status status = mixture_assign(race->run, rows, &race->best->mixture, &assignment);
  // A prior may tilt the densities that EM sums.
  if (race->candidate->model.prior) head->result.outcome.loglik = assignment.loglik;
  head->result.log_certainty = assignment.log_certainty;
  head->result.entropy = assignment.entropy;
  if (assignment.labels)
    head->partition = partition_hash(assignment.labels, rows->data.rows,
                                     race->best->mixture.form.components, work);
  return status;
}
