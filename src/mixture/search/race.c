#include "mixture/search/race.h"

#include "mixture/predict/assign.h"
#include "mixture/search/moves.h"
#include <limits.h>
#include <math.h>
#include <string.h>

enum { LEAST_POOL_STARTS = 3, SIBLING_REACH = 3, STAND_IN_REACH = 6 };

// The starts of each kind that a cell makes in one wave, at the default effort.
typedef struct {
  int siblings, splits, removals, exchanges, shakes, reloads;
} Restarts;

static const Restarts ORDINARY = {2, 2, 2, 4, 0, 0}, CONTENDER = {4, 3, 4, 7, 4, 6};

typedef struct {
  Run *run;
  const Wave *wave;
  const Entry *entry;
  Record *record;
  Em *em;
  Status status;
  int heat, turn;
  bool has_improved;
  Stream stream;
  double *values[2], *work; // for the starts that moves make
  int32_t *labels;
} Race;

// Every heat makes the same starts in the same order, and runs its share.
static void enter(Race *race, Start start, int copies) {
  if (race->entry->is_open) start.stream = stream_split(&race->stream, race->turn);
  if (race->turn++ % race->wave->heats != race->heat || race->status) return;
  EmOptions options = race->wave->options;
  options.bar = record_loglik(race->record) + SAME_OPTIMUM;
  Outcome outcome;
  race->status = em_fit(race->run, race->em, &start, &options, &outcome);
  if (race->status || !record_compare(race->record, &outcome, copies, copies)) return;
  mixture_copy(&race->record->mixture, em_mixture(race->em));
  memcpy(race->record->trace, em_trace(race->em), outcome.iterations * sizeof(double));
  if (race->record->origin_labels && race->wave->views)
    record_set_origin(race->record, &start, race->wave->problem->rows.data.rows);
  race->has_improved = true;
}

static bool has_score(const Entry *entry) {
  return record_loglik(&entry->best) > -INFINITY;
}

static size_t row_count(const Race *race) {
  return race->wave->problem->rows.data.rows;
}

// A number of starts at the default effort, scaled to the wave's.
static int shard_of(const Race *race, double starts) {
  return (int)ceil(starts * race->wave->effort / 10);
}

// Where many models pass their partitions around, each need try only some of the pool.
static void enter_pool(Race *race) {
  const Pool *pool = race->entry->pool;
  int count = pool->count, wanted = shard_of(race, fmax(LEAST_POOL_STARTS, 30.0 / pool->users));
  size_t offset = stream_below(&race->stream, count);
  for (int k = 0; k < count && k < wanted; k++) {
    size_t index = k ? 1 + (k + offset) % (count - 1) : 0;
    Start start = {.memberships.labels = pool->labels + index * row_count(race)};
    enter(race, start, pool->copies[index]);
  }
}

// The best model nested in the entry's, if it is fresh and scores higher.
static const Entry *find_nested(const Wave *wave, const Entry *entry) {
  const Entry *best = entry;
  for (const Entry *other = wave->entries; other < wave->entries + wave->count; other++)
    if (record_loglik(&other->best) > record_loglik(&best->best) &&
        model_is_nested(&other->model, &entry->model))
      best = other;
  bool is_higher = record_loglik(&best->best) > record_loglik(&entry->best) + SAME_OPTIMUM;
  return is_higher && best->is_fresh ? best : NULL;
}

static void enter_nested(Race *race) {
  const Entry *nested = find_nested(race->wave, race->entry);
  if (nested) enter(race, (Start){.donor = &nested->best.mixture}, 1);
}

// Infinite for another number of groups. Another structure's partition is worth a try, late.
static double unlikeness(const Model *a, const Model *b) {
  if (a->groups != b->groups) return INFINITY;
  return model_distance(a, b) + (a->structure == b->structure ? 0 : 3);
}

// Partitions that the most similar models have just found.
static void enter_siblings(Race *race, int count) {
  const Wave *wave = race->wave;
  const Model *model = &race->entry->model;
  size_t offset = stream_below(&race->stream, wave->count);
  for (int distance = 1; distance <= SIBLING_REACH; distance++)
    for (size_t k = 0; k < wave->count && count > 0; k++) {
      const Entry *other = &wave->entries[(k + offset) % wave->count];
      if (!other->is_fresh || unlikeness(model, &other->model) != distance) continue;
      uint64_t identity = other->best.head->partition + (model->groups == 1 ? k + 1 : 0);
      if (!record_try_partition(race->record, identity)) continue;
      enter(race, (Start){&other->best.mixture, {.labels = other->best.labels}, {{0}}}, 1);
      count--;
    }
}

