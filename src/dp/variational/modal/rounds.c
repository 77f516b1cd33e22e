#include "dp/variational/modal/rounds.h"

#include "data/dataset.h"
#include "data/sample.h"
#include "mixture/predict/assign.h"
#include "parallel/threads.h"
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
  MARGIN_PASSES = 12,   // a move must gain more than so many passes might have without it
  MOST_BIRTHS = 16,     // in one round
  MOST_CLUSTERS = 1000, // that a finite mixture has
  NEWBORN_ROWS = 2,     // which keep a new cluster's stick above any discount
};

// A row is outlying if the chance of one so far out, among all the rows, is below this.
static const double OUTLYING_CHANCE = 0.01;

// One proposal for each cluster.
typedef struct {
  Survey survey;
  Move move;
  int count;
  Proposal *each;
  Arena arena;
} Proposals;

void rounds_close(Rounds *rounds) {
  arena_release(&rounds->scout_arena);
  arena_release(&rounds->best_arena);
}

// The start may live in the best's arena.
static Status try_from(Rounds *rounds, Candidate trial, double bar, bool *kept) {
  SCOPED Arena arena = {0};
  Climb climb = rounds->climb;
  climb.bar = bar;
  climb.stream = stream_next(&rounds->stream);
  int recorded = climb.records->count;
  Status status = ascent_climb(rounds->run, &arena, &rounds->scope, &climb, &trial);
  if (status || !(trial.bound > bar)) {
    climb.records->count = recorded;
    return status;
  }
  Arena former = rounds->best_arena;
  rounds->best_arena = arena;
  arena = former;
  rounds->best = trial;
  *kept = true;
  return STATUS_OK;
}

// docs/dirichlet-methods.md: Variational inference.
static Status judge_trial(Rounds *rounds, Candidate trial, bool *kept) {
  if (trial.model.groups > MOST_CLUSTERS) return STATUS_OK;
  return try_from(rounds, trial, rounds->best.bound + MARGIN_PASSES * rounds->climb.tolerance,
                  kept);
}

static Status drop_lightest(Rounds *rounds) {
  Candidate *best = &rounds->best;
  int *order = arena_alloc(&rounds->best_arena, best->model.groups, sizeof *order);
  if (!order) return run_out_of_memory(rounds->run);
  mixture_order_by_weight(&best->mixture, 0, order);
  *best = candidate_pick(&rounds->best_arena, best, order, best->model.groups - 1);
  return rounds->best_arena.failed ? run_out_of_memory(rounds->run) : STATUS_OK;
}

Status rounds_enter(Rounds *rounds, const Scope *scope) {
  rounds->scope = *scope;
  rounds->climb.records->count = 0;
  rounds->climb.records->passes = 0;
  bool is_sound = false;
  Status status = try_from(rounds, rounds->best, -INFINITY, &is_sound);
  while (!status && !is_sound && rounds->best.model.groups > 1) {
    status = drop_lightest(rounds);
    if (!status) status = try_from(rounds, rounds->best, -INFINITY, &is_sound);
  }
  if (status) return status;
  if (!is_sound)
    return run_fail(rounds->run, STATUS_INVALID,
                    "even one cluster collapses on these rows; leave out wild or equal ones");
  arena_release(&rounds->scout_arena);
  return scout_draw(rounds->run, &rounds->scout_arena, scope, stream_next(&rounds->stream),
                    &rounds->scout);
}

Status rounds_converge(Rounds *rounds) {
  if (rounds->best.converged) return STATUS_OK;
  bool has_risen = false;
  Status status = try_from(rounds, rounds->best, rounds->best.bound, &has_risen);
  if (!has_risen) rounds->best.converged = true;
  return status;
}

static void close_proposals(Proposals *proposals) {
  for (int c = 0; c < proposals->count; c++) arena_release(&proposals->each[c].arena);
  arena_release(&proposals->arena);
}

#define PROPOSALS __attribute__((cleanup(close_proposals))) Proposals

static Status propose_one(Run *run, void *context, size_t cluster, int worker) {
  (void)worker;
  Proposals *proposals = context;
  return proposals->move(run, &proposals->survey, (int)cluster, &proposals->each[cluster]);
}

static Status propose(Rounds *rounds, Proposals *proposals) {
  const Candidate *best = &rounds->best;
  proposals->each = arena_alloc(&proposals->arena, best->model.groups, sizeof(Proposal));
  if (!proposals->each) return run_out_of_memory(rounds->run);
  proposals->count = best->model.groups;
  proposals->survey.scout = &rounds->scout;
  proposals->survey.current = best;
  proposals->survey.is_coarse = rounds->is_coarse;
  proposals->survey.stream = stream_next(&rounds->stream);
  Status status =
      scout_label(rounds->run, &proposals->arena, &best->mixture, &rounds->stream, &rounds->scout);
  return status ? status
                : parallel_for(rounds->run, NULL, proposals->count, propose_one, proposals);
}

