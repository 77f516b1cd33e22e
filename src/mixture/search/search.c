#include "mixture/search/search.h"

#include "mixture/covariance/loadings.h"
#include "mixture/density/table.h"
#include "mixture/known/classes.h"
#include "mixture/search/background.h"
#include "mixture/search/forecast.h"
#include "mixture/search/known.h"
#include "mixture/search/standings.h"
#include <math.h>
#include <string.h>

// Rounds from neighbours at the default effort; twice the effort adds one. Contenders get twice
// as many.
enum { NEIGHBOUR_ROUNDS = 3 };

// The final ends after so many rounds, or so many in a row without a gain.
enum { MOST_FINAL_ROUNDS = 16, FINAL_PATIENCE = 4 };

// Each round on all the rows may find one rare group for a model.
enum { MOST_CLUMP_ROUNDS = 5 };

// A sample has at least this many rows, and for each component this many, or several for each
// dimension that the component spans. A factor takes as many rows as a few columns do.
enum { LEAST_SAMPLE = 2000, COMPONENT_ROWS = 100, ROWS_PER_DIMENSION = 6, FACTOR_DIMENSIONS = 4 };

// A sample of most of the rows would save less than the second climb costs.
static const double LEAST_ROWS_PER_SAMPLED = 1.5;

// A sample's optimum is only a start for all the rows, so it need not be polished.
static const double SAMPLE_TOLERANCE = 0.1;
enum { SAMPLE_ITERATIONS = 200 };

// The default tolerance is this much for each distinct row, within bounds far below what moves a
// criterion.
static const double ROW_TOLERANCE = 1e-5, LEAST_TOLERANCE = 1e-3, MOST_TOLERANCE = 0.5;

// The identities of the parts of a search's stream.
enum { STREAM_SAMPLE, STREAM_VIEWS, STREAM_POOLS, STREAM_GIVEN, STREAM_ROUNDS };
static const uint64_t STREAM_SECOND_SAMPLE = UINT64_MAX;

typedef struct {
  Run *run;
  Arena *arena;
  const SearchOptions *options;
  const DataSummary *summary;
  Rounds rounds;
  Rounds known; // of the models that need only the scatters of known classes
} Search;

// docs/methods.md: The search.
SampleDesign search_sample_design(const FitRequest *requests, size_t count, size_t rows,
                                  const SearchOptions *options) {
  SampleDesign design = {.size = LEAST_SAMPLE};
  for (size_t i = 0; i < count; i++) {
    const Model *model = &requests[i].model;
    int span = model_is_dense(model) ? model->blocks->numbers : FACTOR_DIMENSIONS * model->factors;
    double size = model->groups * fmax(COMPONENT_ROWS, ROWS_PER_DIMENSION * span);
    if (size > (double)design.size) design.size = (size_t)size;
  }
  if (rows < (size_t)(LEAST_ROWS_PER_SAMPLED * (double)design.size))
    design.size = rows;
  else
    design.stream = stream_split(&options->stream, STREAM_SAMPLE);
  return design;
}

// The models of one search all have a background, or none has.
static bool has_background(const Search *search) {
  return form_background(&search->rounds.candidates->best.mixture.form);
}

static Status build_views(Search *search, View *views) {
  Problem shown = search->summary->sample;
  if (has_background(search)) shown = background_tame(search->arena, &shown);
  if (search->arena->failed) return run_out_of_memory(search->run);
  return views_build(search->run, search->arena, &shown,
                     stream_split(&search->options->stream, STREAM_VIEWS), views);
}

static Status fill_pools(Search *search, const View *views) {
  size_t count = search->rounds.round.count, pool_count = 0;
  Pool *pools = arena_alloc(search->arena, count, sizeof *pools);
  if (!pools) return run_out_of_memory(search->run);
  for (Candidate *own = search->rounds.candidates; own < search->rounds.candidates + count; own++) {
    if (!own->is_searched) continue;
    Pool *pool = pools;
    while (pool < pools + pool_count && pool->groups != own->model.groups) pool++;
    if (pool == pools + pool_count) pool_count++;
    pool->groups = own->model.groups;
    pool->users++;
    own->pool = pool;
  }
  Stream stream = stream_split(&search->options->stream, STREAM_POOLS);
  return pools_fill(search->run, search->arena, &search->summary->sample, views,
                    has_background(search), search->options->starts, &stream, pools, pool_count);
}