static const Entry *find_with_groups(const Wave *wave, Model model, int groups) {
  model.groups = groups;
  model = model_simplified(model, wave->problem->rows.data.columns);
  for (const Entry *other = wave->entries; other < wave->entries + wave->count; other++)
    if (model_equal(&other->model, &model)) return other;
  return NULL;
}

// The group of the given rank by weight among groups first .. groups - 1, with 0 the lightest.
static int group_by_rank(const Mixture *mixture, int first, int rank) {
  for (int g = first;; g++) {
    int lighter = 0;
    for (int h = first; h < mixture->form.groups; h++)
      lighter += mixture->weights[h] < mixture->weights[g] ||
                 (mixture->weights[h] == mixture->weights[g] && h < g);
    if (lighter == rank) return g;
  }
}

// Splits a component of `from`, whose labels are in race->labels. The first attempts cut heavy
// components across their longest axis, and later ones anywhere.
static void enter_split(Race *race, const Mixture *from, int attempt) {
  const Rows *rows = &race->wave->problem->rows;
  int groups = from->form.groups;
  bool is_plain = attempt < groups;
  int group = is_plain ? group_by_rank(from, 0, groups - 1 - attempt)
                       : (int)stream_choose(&race->stream, from->weights, groups, 1);
  size_t view = is_plain ? VIEW_SCALED : stream_below(&race->stream, VIEW_COUNT);
  int rounds = is_plain ? 3 : (int)stream_below(&race->stream, 2);
  Mixture split = move_split(from, group, &race->wave->views[view], rounds, &race->stream,
                             race->labels, race->values[0], race->work);
  for (size_t i = 0; rows->known && i < rows->data.rows; i++)
    if (rows->known[i] >= 0) race->labels[i] = rows->known[i];
  enter(race, (Start){&split, {.labels = race->labels}, {{0}}}, 1);
}

static void enter_splits(Race *race, const Entry *fewer, int count) {
  for (int attempt = 0; attempt < count; attempt++) {
    memcpy(race->labels, fewer->best.labels, row_count(race) * sizeof(int32_t));
    enter_split(race, &fewer->best.mixture, fewer->is_fresh ? attempt : INT_MAX);
  }
}

// Light components go first. Known classes stay.
static void enter_removals(Race *race, const Entry *more, int count) {
  int first = race->wave->problem->rows.known_classes;
  const Mixture *from = &more->best.mixture;
  for (int rank = 0; rank < count && first + rank < from->form.groups; rank++) {
    Mixture rest = move_remove(from, group_by_rank(from, first, rank), race->values[0]);
    enter(race, (Start){.donor = &rest}, 1);
  }
}

// Removes one of the cell's own components, and splits another.
static void enter_exchanges(Race *race, int count) {
  const Rows *rows = &race->wave->problem->rows;
  const Mixture *from = &race->entry->best.mixture;
  int first = rows->known_classes, choices = from->form.groups - first;
  for (int k = 0; k < count && choices > 0 && from->form.groups > 1 && !race->status; k++) {
    bool is_plain = race->entry->is_fresh && k < 2 && k < choices;
    int rank = is_plain ? k : (int)stream_below(&race->stream, choices);
    Mixture rest = move_remove(from, group_by_rank(from, first, rank), race->values[1]);
    race->status = mixture_assign(race->run, rows, &rest, &(Assignment){.labels = race->labels});
    enter_split(race, &rest, is_plain ? 0 : INT_MAX);
  }
}

// On few rows a component holds on to those it was fitted to, so some get a random label.
static void enter_shakes(Race *race, int count) {
  const Record *best = &race->entry->best;
  const int32_t *known = race->wave->problem->rows.known;
  int groups = race->entry->model.groups;
  for (int k = 0; k < count && groups > 1; k++) {
    double share = 0.05 + 0.5 * stream_uniform(&race->stream);
    for (size_t i = 0; i < row_count(race); i++) {
      bool is_shaken = stream_uniform(&race->stream) < share && !(known && known[i] >= 0);
      race->labels[i] = is_shaken ? (int32_t)stream_below(&race->stream, groups) : best->labels[i];
    }
    enter(race, (Start){&best->mixture, {.labels = race->labels}, {{0}}}, 1);
  }
}

// With fewer factors than the data has, each choice among them is an optimum of the same partition.
static void enter_reloads(Race *race, int count) {
  const Model *model = &race->entry->model;
  const Record *best = &race->entry->best;
  bool is_own = model->orientation == LEVEL_FREE;
  int offset = (int)stream_below(&race->stream, model->groups);
  for (int k = 0; k < count; k++) {
    int first = is_own ? (offset + k) % model->groups : 0;
    Mixture reloaded = move_reload(&best->mixture, first, is_own ? first + 1 : model->groups,
                                   &race->stream, race->values[0]);
    enter(race, (Start){&reloaded, {.labels = best->labels}, {{0}}}, 1);
  }
}

