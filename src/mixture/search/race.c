#include "mixture/search/race.h"

#include "mixture/predict/assign.h"
#include <string.h>

void race_open(Race *race, Arena *arena) {
  const Round *round = race->round;
  const Model *model = &race->candidate->model;
  race->stream = stream_split(&round->stream, model_identity(model));
  race->em = em_new(race->run, arena, round->problem, model, round->options.max_iterations);
  if (race->candidate->is_searched && round->views)
    race->matcher = matcher_new(race->run, arena, round->problem, model);
}

static void run_start(Race *race, Start start, bool is_independent) {
  const Round *round = race->round;
  Optimum *best = race->best;
  EmOptions options = round->options;
  options.bar = optimum_objective(best) + SAME_OPTIMUM;
  options.is_given = !race->candidate->is_searched && !options.is_raced;
  Outcome outcome;
  race->status = em_fit(race->run, race->em, &start, &options, &outcome);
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
