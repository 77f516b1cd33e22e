#include "mixture/search/starts.h"

#include "mixture/predict/assign.h"
#include "mixture/search/background.h"
#include "mixture/search/clump.h"
#include "mixture/search/moves.h"
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// The models of one number of groups pass their partitions around, so they divide this many of the
// pool's among them, with a few for each.
enum { POOL_STARTS = 30, LEAST_POOL_STARTS = 3 };

// In steps between models: how far to look for partitions, and for a stand-in on all the rows.
// Another structure is as far as the first of these, so that its partitions are tried last.
enum { SIBLING_REACH = 3, STAND_IN_REACH = 6, STAND_INS = 2 };

// Power steps that bring a direction close to a component's longest axis.
enum { TURNS_TO_LONGEST_AXIS = 3 };

// So many of the lightest components are exchanged first; and an attempt that cuts at random.
enum { PLAIN_EXCHANGES = 2, RANDOM_ATTEMPT = INT_MAX };

// A perturbation relabels a fraction of the rows from this range: from a nudge to nearly a restart.
static const double LEAST_PERTURBED = 0.05, PERTURBED_RANGE = 0.5;

// The starts of each kind that a model makes in one round, at the default effort.
typedef struct {
  int siblings, splits, removals, exchanges, perturbations, redrawn_loadings, swaps;
} Restarts;

static const Restarts REMOTE = {.siblings = 1, .splits = 1, .removals = 1};
// A large grid has partitions enough without perturbations, which gain the least for their time.
static const Restarts NEAR = {.siblings = 2, .splits = 2, .removals = 2, .exchanges = 4};
static const Restarts ORDINARY = {
    .siblings = 2, .splits = 2, .removals = 2, .exchanges = 4, .perturbations = 2};
static const Restarts CONTENDER = {.siblings = 4,
                                   .splits = 3,
                                   .removals = 4,
                                   .exchanges = 7,
                                   .perturbations = 4,
                                   .redrawn_loadings = 6,
                                   .swaps = 6};
static const Restarts FINALIST = {.siblings = 4, .splits = 3, .exchanges = 14};

// A race, with room for the starts that moves make.
typedef struct {
  Race race;
  const Round *round;
  const Candidate *own;
  const Rows *rows;
  double *values[2], *work, *row_work;
  int32_t *labels;
  int *picks;
} Starter;

static double objective_of(const Candidate *candidate) {
  return optimum_objective(&candidate->best);
}

static void enter_warm(Starter *s, const Mixture *warm_start, const int32_t *labels) {
  race_enter(&s->race, (Start){.warm_start = warm_start, .memberships.labels = labels}, false);
}

static void enter_partition(Starter *s, size_t index) {
  Start start = {.memberships.labels = s->own->pool->labels + index * s->rows->data.rows};
  race_enter(&s->race, start, true);
}

// The pool's first partition, and then some of the others.
static void enter_pool(Starter *s) {
  const Pool *pool = s->own->pool;
  int wanted = round_starts(s->round, fmax(LEAST_POOL_STARTS, (double)POOL_STARTS / pool->users));
  size_t offset = stream_below(&s->race.stream, pool->count);
  for (int k = 0; k < pool->count && k < wanted; k++)
    enter_partition(s, k ? 1 + (k + offset) % (pool->count - 1) : 0);
}

const Candidate *starts_find_nested(const Round *round, const Candidate *own) {
  const Candidate *best = own, *end = round->candidates + round->count;
  for (const Candidate *other = round->candidates; other < end; other++)
    if (objective_of(other) > objective_of(best) && model_is_nested(&other->model, &own->model))
      best = other;
  bool is_higher = objective_of(best) > optimum_ceiling(&own->best) + SAME_OPTIMUM;
  return is_higher && best->is_improved ? best : NULL;
}

static void enter_nested(Starter *s) {
  const Candidate *nested = starts_find_nested(s->round, s->own);
  if (nested) enter_warm(s, &nested->best.mixture, NULL);
}

// Infinite for another number of groups.
static double unlikeness(const Model *a, const Model *b) {
  if (a->groups != b->groups) return INFINITY;
  return model_distance(a, b) + (a->structure == b->structure ? 0 : SIBLING_REACH);
}

// Partitions that the most similar models have just found.
static void enter_siblings(Starter *s, int count) {
  const Round *round = s->round;
  const Model *model = &s->own->model;
  size_t offset = stream_below(&s->race.stream, round->count);
  for (int distance = 1; distance <= SIBLING_REACH; distance++)
    for (size_t k = 0; k < round->count && count > 0; k++) {
      const Candidate *other = &round->candidates[(k + offset) % round->count];
      if (!other->is_improved || unlikeness(model, &other->model) != distance) continue;
      // One group has one partition, so there it is the parameters that are new.
      uint64_t identity = other->best.head->partition + (model->groups == 1 ? k + 1 : 0);
      if (!optimum_try_partition(s->race.best, identity)) continue;
      enter_warm(s, &other->best.mixture, other->best.labels);
      count--;
    }
}