static bool is_free(const Proposal *proposal, const Proposal *const *replacing) {
  for (int k = 0; k < proposal->count; k++)
    if (replacing[proposal->clusters[k]]) return false;
  return true;
}

// Takes up to `most` proposals that share no cluster, the best first. Says for each cluster which
// of them replaces it, and returns their number.
static int choose_proposals(const Proposals *proposals, int most, const Proposal **replacing) {
  int chosen = 0;
  for (; chosen < most; chosen++) {
    const Proposal *best = NULL;
    for (const Proposal *own = proposals->each; own < proposals->each + proposals->count; own++)
      if (own->gain > (best ? best->gain : 0) && is_free(own, replacing)) best = own;
    if (!best) break;
    for (int k = 0; k < best->count; k++) replacing[best->clusters[k]] = best;
  }
  return chosen;
}

// Returns the number of clusters that the trial has then.
static int append_found(const Proposal *proposal, const Mixture *current, int first, Mixture *to) {
  const Mixture *found = &proposal->found.mixture;
  double weight = 0;
  for (int k = 0; k < proposal->count; k++)
    weight += mixture_weights(current)[proposal->clusters[k]];
  for (int g = 0; g < found->form.groups; g++) {
    mixture_copy_group(to, first + g, found, g);
    mixture_weights(to)[first + g] *= weight;
  }
  return first + found->form.groups;
}

// Test arena->failed afterwards.
static Candidate assemble(Arena *arena, const Candidate *current,
                          const Proposal *const *replacing) {
  Ellipsoids all = ellipsoids_of(&current->mixture);
  int clusters = 0, factors = all.rank ? 1 : 0;
  for (int c = 0; c < all.groups; c++) {
    const Proposal *own = replacing[c];
    factors = (int)fmax(factors, own ? own->found.model.factors : bound_count_factors(&all, c));
    if (!own) clusters++;
    if (own && own->clusters[0] == c) clusters += own->found.model.groups;
  }
  Candidate trial = candidate_blank(arena, current, clusters, factors);
  if (arena->failed) return trial;
  for (int c = 0, next = 0; c < all.groups; c++)
    if (!replacing[c])
      mixture_copy_group(&trial.mixture, next++, &current->mixture, c);
    else if (replacing[c]->clusters[0] == c)
      next = append_found(replacing[c], &current->mixture, next, &trial.mixture);
  return trial;
}

static Status try_proposals(Rounds *rounds, Proposals *proposals, int most, int *tried,
                            bool *kept) {
  Arena *arena = &proposals->arena;
  const Proposal **replacing = arena_alloc(arena, proposals->count, sizeof(Proposal *));
  if (!replacing) return run_out_of_memory(rounds->run);
  *tried = choose_proposals(proposals, most, replacing);
  if (*tried == 0) return STATUS_OK;
  Candidate trial = assemble(arena, &rounds->best, replacing);
  return arena->failed ? run_out_of_memory(rounds->run) : judge_trial(rounds, trial, kept);
}

// If the proposals fail together, the best one is tried alone.
Status rounds_try_move(Rounds *rounds, Move move, bool *kept) {
  PROPOSALS proposals = {.move = move};
  int tried = 0;
  bool is_kept = false;
  Status status = propose(rounds, &proposals);
  if (!status) status = try_proposals(rounds, &proposals, proposals.count, &tried, &is_kept);
  if (!status && !is_kept && tried > 1)
    status = try_proposals(rounds, &proposals, 1, &tried, &is_kept);
  *kept |= is_kept;
  return status;
}

Status rounds_apply_move(Rounds *rounds, Move move) {
  PROPOSALS proposals = {.move = move};
  Arena *arena = &rounds->best_arena;
  Status status = propose(rounds, &proposals);
  const Proposal **replacing = arena_alloc(arena, proposals.count, sizeof(Proposal *));
  if (status || !replacing) return status ? status : run_out_of_memory(rounds->run);
  choose_proposals(&proposals, proposals.count, replacing);
  Candidate changed = assemble(arena, &rounds->best, replacing);
  rounds->best.model = changed.model;
  rounds->best.mixture = changed.mixture;
  return arena->failed ? run_out_of_memory(rounds->run) : STATUS_OK;
}

Status rounds_try_model(Rounds *rounds, Model model, bool *kept) {
  PROPOSALS proposals = {.move = move_to_other_model, .survey.other = model};
  Status status = propose(rounds, &proposals);
  double gain = 0;
  for (int c = 0; c < proposals.count; c++) gain += proposals.each[c].gain;
  if (status || !(gain > 0)) return status;
  return judge_trial(rounds, (Candidate){.model = model, .mixture = rounds->best.mixture}, kept);
}