static int count_neighbour_rounds(int effort) {
  if (effort == 1) return 0;
  return NEIGHBOUR_ROUNDS + (int)log2((effort + 1.0) / DEFAULT_EFFORT);
}

// Climbs to the end of the runs that were cut short, and tries again where no fit is left.
static Status finish_hasty_runs(Rounds *rounds) {
  Candidate *all = rounds->candidates, *end = all + rounds->round.count;
  for (Candidate *own = all; own < end; own++) own->is_left = !optimum_is_unfinished(&own->best);
  Status status = rounds_run(rounds, ROUND_CARRY, "finishing the cells", 1);
  for (Candidate *own = all; own < end; own++) own->is_left = false;
  rounds_renew(rounds);
  if (!status) status = rounds_run(rounds, ROUND_RESCUE, NULL, 1);
  rounds_renew(rounds);
  return status;
}

static Status race_evenly(Rounds *rounds, int most) {
  Status status = rounds_run(rounds, ROUND_POOL, "racing starts", 1);
  if (!status) status = rounds_run(rounds, ROUND_NEIGHBOURS, "restarting from neighbours", most);
  return status ? status : rounds_run(rounds, ROUND_CONTEST, "restarting the best cells", 2 * most);
}

// Remote models find fewer partitions for the best to start from, for which the final makes up.
// docs/methods.md: Large grids.
static Status race_in_tiers(Rounds *rounds, int most) {
  Status status = rounds_run(rounds, ROUND_SCOUT, "trying each cell", 1);
  if (!status) status = rounds_run(rounds, ROUND_POOL, "racing starts", 1);
  rounds_renew(rounds);
  if (!status) status = rounds_run(rounds, ROUND_NEIGHBOURS, "restarting from neighbours", most);
  if (!status) status = finish_hasty_runs(rounds);
  if (!status) status = rounds_run(rounds, ROUND_CONTEST, "restarting the best cells", 2 * most);
  if (status) return status;
  return rounds_persist(rounds, ROUND_FINAL, "restarting the very best", MOST_FINAL_ROUNDS,
                        FINAL_PATIENCE);
}

static Status search_sample(Search *search) {
  View views[VIEW_COUNT];
  Rounds *rounds = &search->rounds;
  Round *round = &rounds->round;
  EmOptions wanted = round->options;
  round->is_tiered = standings_are_needed(rounds);
  round->problem = &search->summary->sample;
  round->views = views;
  round->options.on_iteration = NULL;
  round->options.is_raced = true;
  if (!search->summary->is_sample_all) {
    round->options.tolerance = SAMPLE_TOLERANCE;
    round->options.max_iterations = (int)fmin(wanted.max_iterations, SAMPLE_ITERATIONS);
  }
  Status status = build_views(search, views);
  if (!status) status = fill_pools(search, views);
  if (!status)
    status = (round->is_tiered ? race_in_tiers
                               : race_evenly)(rounds, count_neighbour_rounds(round->effort));
  if (!status && search->summary->is_sample_all) status = rounds_repair_nesting(rounds);
  round->options = wanted;
  round->views = NULL;
  round->is_tiered = false;
  return status;
}

// Shows the observer the winning run, by making it again.
static Status replay(Rounds *rounds) {
  Candidate *only = rounds->candidates;
  if (!optimum_has_score(&only->best)) return STATUS_OK;
  only->initial = optimum_origin(&only->best);
  only->is_searched = false;
  rounds->round.options.is_raced = true;
  return rounds_run(rounds, ROUND_CARRY, NULL, 1);
}