// The group of the given rank by weight among groups first .. groups - 1, with 0 the lightest.
static int group_by_rank(const Mixture *mixture, int first, int rank) {
  const double *weights = mixture_weights(mixture);
  for (int g = first;; g++) {
    int lighter = 0;
    for (int h = first; h < mixture->form.groups; h++)
      lighter += weights[h] < weights[g] || (weights[h] == weights[g] && h < g);
    if (lighter == rank) return g;
  }
}

static void restore_known_labels(Starter *s) {
  const int32_t *known = s->rows->known;
  if (!known) return;
  for (size_t i = 0; i < s->rows->data.rows; i++)
    if (known[i] >= 0) s->labels[i] = known[i];
}

// Splits a component of `from`, whose labels are in s->labels. The first attempts cut heavy
// components across their longest axis, and later ones anywhere.
static void enter_split(Starter *s, const Mixture *from, int attempt) {
  Stream *stream = &s->race.stream;
  int groups = from->form.groups;
  bool is_plain = attempt < groups;
  int group = is_plain ? group_by_rank(from, 0, groups - 1 - attempt)
                       : (int)stream_choose(stream, mixture_weights(from), groups, 1);
  size_t view = is_plain ? VIEW_SCALED : stream_below(stream, VIEW_COUNT);
  int turns = is_plain ? TURNS_TO_LONGEST_AXIS : (int)stream_below(stream, 2);
  Mixture doubled = move_double(from, group, s->picks, s->values[0]);
  for (size_t i = 0; i < s->rows->data.rows; i++)
    if (s->labels[i] == groups) s->labels[i]++; // the background stays last
  move_split_labels(&s->round->views[view], group, groups, turns, stream, s->labels, s->work);
  restore_known_labels(s);
  enter_warm(s, &doubled, s->labels);
}

// Makes a new group of some rows in the background of `from`, whose labels are in s->labels.
static void enter_recruits(Starter *s, const Mixture *from) {
  const View *view = &s->round->views[VIEW_SCALED];
  if (!background_recruit(view, from->form.groups, &s->race.stream, s->labels, s->row_work)) return;
  Mixture doubled = move_double(from, 0, s->picks, s->values[0]);
  enter_warm(s, &doubled, s->labels);
}

static void enter_splits(Starter *s, const Candidate *fewer, int count) {
  int recruits = form_background(&fewer->best.mixture.form) ? count : 0;
  for (int attempt = 0; attempt < recruits; attempt++) {
    memcpy(s->labels, fewer->best.labels, s->rows->data.rows * sizeof(int32_t));
    enter_recruits(s, &fewer->best.mixture);
  }
  for (int attempt = 0; attempt < count; attempt++) {
    memcpy(s->labels, fewer->best.labels, s->rows->data.rows * sizeof(int32_t));
    enter_split(s, &fewer->best.mixture, fewer->is_improved ? attempt : RANDOM_ATTEMPT);
  }
}

// Light components go first. Known classes stay.
static void enter_removals(Starter *s, const Candidate *more, int count) {
  int first = s->rows->known_classes;
  const Mixture *from = &more->best.mixture;
  for (int rank = 0; rank < count && first + rank < from->form.groups; rank++) {
    Mixture rest = move_remove(from, group_by_rank(from, first, rank), s->picks, s->values[0]);
    enter_warm(s, &rest, NULL);
  }
}

// Removes one of the model's own groups, and splits another or recruits from the background.
static void enter_exchanges(Starter *s, int count) {
  const Mixture *from = &s->own->best.mixture;
  int first = s->rows->known_classes, choices = from->form.groups - first;
  if (choices == 0 || from->form.groups == 1) return;
  for (int k = 0; k < count && !s->race.status; k++) {
    bool is_plain = s->own->is_improved && k < PLAIN_EXCHANGES && k < choices;
    int rank = is_plain ? k : (int)stream_below(&s->race.stream, choices);
    Mixture rest = move_remove(from, group_by_rank(from, first, rank), s->picks, s->values[1]);
    s->race.status =
        mixture_assign(s->race.run, s->rows, &rest, &(Assignment){.labels = s->labels});
    if (form_background(&rest.form) && k % 2 == 1)
      enter_recruits(s, &rest);
    else
      enter_split(s, &rest, is_plain ? 0 : RANDOM_ATTEMPT);
  }
}

