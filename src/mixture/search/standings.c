#include "mixture/search/standings.h"

#include <math.h>
#include <stdlib.h>

// The contenders are the best two models, and the best of every so many. In a grid of several
// families many are nearly one fit, so their number then grows only as a root.
enum { LEAST_CONTENDERS = 2, MODELS_PER_CONTENDER = 25 };
static const double CONTENDERS_PER_ROOT = 0.75;

// So are further ones, until the contenders' rows times parameters reach this: a few milliseconds,
// which a small grid can spend on searching every model as if it were alone.
static const double CHEAP_WORK = 5e4;

// The finalists are the best two, and the best of every so many.
enum { MODELS_PER_FINALIST = 200 };

// A grid of less work than this takes under a second at the default effort, and has no remote
// model.
static const double LARGE_WORK = 1.5e7;

// None is remote among the best so many, nor within this much work.
enum { LEAST_NEAR = 16 };
static const double NEAR_WORK = 3e6;

// Nor are the best so many of a family with one number of groups. Users ask for those, and the
// others start from them.
enum { NEAR_KIN = 2 };

// A model, and those that are ahead of it.
typedef struct {
  size_t ahead, kin_ahead;
  double work; // its own too
} Standing;

// More effort searches more models in full.
static bool exceeds(const Rounds *rounds, double work, double limit) {
  return work > limit * rounds->round.effort / DEFAULT_EFFORT;
}

static bool is_far(const Rounds *rounds, Standing place) {
  return place.ahead >= LEAST_NEAR && place.kin_ahead >= NEAR_KIN &&
         exceeds(rounds, place.work, NEAR_WORK);
}

static double work_of(const Rounds *rounds, const Candidate *candidate) {
  return (double)rounds->sample_rows * candidate->parameter_count;
}

bool standings_are_needed(const Rounds *rounds) {
  const Round *round = &rounds->round;
  if (round->effort == 1 || rounds->is_thorough || round->count <= 2 * LEAST_NEAR) return false;
  double work = 0;
  for (size_t i = 0; i < round->count; i++) work += work_of(rounds, &rounds->candidates[i]);
  return exceeds(rounds, work, LARGE_WORK);
}

static bool contends(const Rounds *rounds, Standing place) {
  size_t count = rounds->round.count;
  size_t share = count / MODELS_PER_CONTENDER;
  size_t places =
      LEAST_CONTENDERS + (size_t)fmin((double)share, CONTENDERS_PER_ROOT * sqrt((double)count));
  return rounds->is_thorough || place.ahead < places || place.work <= CHEAP_WORK;
}

static size_t kin_of(const Model *model) {
  return (size_t)(model->groups - 1) * MODEL_FAMILIES + model_family(model);
}

static int compare_bics(const void *a, const void *b) {
  const Candidate *own = *(Candidate *const *)a, *other = *(Candidate *const *)b;
  if (own->bic != other->bic) return own->bic < other->bic ? 1 : -1;
  return (own > other) - (own < other);
}

// docs/methods.md: Large grids.
Status standings_mark(Rounds *rounds) {
  SCOPED Arena arena = {0};
  const Round *round = &rounds->round;
  size_t kins = 0;
  Candidate **ranked = arena_alloc(&arena, round->count, sizeof(Candidate *));
  if (!ranked) return run_out_of_memory(rounds->run);
  for (size_t i = 0; i < round->count; i++) {
    ranked[i] = &rounds->candidates[i];
    ranked[i]->bic = round_bic(round, ranked[i], optimum_ceiling(&ranked[i]->best));
    if (kin_of(&ranked[i]->model) >= kins) kins = kin_of(&ranked[i]->model) + 1;
  }
  size_t *kin_counts = arena_alloc(&arena, kins, sizeof *kin_counts);
  if (arena.failed) return run_out_of_memory(rounds->run);
  qsort(ranked, round->count, sizeof(Candidate *), compare_bics);
  for (Standing place = {0}; place.ahead < round->count; place.ahead++) {
    Candidate *own = ranked[place.ahead];
    bool has_score = optimum_has_score(&own->best);
    place.work += work_of(rounds, own);
    place.kin_ahead = kin_counts[kin_of(&own->model)]++;
    own->is_contender = has_score && contends(rounds, place);
    own->is_remote = round->is_tiered && !own->is_contender && is_far(rounds, place);
    own->is_finalist =
        has_score && place.ahead < LEAST_CONTENDERS + round->count / MODELS_PER_FINALIST;
  }
  return STATUS_OK;
}