static Status search_all_rows(Search *search, bool is_any_searched) {
  Rounds *rounds = &search->rounds;
  const DataSummary *summary = search->summary;
  const SearchOptions *options = search->options;
  rounds->round.problem = &summary->whole;
  bool is_forecast = is_any_searched && options->finishes_few && forecast_pays(rounds, summary);
  Status status = is_forecast ? forecast_carry(rounds, summary,
                                               stream_split(&options->stream, STREAM_SECOND_SAMPLE))
                              : rounds_run(rounds, ROUND_CARRY, "fitting all rows", 1);
  rounds_renew(rounds);
  if (!status && is_any_searched)
    status = rounds_run(rounds, ROUND_CLUMPS, "looking for rare groups", MOST_CLUMP_ROUNDS);
  return status ? status : rounds_repair_nesting(rounds);
}

static Status search_candidates(Search *search) {
  Rounds *rounds = &search->rounds;
  Round *round = &rounds->round;
  bool is_any_searched = false;
  for (size_t i = 0; i < round->count; i++) is_any_searched |= rounds->candidates[i].is_searched;
  Status status = is_any_searched ? search_sample(search) : STATUS_OK;
  if (status) return status;
  if (is_any_searched && search->summary->is_sample_all)
    return round->options.on_iteration ? replay(rounds) : STATUS_OK;
  return search_all_rows(search, is_any_searched);
}

static const Mixture *in_search_order(const Search *search, const Mixture *mixture) {
  Mixture *sorted = arena_alloc(search->arena, 1, sizeof *sorted);
  if (sorted) *sorted = mixture_new(search->arena, &mixture->form);
  if (!search->arena->failed)
    mixture_permute_columns(sorted, mixture, search->summary->column_order);
  return sorted;
}

static const Held *hold_in_search_order(const Search *search, const Held *given) {
  Held *held = arena_alloc(search->arena, 1, sizeof *held);
  const Mixture *sorted = in_search_order(search, &given->mixture);
  if (search->arena->failed) return given;
  *held = *given;
  held->mixture = *sorted;
  return held;
}

static double default_tolerance(const Problem *problem) {
  double tolerance = ROW_TOLERANCE * fmin(problem->count, problem->distinct);
  return fmin(fmax(tolerance, LEAST_TOLERANCE), MOST_TOLERANCE);
}

// A run that the user has started, or watches, or wants by the textbook, goes over the rows.
static bool needs_only_classes(const Search *search, const FitRequest *request,
                               const Model *model) {
  const EmOptions *em = &search->options->em;
  bool is_given = request->initial.warm_start || memberships_are_held(request->initial.memberships);
  return em->accelerate && !em->on_iteration && (request->is_hint || !is_given) &&
         classes_suit(search->summary, model);
}

// The request's candidate, which is new unless an equivalent one has it. NULL if it is not
// estimable.
static const Candidate *enter_request(Search *search, FitRequest *request) {
  Rounds *rounds = &search->rounds;
  Model model = model_simplified(request->model);
  request->result.outcome.status = model_check(&model, &search->summary->whole);
  if (!fit_is_sound(request->result.outcome.status)) return NULL;
  if (needs_only_classes(search, request, &model)) {
    rounds = &search->known;
    model = classes_simplify(model);
  }
  const Candidate *equivalent = round_find(&rounds->round, &model);
  if (equivalent) return equivalent;

  Form form = model_form(&model);
  if (model.held) model.held = hold_in_search_order(search, model.held);
  Start initial = request->initial;
  initial.stream = stream_split(&search->options->stream, STREAM_GIVEN);
  if (initial.warm_start) initial.warm_start = in_search_order(search, initial.warm_start);
  Candidate *candidate = &rounds->candidates[rounds->round.count++];
  *candidate =
      (Candidate){.model = model,
                  .initial = initial,
                  .parameter_count = model_parameter_count(&model),
                  .is_hint = request->is_hint,
                  .is_searched = !initial.warm_start && !memberships_are_held(initial.memberships),
                  .best = rounds_new_optimum(rounds, search->arena, &form)};
  return candidate;
}