static void enter_neighbours(Race *race) {
  const Wave *wave = race->wave;
  const Entry *entry = race->entry;
  int groups = entry->model.groups;
  const Entry *fewer = find_with_groups(wave, entry->model, groups - 1);
  const Entry *more = find_with_groups(wave, entry->model, groups + 1);
  bool is_alone = !fewer && !more, is_keen = entry->is_contender;
  Restarts restarts = is_keen ? CONTENDER : ORDINARY;
  enter_nested(race);
  enter_siblings(race, shard_of(race, restarts.siblings));
  if (fewer && (fewer->is_fresh || is_keen) && has_score(fewer))
    enter_splits(race, fewer, shard_of(race, restarts.splits));
  if (more && more->is_fresh && groups > 1)
    enter_removals(race, more, shard_of(race, restarts.removals));
  if (is_keen || (is_alone && entry->is_fresh))
    enter_exchanges(race, shard_of(race, restarts.exchanges));
  enter_shakes(race, shard_of(race, restarts.shakes));
  if (entry->model.factors) enter_reloads(race, shard_of(race, restarts.reloads));
}

// Where the sample's optimum fails on all the rows, or there is none, other models' optima stand
// in.
static void enter_carried(Race *race) {
  const Wave *wave = race->wave;
  const Entry *entry = race->entry;
  if (entry->is_open && has_score(entry)) enter(race, (Start){.donor = &entry->best.mixture}, 0);
  if (!entry->is_open) enter(race, entry->initial, !has_score(entry));
  if (entry->is_open && entry->model.groups == 1 && !race->has_improved) enter(race, (Start){0}, 1);
  for (int distance = 1, left = 2; entry->is_open && distance <= STAND_IN_REACH; distance++)
    for (const Entry *other = wave->entries; other < wave->entries + wave->count; other++)
      if (left && !race->has_improved && has_score(other) &&
          unlikeness(&entry->model, &other->model) == distance) {
        enter(race, (Start){.donor = &other->best.mixture}, 1);
        left--;
      }
}

bool race_is_due(const Wave *wave, const Entry *entry) {
  if (wave->kind == WAVE_CARRY) return true;
  if (wave->kind == WAVE_POOL) return entry->is_open || entry->is_hint;
  if (!entry->is_open) return false;
  if (wave->kind == WAVE_NESTED) return find_nested(wave, entry) != NULL;
  if (wave->kind == WAVE_CONTEST || entry->is_contender) return entry->is_contender;
  for (const Entry *other = wave->entries; other < wave->entries + wave->count; other++)
    if (other->is_fresh && abs(other->model.groups - entry->model.groups) <= 1) return true;
  return false;
}

static Status describe_record(Race *race, int32_t *work) {
  RecordHead *head = race->record->head;
  Assignment assignment = {.labels = race->wave->views ? race->record->labels : NULL};
  Status status =
      mixture_assign(race->run, &race->wave->problem->rows, &race->record->mixture, &assignment);
  head->summary.log_certainty = assignment.log_certainty;
  head->summary.entropy = assignment.entropy;
  if (assignment.labels)
    head->partition =
        partition_hash(assignment.labels, row_count(race), race->entry->model.groups, work);
  return status;
}

Status race_run(Run *run, const Wave *wave, const Entry *entry, int heat, Record *record) {
  SCOPED Arena arena = {0};
  Race race = {run, wave, entry, record, .heat = heat};
  Form form = record->mixture.form;
  race.stream = stream_split(&wave->stream, model_identity(&entry->model));
  race.em = em_new(run, &arena, wave->problem, &entry->model, wave->options.max_iterations);
  for (int i = 0; i < 2; i++) race.values[i] = arena_doubles(&arena, form_size(form));
  race.work = arena_doubles(&arena, 3 * (size_t)form.columns);
  race.labels =
      arena_alloc(&arena, (wave->views ? row_count(&race) : 0) + form.groups, sizeof(int32_t));
  if (arena.failed) return run_out_of_memory(run);

  if (wave->kind == WAVE_POOL && entry->is_hint)
    enter(&race, entry->initial, 1);
  else if (wave->kind == WAVE_POOL)
    enter_pool(&race);
  else if (wave->kind == WAVE_NEIGHBOURS || wave->kind == WAVE_CONTEST)
    enter_neighbours(&race);
  else if (wave->kind == WAVE_CARRY)
    enter_carried(&race);
  else
    enter_nested(&race);
  return race.status || !race.has_improved ? race.status : describe_record(&race, race.labels);
}
