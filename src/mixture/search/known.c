#include "mixture/search/known.h"

#include "mixture/known/climb.h"
#include "mixture/search/moves.h"
#include "mixture/search/starts.h"
#include <math.h>

// At the default effort: the starts from new loadings in each round, of a contender and of another.
enum { CONTENDER_REDRAWS = 4, OTHER_REDRAWS = 2 };

// A model with up to this many has the most choices among them, and its starts cost the least.
enum { FEW_FACTORS = 4 };

enum { RESTART_ROUNDS = 3 };

typedef struct {
  Run *run;
  const Round *round;
  const Candidate *own;
  Optimum *best;
  const Mixture *rival; // the best so far, or NULL
  Climb *climb;
  Stream stream;
  int task, turn;
  Status status;
} KnownRace;

// Each of a candidate's tasks enters the same starts in the same order, and runs its share.
static void enter(KnownRace *race, const Mixture *warm_start, bool is_independent) {
  int turn = race->turn++;
  if (turn % race->round->tasks != race->task || race->status) return;
  Start start = {.warm_start = warm_start, .stream = stream_split(&race->stream, turn)};
  EmOptions options = race->round->options;
  options.bar = optimum_objective(race->best) + SAME_OPTIMUM;
  if (race->own->is_hint) options.max_iterations = 1;
  Outcome outcome;
  race->status = climb_run(race->run, race->climb, &start, race->rival, &options, &outcome);
  if (race->status || !optimum_compare(race->best, &outcome, is_independent, is_independent))
    return;
  climb_report(race->climb, &outcome, &race->best->mixture, race->best->trace);
  race->rival = &race->best->mixture;
}

// A start cannot better a model whose only maximum is that of probabilistic PCA.
static bool has_one_maximum(const Model *model) {
  return model->shape == LEVEL_NONE &&
         (model->orientation == LEVEL_FREE || model->volume == LEVEL_SHARED);
}

// Two models that differ only in their volumes have nearly the same optima. So one of them is
// searched, and the other follows it: the one whose volumes go with its shapes leads.
static const Candidate *find_leader(const Round *round, const Candidate *own) {
  Model leader = own->model;
  if (leader.shape == LEVEL_NONE || leader.volume == leader.shape || own->is_hint) return NULL;
  leader.volume = leader.shape;
  return round_find(round, &leader);
}

static bool is_untried(const Candidate *candidate) {
  return candidate->best.head->result.starts == 0;
}

static void enter_first(KnownRace *race) {
  const Candidate *leader = find_leader(race->round, race->own);
  bool follows = leader && optimum_has_score(&leader->best);
  enter(race, follows ? &leader->best.mixture : race->own->initial.warm_start, true);
}

// The same model with the next fewer factors (side -1) or the next more (1), if it has just
// improved.
static const Candidate *find_neighbour(const Round *round, const Candidate *own, int side) {
  const Candidate *nearest = NULL;
  for (const Candidate *other = round->candidates; other < round->candidates + round->count;
       other++) {
    int gap = side * (other->model.factors - own->model.factors);
    bool is_same = gap > 0 && model_distance(&other->model, &own->model) == gap;
    if (is_same && (!nearest || gap < model_distance(&nearest->model, &own->model)))
      nearest = other;
  }
  return nearest && nearest->is_improved && !has_one_maximum(&own->model) ? nearest : NULL;
}

static void enter_neighbours(KnownRace *race) {
  for (int side = -1; side <= 1; side += 2) {
    const Candidate *neighbour = find_neighbour(race->round, race->own, side);
    if (neighbour) enter(race, &neighbour->best.mixture, false);
  }
}

static void enter_redrawn(KnownRace *race, double *values) {
  const Model *model = &race->own->model;
  int redraws = race->own->is_contender ? CONTENDER_REDRAWS : OTHER_REDRAWS;
  int count = round_starts(race->round, redraws);
  int offset = (int)stream_below(&race->stream, model->groups);
  race->best->head->tried.count++; // of contests, as there is no other partition to try
  for (int k = 0; k < count; k++) {
    Mixture redrawn =
        move_redraw(&race->own->best.mixture, model, offset + k, &race->stream, values);
    enter(race, &redrawn, false);
  }
}

static bool is_contested(const Candidate *own) {
  bool has_few = own->model.factors <= FEW_FACTORS && optimum_has_score(&own->best);
  bool is_new = own->is_improved || own->best.head->tried.count == 0;
  return (own->is_contender || (has_few && is_new)) && !has_one_maximum(&own->model);
}

bool known_starts_are_due(const Round *round, const Candidate *candidate) {
  const Candidate *leader = find_leader(round, candidate);
  if (round->kind == ROUND_POOL) return is_untried(candidate) && !(leader && is_untried(leader));
  if (candidate->is_hint || is_untried(candidate)) return false;
  if (round->kind == ROUND_CONTEST) return is_contested(candidate);
  if (starts_find_nested(round, candidate)) return true;
  return round->kind == ROUND_NEIGHBOURS &&
         (find_neighbour(round, candidate, -1) || find_neighbour(round, candidate, 1));
}

Status known_starts_race(Run *run, const Round *round, const Candidate *candidate, int task,
                         Optimum *best) {
  SCOPED Arena arena = {0};
  KnownRace race = {
      .run = run,
      .round = round,
      .own = candidate,
      .best = best,
      .rival = optimum_has_score(best) ? &candidate->best.mixture : NULL,
      .climb = climb_new(&arena, round->classes, &candidate->model, round->options.max_iterations),
      .stream = stream_split(&round->stream, model_identity(&candidate->model)),
      .task = task};
  double *values = arena_doubles(&arena, best->mixture.form.size);
  if (arena.failed) return run_out_of_memory(run);
  const Candidate *nested = starts_find_nested(round, candidate);
  if (round->kind == ROUND_POOL) enter_first(&race);
  if (round->kind == ROUND_CONTEST) enter_redrawn(&race, values);
  if (round->kind == ROUND_NEIGHBOURS) enter_neighbours(&race);
  if (nested && round->kind != ROUND_POOL) enter(&race, &nested->best.mixture, false);
  return race.status;
}

// The first round starts the leaders, and the third their followers.
static Status run_rounds(Rounds *rounds) {
  int restarts = rounds->round.effort > 1 ? RESTART_ROUNDS : 0;
  Status status = rounds_run(rounds, ROUND_POOL, "fitting the classes", 1);
  if (!status)
    status = rounds_run(rounds, ROUND_NEIGHBOURS, "restarting from neighbours", restarts);
  if (!status) status = rounds_run(rounds, ROUND_POOL, "fitting the classes", 1);
  if (!status) status = rounds_run(rounds, ROUND_CONTEST, "restarting the best cells", restarts);
  return status ? status : rounds_repair_nesting(rounds);
}

// docs/methods.md: Factor models of known classes.
Status known_search(Rounds *rounds, const DataSummary *summary) {
  SCOPED Arena arena = {0};
  Classes classes;
  Status status = classes_take(rounds->run, &arena, summary, &classes);
  if (status) return status;
  for (size_t i = 0; i < rounds->round.count; i++)
    classes_prepare(&arena, &classes, &rounds->candidates[i].model, rounds->stream);
  if (arena.failed) return run_out_of_memory(rounds->run);
  rounds->round.problem = classes.problem;
  rounds->round.classes = &classes;
  status = run_rounds(rounds);
  rounds->round.classes = NULL;
  return status;
}