Status rounds_try_fewer_factors(Rounds *rounds, bool *kept) {
  SCOPED Arena arena = {0};
  Ellipsoids all = ellipsoids_of(&rounds->best.mixture);
  double *counts = arena_doubles(&arena, all.groups);
  if (!counts) return run_out_of_memory(rounds->run);
  for (int g = 0; g < all.groups; g++) counts[g] = bound_count_factors(&all, g);
  Candidate trial = rounds->best;
  trial.model.factors = (int)fmax(1, gsl_stats_select(counts, 1, all.groups, (all.groups - 1) / 2));
  return trial.model.factors < all.rank ? judge_trial(rounds, trial, kept) : STATUS_OK;
}

// Gives the row of the lowest density as the only one of `drawn`.
static Status find_worst_row(Rounds *rounds, Arena *arena, Drawn *drawn) {
  const Rows *rows = &rounds->scope.problem.rows;
  *drawn = (Drawn){.count = 1, .width = DRAWN_CELLS + rows->data.columns};
  drawn->values = arena_doubles(arena, drawn->width);
  Assignment wanted = {.log_density = arena_doubles(arena, rows->data.rows)};
  if (arena->failed) return run_out_of_memory(rounds->run);
  Status status = mixture_assign(rounds->run, rows, &rounds->best.mixture, &wanted);
  if (status) return status;
  if (rows->weights)
    for (size_t i = 0; i < rows->data.rows; i++)
      if (rows->weights[i] < 1) wanted.log_density[i] = INFINITY;
  dataset_extreme(&rows->data, wanted.log_density, -1, drawn->values + DRAWN_CELLS);
  drawn->values[DRAWN_WEIGHT] = 1;
  return STATUS_OK;
}

// The row that is explained worst.
typedef struct {
  Drawn drawn;
  int32_t cluster;
  double distance, cells;
} Stray;

static Status find_stray(Rounds *rounds, Arena *arena, Stray *stray) {
  const Rows *all = &rounds->scope.problem.rows;
  Rows row = {.other_columns = all->other_columns, .levels = all->levels};
  Assignment wanted = {.labels = &stray->cluster,
                       .answers = {.distances = &stray->distance, .dimensions = &stray->cells}};
  Status status = find_worst_row(rounds, arena, &stray->drawn);
  if (!status) status = sample_store(rounds->run, arena, &stray->drawn, &row);
  return status ? status : mixture_assign(rounds->run, &row, &rounds->best.mixture, &wanted);
}

// `df` is NULL for a Gaussian.
static bool is_outlying(const Rounds *rounds, const Stray *stray, const double *df) {
  if (stray->cells == 0) return false;
  double chance = df ? gsl_cdf_fdist_Q(stray->distance / stray->cells, stray->cells, *df)
                     : gsl_cdf_chisq_Q(stray->distance, stray->cells);
  return chance * rounds->scope.problem.count < OUTLYING_CHANCE;
}

// The new cluster is its parent, moved to the row. Test arena->failed afterwards.
static Candidate give_birth(Arena *arena, const Rounds *rounds, int parent, const double *cells) {
  const Candidate *best = &rounds->best;
  int last = best->model.groups;
  Candidate trial = candidate_blank(arena, best, last + 1, best->model.factors);
  if (arena->failed) return trial;
  for (int g = 0; g <= last; g++)
    mixture_copy_group(&trial.mixture, g, &best->mixture, g < last ? g : parent);
  mixture_weights(&trial.mixture)[last] = NEWBORN_ROWS / rounds->scope.problem.count;
  Ellipsoids all = ellipsoids_of(&trial.mixture);
  for (int j = 0; j < all.columns; j++)
    if (!isnan(cells[j])) ellipsoid_mean(&all, last)[j] = cells[j];
  return trial;
}

// Tails that cover the row may have no other use, and then the trial is without them.
static Status try_birth(Rounds *rounds, bool may_drop_tails, bool *kept) {
  SCOPED Arena arena = {0};
  Stray stray = {0};
  Status status = find_stray(rounds, &arena, &stray);
  if (status) return status;
  const double *df = mixture_parameter(&rounds->best.mixture, "df", stray.cluster);
  bool is_covered = !is_outlying(rounds, &stray, df);
  if (is_covered && !(may_drop_tails && is_outlying(rounds, &stray, NULL))) return STATUS_OK;
  Candidate trial = give_birth(&arena, rounds, stray.cluster, stray.drawn.values + DRAWN_CELLS);
  if (is_covered) trial.model.tails = LEVEL_NONE;
  return arena.failed ? run_out_of_memory(rounds->run) : judge_trial(rounds, trial, kept);
}

Status rounds_try_births(Rounds *rounds, bool may_drop_tails, bool *kept) {
  for (int births = 0; births < MOST_BIRTHS; births++) {
    bool is_born = false;
    Status status = try_birth(rounds, may_drop_tails, &is_born);
    if (status || !is_born) return status;
    *kept = true;
  }
  return STATUS_OK;
}