// Puts the columns and the groups of an optimum in the order in which they are reported. The first
// `kept` groups stay.
static Status report_mixture(const Search *search, const Mixture *found, int kept,
                             Mixture *reported) {
  SCOPED Arena scratch = {0};
  const Form *form = &found->form;
  Mixture unsorted = mixture_new(&scratch, form);
  int *columns = arena_alloc(&scratch, form->columns, sizeof *columns);
  int *groups = arena_alloc(&scratch, form->groups, sizeof *groups);
  if (scratch.failed) return run_out_of_memory(search->run);
  for (int j = 0; j < form->columns; j++) columns[search->summary->column_order[j]] = j;
  mixture_permute_columns(&unsorted, found, columns);
  mixture_order_by_weight(found, kept, groups);
  mixture_pick(&unsorted, groups, form->groups, reported->values);
  return STATUS_OK;
}

static Status answer_request(const Search *search, const Candidate *candidate, Arena *arena,
                             FitRequest *request) {
  if (candidate) request->result = candidate->best.head->result;
  Outcome *outcome = &request->result.outcome;
  if (outcome->status.column >= 0)
    outcome->status.column = search->summary->column_order[outcome->status.column];
  if (!candidate || !fit_has_score(outcome->status)) return STATUS_OK;
  const Optimum *best = &candidate->best;
  double *trace = arena_doubles(arena, outcome->iterations);
  request->mixture = mixture_new(arena, &best->mixture.form);
  if (arena->failed) return run_out_of_memory(search->run);
  memcpy(trace, best->trace, outcome->iterations * sizeof *trace);
  request->trace = trace;
  // The restart that found the optimum is a start of its own.
  if (request->result.hits == 0) {
    request->result.hits = 1;
    request->result.starts++;
  }
  request->parameter_count = candidate->parameter_count;
  bool has_order = request->initial.warm_start || request->initial.memberships.posterior;
  int kept = has_order && !request->is_resumed ? request->model.groups
                                               : search->summary->whole.rows.known_classes;
  const Held *held = request->model.held;
  if (held && held->ordered > kept) kept = held->ordered;
  Status status = report_mixture(search, &best->mixture, kept, &request->mixture);
  if (!status) status = loadings_turn_to_axes(search->run, &request->mixture);
  if (held)
    held_copy(held->mixture.values, held->mixture.form.size, held->mixture.values,
              request->mixture.values);
  return status;
}

// docs/methods.md: The search.
Status search_run(Run *run, Arena *arena, const DataSummary *summary, const SearchOptions *options,
                  FitRequest *requests, size_t count) {
  SCOPED Arena scratch = {0};
  Candidate *candidates = arena_alloc(&scratch, count, sizeof *candidates);
  const Candidate **entered = arena_alloc(&scratch, count, sizeof(Candidate *));
  Search search = {.run = run, .arena = &scratch, .options = options, .summary = summary};
  search.rounds = (Rounds){
      .run = run,
      .candidates = candidates,
      .round = {.candidates = candidates, .options = options->em, .effort = options->starts},
      .stream = options->stream,
      .next_stream = STREAM_ROUNDS,
      .sample_rows = summary->sample.rows.data.rows,
      .max_iterations = options->em.max_iterations,
      .is_thorough = options->is_thorough,
      .keeps_origins = options->em.on_iteration};
  if (options->em.tolerance < 0)
    search.rounds.round.options.tolerance = default_tolerance(&summary->whole);
  search.known = search.rounds;
  search.known.candidates = arena_alloc(&scratch, count, sizeof *candidates);
  search.known.round.candidates = search.known.candidates;

  // The costliest models come last in a grid, and should start first.
  for (size_t i = count; i-- > 0 && !scratch.failed;)
    entered[i] = enter_request(&search, &requests[i]);
  if (scratch.failed) return run_out_of_memory(run);
  Status status = search.rounds.round.count ? search_candidates(&search) : STATUS_OK;
  if (!status && search.known.round.count) status = known_search(&search.known, summary);
  for (size_t i = 0; i < count && !status; i++)
    status = answer_request(&search, entered[i], arena, &requests[i]);
  return status;
}
