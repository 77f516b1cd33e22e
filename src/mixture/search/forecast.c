#include "mixture/search/forecast.h"

#include <math.h>

// The second sample has one row in so many, which makes its climbs cost about a pass over all rows.
// It has at least twice the first one's rows, and every rank can hold it.
enum { ROWS_PER_DRAWN_ROW = 16, MOST_DRAWN_ROWS = 250000 };

// With fewer rows for each drawn one, or fewer models, little is left to save.
enum { LEAST_ROWS_PER_DRAWN_ROW = 4, LEAST_MODELS = 4 };

// Well below what a sample's optimum owes to chance, which is half a unit for each parameter.
static const double DRAWN_TOLERANCE = 4;

// The forecasts' errors are learned from the models that are finished, at first from so many.
enum { FIRST_FINISHED = 2 };

// A forecast may be too low by this much more, in units of the second sample's log-likelihood.
static const double DOUBT = 5;

static size_t drawn_rows(const DataSummary *summary) {
  size_t share = dataset_total_rows(&summary->whole.rows.data) / ROWS_PER_DRAWN_ROW;
  return (size_t)fmax(fmin((double)share, MOST_DRAWN_ROWS), 2 * summary->sample.count);
}

bool forecast_pays(const Rounds *rounds, const DataSummary *summary) {
  // A prior would weigh more on a sample than it does on all the rows.
  if (rounds->round.count < LEAST_MODELS || rounds->candidates->model.prior) return false;
  size_t rows = dataset_total_rows(&summary->whole.rows.data);
  return !summary->is_sample_all && rows >= LEAST_ROWS_PER_DRAWN_ROW * drawn_rows(summary);
}

static Outcome *outcome_of(const Candidate *candidate) {
  return &candidate->best.head->result.outcome;
}

static bool is_unfinished(const Candidate *candidate) {
  return optimum_is_unfinished(&candidate->best);
}

static Status climb_on_sample(Rounds *rounds, const Problem *sample) {
  Round *round = &rounds->round;
  EmOptions wanted = round->options;
  round->problem = sample;
  round->options.tolerance = DRAWN_TOLERANCE;
  Status status = rounds_run(rounds, ROUND_CARRY, "fitting a larger sample", 1);
  if (!status) status = rounds_repair_nesting(rounds);
  round->options = wanted;
  return status;
}

// A sample's optimum gains as much by chance on the sample as it loses on all the rows. So the
// optimum of all the rows lies midway between its two scores.
static Status forecast_optima(Rounds *rounds, const Problem *whole, double scale) {
  Candidate *all = rounds->candidates, *end = all + rounds->round.count;
  for (Candidate *own = all; own < end; own++)
    own->forecast = scale * optimum_objective(&own->best);
  rounds->round.problem = whole;
  Status status = rounds_run(rounds, ROUND_SCORE, "scoring all rows", 1);
  for (Candidate *own = all; own < end; own++)
    own->forecast = (own->forecast + optimum_objective(&own->best)) / 2;
  return status;
}

static double bic_so_far(const Round *round, const Candidate *candidate) {
  return round_bic(round, candidate, optimum_objective(&candidate->best));
}

// A model without an optimum on the sample has no forecast, and may yet have one on all the rows.
static void choose_first(Rounds *rounds) {
  const Round *round = &rounds->round;
  Candidate *all = rounds->candidates, *end = all + round->count;
  for (Candidate *own = all; own < end; own++) {
    size_t ahead = 0;
    for (const Candidate *other = all; other < end; other++)
      ahead += bic_so_far(round, other) > bic_so_far(round, own);
    own->is_left = is_unfinished(own) && ahead >= FIRST_FINISHED;
  }
}

// NULL if no finished model has a score.
static const Candidate *find_leader(const Round *round) {
  const Candidate *leader = NULL;
  for (const Candidate *own = round->candidates; own < round->candidates + round->count; own++) {
    if (is_unfinished(own) || !optimum_has_score(&own->best)) continue;
    if (!leader || bic_so_far(round, own) > bic_so_far(round, leader)) leader = own;
  }
  return leader;
}

// By how much a finished model has passed its forecast; NaN if that is not known.
static double error_of(const Candidate *candidate) {
  double error = optimum_objective(&candidate->best) - candidate->forecast;
  return isfinite(error) && !is_unfinished(candidate) ? error : NAN;
}