// On few rows a component holds on to those it was fitted to, so some get a random label.
static void enter_perturbations(Starter *s, int count) {
  Stream *stream = &s->race.stream;
  const Optimum *best = &s->own->best;
  const int32_t *known = s->rows->known;
  int groups = s->own->model.groups;
  if (groups == 1) return;
  for (int k = 0; k < count; k++) {
    double fraction = LEAST_PERTURBED + PERTURBED_RANGE * stream_uniform(stream);
    for (size_t i = 0; i < s->rows->data.rows; i++) {
      bool is_moved = stream_uniform(stream) < fraction && !(known && known[i] >= 0);
      if (best->labels[i] == groups) is_moved = false; // a wild row would wreck any group
      s->labels[i] = is_moved ? (int32_t)stream_below(stream, groups) : best->labels[i];
    }
    enter_warm(s, &best->mixture, s->labels);
  }
}

static void enter_redrawn_loadings(Starter *s, int count) {
  const Model *model = &s->own->model;
  const Optimum *best = &s->own->best;
  int offset = (int)stream_below(&s->race.stream, model->groups);
  for (int k = 0; k < count; k++) {
    Mixture redrawn = move_redraw(&best->mixture, model, offset + k, &s->race.stream, s->values[0]);
    enter_warm(s, &redrawn, best->labels);
  }
}

// Two groups change places, and so take each other's held values.
static void enter_swaps(Starter *s, int count) {
  const Mixture *from = &s->own->best.mixture;
  int groups = from->form.groups, first = s->rows->known_classes, choices = groups - first;
  for (int k = 0; k < count && k < choices * (choices - 1); k++) {
    int a = (int)stream_below(&s->race.stream, choices);
    int b = (a + 1 + (int)stream_below(&s->race.stream, choices - 1)) % choices;
    for (int g = 0; g < groups; g++) s->picks[g] = g;
    s->picks[first + a] = first + b;
    s->picks[first + b] = first + a;
    Mixture swapped = mixture_pick(from, s->picks, groups, s->values[0]);
    enter_warm(s, &swapped, NULL);
  }
}

static Restarts restarts_of(const Round *round, const Candidate *candidate) {
  if (round->kind == ROUND_FINAL) return FINALIST;
  if (candidate->is_contender) return CONTENDER;
  if (candidate->is_remote && round->kind != ROUND_RESCUE) return REMOTE;
  return round->is_tiered ? NEAR : ORDINARY;
}

// docs/methods.md: The search.
static void enter_neighbours(Starter *s) {
  const Candidate *own = s->own;
  int groups = own->model.groups;
  const Candidate *fewer = round_with_groups(s->round, own->model, groups - 1);
  const Candidate *more = round_with_groups(s->round, own->model, groups + 1);
  bool is_alone = !fewer && !more;
  Restarts restarts = restarts_of(s->round, own);
  enter_nested(s);
  enter_siblings(s, round_starts(s->round, restarts.siblings));
  if (fewer && (fewer->is_improved || own->is_contender) && optimum_has_score(&fewer->best))
    enter_splits(s, fewer, round_starts(s->round, restarts.splits));
  if (more && more->is_improved && groups > 1)
    enter_removals(s, more, round_starts(s->round, restarts.removals));
  if (own->is_contender || (is_alone && own->is_improved))
    enter_exchanges(s, round_starts(s->round, restarts.exchanges));
  enter_perturbations(s, round_starts(s->round, restarts.perturbations));
  if (own->model.factors)
    enter_redrawn_loadings(s, round_starts(s->round, restarts.redrawn_loadings));
  if (s->race.matcher.held) enter_swaps(s, round_starts(s->round, restarts.swaps));
}

// Where the sample's optimum fails on all the rows, or there is none, other models' stand in.
static void enter_stand_ins(Starter *s) {
  const Round *round = s->round;
  int left = STAND_INS;
  if (s->own->model.groups == 1) enter_warm(s, NULL, NULL);
  for (int distance = 1; distance <= STAND_IN_REACH; distance++)
    for (size_t i = 0; i < round->count && left && !s->race.has_improved; i++) {
      const Candidate *other = &round->candidates[i];
      if (!optimum_has_score(&other->best) || unlikeness(&s->own->model, &other->model) != distance)
        continue;
      enter_warm(s, &other->best.mixture, NULL);
      left--;
    }
}

// docs/methods.md: The search.
static void enter_on_all_rows(Starter *s) {
  const Candidate *own = s->own;
  bool has_score = optimum_has_score(&own->best);
  if (!own->is_searched) {
    race_enter(&s->race, own->initial, !has_score);
    return;
  }
  if (has_score) race_enter(&s->race, (Start){.warm_start = &own->best.mixture}, false);
  if (!s->race.has_improved) enter_stand_ins(s);
}

// The group without which the others explain the rows best.
static int find_spare_group(Starter *s, const Mixture *from) {
  int spare = s->rows->known_classes;
  double best = -INFINITY;
  for (int g = spare; g < from->form.groups && !s->race.status; g++) {
    Mixture rest = move_remove(from, g, s->picks, s->values[1]);
    Assignment assignment = {0};
    s->race.status = mixture_assign(s->race.run, s->rows, &rest, &assignment);
    if (assignment.loglik > best) spare = g;
    best = fmax(best, assignment.loglik);
  }
  return spare;
}

// docs/methods.md: Rare groups.
static void enter_clump(Starter *s, Arena *arena) {
  Race *race = &s->race;
  const Mixture *from = &s->own->best.mixture;
  Clump clump;
  race->status = clump_find(race->run, arena, s->rows, from, race->stream, &clump);
  if (race->status || !clump.is_found) return;
  Mixture rest = move_remove(from, find_spare_group(s, from), s->picks, s->values[1]);
  if (!race->status)
    race->status = mixture_assign(race->run, s->rows, &rest, &(Assignment){.labels = s->labels});
  clump_recruit(&clump, s->rows, rest.form.groups, s->labels);
  Mixture doubled = move_double(&rest, 0, s->picks, s->values[0]);
  enter_warm(s, &doubled, s->labels);
}

// A rare group may make a contender of the model with one group more than a contender.
static bool may_take_clump(const Round *round, const Candidate *candidate) {
  int groups = candidate->model.groups;
  if (!optimum_has_score(&candidate->best) || groups == 1) return false;
  if (groups == round->problem->rows.known_classes) return false;
  const Candidate *fewer = round_with_groups(round, candidate->model, groups - 1);
  return candidate->is_improved && (candidate->is_contender || (fewer && fewer->is_contender));
}

static bool has_improved_neighbour(const Round *round, const Candidate *candidate) {
  for (size_t i = 0; i < round->count; i++) {
    const Candidate *other = &round->candidates[i];
    if (other->is_improved && abs(other->model.groups - candidate->model.groups) <= 1) return true;
  }
  return false;
}

bool starts_are_due(const Round *round, const Candidate *candidate) {
  RoundKind kind = round->kind;
  if (kind == ROUND_CARRY) return !candidate->is_left;
  if (kind == ROUND_SCORE) return optimum_has_score(&candidate->best);
  if (!candidate->is_searched) return kind == ROUND_POOL && candidate->is_hint;
  if (kind == ROUND_SCOUT) return true;
  if (kind == ROUND_POOL) return !candidate->is_remote;
  if (kind == ROUND_RESCUE) return !optimum_has_score(&candidate->best);
  if (kind == ROUND_CONTEST) return candidate->is_contender;
  if (kind == ROUND_FINAL) return candidate->is_finalist;
  if (kind == ROUND_NESTED) return starts_find_nested(round, candidate) != NULL;
  if (kind == ROUND_CLUMPS) return may_take_clump(round, candidate);
  return candidate->is_contender || has_improved_neighbour(round, candidate);
}

Status starts_race(Run *run, const Round *round, const Candidate *candidate, int task,
                   Optimum *best) {
  SCOPED Arena arena = {0};
  const Form *form = &best->mixture.form;
  Starter s = {
      .race = {.run = run, .round = round, .candidate = candidate, .best = best, .task = task},
      .round = round,
      .own = candidate,
      .rows = &round->problem->rows};
  race_open(&s.race, &arena);
  bool is_among_neighbours = round->kind >= ROUND_NEIGHBOURS && round->kind <= ROUND_FINAL;
  if (is_among_neighbours || round->kind == ROUND_CLUMPS) {
    for (int i = 0; i < 2; i++) s.values[i] = arena_doubles(&arena, form->size);
    s.labels = arena_alloc(&arena, s.rows->data.rows, sizeof(int32_t));
  }
  if (is_among_neighbours) {
    s.work = arena_doubles(&arena, 3 * (size_t)round->views[VIEW_SCALED].columns);
    if (form_background(form)) s.row_work = arena_doubles(&arena, 2 * s.rows->data.rows);
  }
  s.picks = arena_alloc(&arena, form->components, sizeof *s.picks);
  if (arena.failed) return run_out_of_memory(run);

  if (round->kind == ROUND_POOL && candidate->is_hint)
    race_enter(&s.race, candidate->initial, true);
  else if (round->kind == ROUND_SCOUT)
    enter_partition(&s, stream_below(&s.race.stream, candidate->pool->count));
  else if (round->kind == ROUND_POOL)
    enter_pool(&s);
  else if (round->kind == ROUND_CARRY)
    enter_on_all_rows(&s);
  else if (round->kind == ROUND_NESTED)
    enter_nested(&s);
  else if (round->kind == ROUND_CLUMPS)
    enter_clump(&s, &arena);
  else
    enter_neighbours(&s);
  return race_close(&s.race, s.picks);
}