// All forecasts share the luck of the sample, which the finished models show. The next may show
// more than the most so far, by about their mean spacing.
static double find_common_error(const Round *round, int most_groups) {
  double least = INFINITY, most = -INFINITY, count = 0;
  for (const Candidate *own = round->candidates; own < round->candidates + round->count; own++) {
    if (own->model.groups > most_groups || isnan(error_of(own))) continue;
    count++;
    least = fmin(least, error_of(own));
    most = fmax(most, error_of(own));
  }
  return count ? most + (most - least) / fmax(count - 1, 1) : INFINITY;
}

// A spare group settles on a few rows of the sample, and gains more there than it loses elsewhere.
// The same model with fewer spare groups shows by how much each makes a forecast too high.
static double find_excess(const Round *round, const Candidate *own, int leader_groups,
                          double common_error) {
  int spare = own->model.groups - leader_groups;
  for (int fewer = spare - 1; fewer > 0; fewer--) {
    const Candidate *other = round_with_groups(round, own->model, leader_groups + fewer);
    if (!other || isnan(error_of(other))) continue;
    return fmax(common_error - error_of(other), 0) * spare / fewer;
  }
  return 0;
}

static void set_headrooms(Rounds *rounds, int leader_groups, double doubt) {
  const Round *round = &rounds->round;
  double common = find_common_error(round, leader_groups);
  for (Candidate *own = rounds->candidates; own < rounds->candidates + round->count; own++) {
    if (!is_unfinished(own)) continue;
    double excess = isinf(common) ? 0 : find_excess(round, own, leader_groups, common);
    double optimum = own->forecast + common - excess;
    outcome_of(own)->headroom = fmax(optimum - outcome_of(own)->objective, 0) + doubt;
  }
}

// One group more than the leader's may be too faint for the sample to show.
static bool may_win(const Round *round, const Candidate *own, const Candidate *leader) {
  if (!own || !is_unfinished(own)) return false;
  if (!leader || own == round_with_groups(round, leader->model, leader->model.groups + 1))
    return true;
  return round_bic(round, own, optimum_ceiling(&own->best)) >= bic_so_far(round, leader);
}

// A model with spare groups waits for what one with fewer will show.
static bool must_wait(const Round *round, const Candidate *own, const Candidate *leader) {
  for (int groups = own->model.groups - 1; leader && groups > leader->model.groups; groups--)
    if (may_win(round, round_with_groups(round, own->model, groups), leader)) return true;
  return false;
}

// Returns whether any model is still to be finished.
static bool choose_next(Rounds *rounds, double doubt) {
  const Round *round = &rounds->round;
  const Candidate *leader = find_leader(round);
  set_headrooms(rounds, leader ? leader->model.groups : 0, doubt);
  bool is_any_chosen = false;
  for (Candidate *own = rounds->candidates; own < rounds->candidates + round->count; own++) {
    own->is_left = !may_win(round, own, leader) || must_wait(round, own, leader);
    is_any_chosen |= !own->is_left;
  }
  return is_any_chosen;
}

// Test arena->failed afterwards.
static Optimum *copy_optima(const Rounds *rounds, Arena *arena) {
  Optimum *copies = arena_alloc(arena, rounds->round.count, sizeof *copies);
  for (size_t i = 0; i < rounds->round.count && !arena->failed; i++) {
    const Optimum *best = &rounds->candidates[i].best;
    copies[i] = rounds_new_optimum(rounds, arena, &best->mixture.form);
    if (!arena->failed) optimum_copy(&copies[i], best);
  }
  return copies;
}

// A small group may fail on one sample and hold on all the rows.
static void restore_failed(Rounds *rounds, const Optimum *earlier) {
  for (size_t i = 0; i < rounds->round.count; i++)
    if (!optimum_has_score(&rounds->candidates[i].best))
      optimum_copy(&rounds->candidates[i].best, &earlier[i]);
}

// docs/methods.md: Many rows.
Status forecast_carry(Rounds *rounds, const DataSummary *summary, Stream stream) {
  SCOPED Arena arena = {0};
  const Optimum *first_optima = copy_optima(rounds, &arena);
  if (arena.failed) return run_out_of_memory(rounds->run);
  Problem sample;
  SampleDesign design = {.size = drawn_rows(summary), .stream = stream};
  Status status = summary_draw_again(rounds->run, &arena, summary, design, &sample);
  if (status) return status;
  double scale = summary->whole.count / sample.count;
  status = climb_on_sample(rounds, &sample);
  if (!status) status = forecast_optima(rounds, &summary->whole, scale);
  if (status) return status;
  choose_first(rounds);
  restore_failed(rounds, first_optima);
  do status = rounds_run(rounds, ROUND_CARRY, "fitting all rows", 1);
  while (!status && choose_next(rounds, DOUBT * scale));
  return status;
}
