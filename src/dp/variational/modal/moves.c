#include "dp/variational/modal/moves.h"

#include "mixture/density/table.h"
#include "mixture/predict/assign.h"
#include "mixture/search/kmeans.h"
#include "mixture/search/moves.h"
#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
  FEWEST_ROWS = 4,    // on which a move is tried
  ROWS_PER_PART = 3,  // of a split, at the least
  FEWEST_ADDED = 3,   // factors; a cluster that has more doubles them
  SEEDING_TRIALS = 3, // of k-means++
  LLOYD_STEPS = 8,    // EM does the rest
  // In few columns iterations are cheap, and overlapping clusters part slowly.
  FEWEST_ITERATIONS = 12,
  MOST_ITERATIONS = 60,
  ITERATIONS_BY_COLUMNS = 200,
};

// On the gain still to come, in the sample's own rows. The climb on all rows does the rest.
static const double TOLERANCE = 1;

// Before anything is fitted again, losing a needless cluster costs at most about this much for each
// of its rows and of its parameters.
static const double MOST_LOSS = 3;

// A cluster takes part in another's dissolution if it would get this fraction of its rows.
static const double LEAST_INHERITANCE = 0.1;

// How a split starts: by k-means, or else by a cut through the mean in a random direction.
typedef struct {
  ViewKind view;
  int parts;
  bool is_cut;
  // The parts at first divide the cluster's factors among them. With all of them each part could
  // explain any row, and none would move.
  bool is_lean;
} SplitStart;

static const SplitStart SPLIT_STARTS[] = {
    {.view = VIEW_SCALED, .parts = 2},
    {.view = VIEW_WHITENED, .parts = 2, .is_cut = true, .is_lean = true},
    {.view = VIEW_WHITENED, .parts = 2},
    {.view = VIEW_BETWEEN, .parts = 3, .is_lean = true},
    {.view = VIEW_WHITENED, .parts = 4, .is_lean = true},
    {.view = VIEW_SCALED, .parts = 8, .is_lean = true},
};
enum { FINE_STARTS = 2, COARSE_STARTS = sizeof SPLIT_STARTS / sizeof *SPLIT_STARTS };

// The clusters that a proposal replaces, on their own rows.
typedef struct {
  Run *run;
  Arena arena;
  Proposal *proposal;
  Stream stream;
  Scope members;
  Candidate present; // as it is fitted to those
} Site;

static void close_site(Site *site) {
  arena_release(&site->arena);
}

#define SITE __attribute__((cleanup(close_site))) Site

static Status climb(Site *site, const int32_t *labels, Candidate *candidate) {
  int affordable = ITERATIONS_BY_COLUMNS / candidate->model.blocks->numbers;
  Climb own = {.labels = labels,
               .stream = stream_next(&site->stream),
               .tolerance = TOLERANCE * site->members.stand_in,
               .max_iterations = (int)fmax(FEWEST_ITERATIONS, fmin(affordable, MOST_ITERATIONS)),
               .bar = -INFINITY};
  if (site->arena.failed) return run_out_of_memory(site->run);
  return ascent_climb(site->run, &site->proposal->arena, &site->members, &own, candidate);
}

// The present bound stays at minus infinity if the rows are too few to tell anything.
static Status open_site(Run *run, const Survey *survey, Proposal *proposal, Site *site) {
  *site = (Site){.run = run,
                 .proposal = proposal,
                 .stream = stream_split(&survey->stream, proposal->clusters[0])};
  site->present =
      candidate_pick(&site->arena, survey->current, proposal->clusters, proposal->count);
  Status status = scout_members(run, &site->arena, survey->scout, proposal->clusters,
                                proposal->count, &site->members);
  if (status || site->members.problem.distinct < FEWEST_ROWS) return status;
  return climb(site, NULL, &site->present);
}

static Status open_alone(Run *run, const Survey *survey, int cluster, Proposal *proposal,
                         Site *site) {
  proposal->count = 1;
  proposal->clusters[0] = cluster;
  return open_site(run, survey, proposal, site);
}

static bool is_open(const Site *site) {
  return isfinite(site->present.bound);
}

static void offer(const Site *site, const Candidate *candidate) {
  double gain = candidate->bound - site->present.bound;
  if (!(gain > site->proposal->gain)) return;
  site->proposal->found = *candidate;
  site->proposal->gain = gain;
}

// Views take the rows as centred, and put a missing cell at 0.
static Status view_members(Site *site, View *views) {
  Problem centred = site->members.problem;
  Dataset *data = &centred.rows.data;
  Ellipsoids own = ellipsoids_of(&site->present.mixture);
  const double **columns = arena_alloc(&site->arena, data->columns, sizeof *columns);
  double *cells = arena_doubles(&site->arena, own.columns * data->rows);
  double *variances = arena_doubles(&site->arena, own.columns);
  if (site->arena.failed) return run_out_of_memory(site->run);
  for (int j = 0; j < data->columns; j++) columns[j] = data->values[j];
  for (int j = 0; j < own.columns; j++, cells += data->rows) {
    for (size_t i = 0; i < data->rows; i++) cells[i] = columns[j][i] - own.means[j];
    columns[j] = cells;
    variances[j] = ellipsoid_entry(&own, 0, j, j);
  }
  data->values = columns;
  centred.variance = variances;
  Stream stream = stream_next(&site->stream);
  return views_build(site->run, &site->arena, &centred, stream, views);
}

// NULL if there is no memory.
static const int32_t *partition(Site *site, const View *view, SplitStart start) {
  KMeans kmeans = kmeans_new(&site->arena, view, start.parts);
  double *work = arena_doubles(&site->arena, 3 * (size_t)view->columns);
  if (site->arena.failed) return NULL;
  if (start.is_cut) {
    move_split_labels(view, 0, 1, 0, &site->stream, kmeans.labels, work);
    return kmeans.labels;
  }
  kmeans_seed(&kmeans, 0, SEEDING_TRIALS, &site->stream);
  kmeans_settle(&kmeans, NULL, LLOYD_STEPS);
  return kmeans.labels;
}

// A cluster that fits a sample's rows exactly says nothing of the rows that they stand for.
static bool overfits_sample(const Scope *members, const Candidate *parts) {
  if (members->stand_in == 1 || !isfinite(parts->bound)) return false;
  Ellipsoids all = ellipsoids_of(&parts->mixture);
  int span = all.is_dense ? all.columns : all.rank;
  for (int g = 0; g < all.groups; g++)
    if (all.weights[g] * members->problem.distinct < span + ROWS_PER_PART) return true;
  return false;
}

static Status try_split(Site *site, const View *views, SplitStart start) {
  if (site->members.problem.distinct < start.parts * ROWS_PER_PART) return STATUS_OK;
  const int32_t *labels = partition(site, &views[start.view], start);
  int *copies = arena_alloc(&site->arena, start.parts, sizeof *copies);
  if (site->arena.failed) return run_out_of_memory(site->run);
  Candidate parts = candidate_pick(&site->arena, &site->present, copies, start.parts);
  int factors = parts.model.factors;
  if (start.is_lean && factors > 1)
    parts.model.factors = factors < start.parts ? 1 : factors / start.parts;
  bool is_lean = parts.model.factors < factors;
  Status status = climb(site, labels, &parts);
  if (!status && is_lean && isfinite(parts.bound)) {
    parts.model.factors = factors;
    status = climb(site, NULL, &parts);
  }
  if (!status && !overfits_sample(&site->members, &parts)) offer(site, &parts);
  return status;
}

// docs/dirichlet-methods.md: Variational inference.
Status move_split(Run *run, const Survey *survey, int cluster, Proposal *proposal) {
  SITE site = {0};
  Status status = open_alone(run, survey, cluster, proposal, &site);
  if (status || !is_open(&site)) return status;
  View views[VIEW_COUNT];
  status = view_members(&site, views);
  int starts = survey->is_coarse ? COARSE_STARTS : FINE_STARTS;
  for (int s = 0; s < starts && !status; s++) status = try_split(&site, views, SPLIT_STARTS[s]);
  return status;
}

// Gives the rows that each of the other clusters would get from this one, and the loss in
// log-likelihood before anything is fitted again.
static Status find_heirs(Run *run, const Survey *survey, int cluster, double *inherited,
                         double *loss) {
  SCOPED Arena arena = {0};
  const Mixture *all = &survey->current->mixture;
  int *picks = arena_alloc(&arena, all->form.groups, sizeof *picks);
  double *values = arena_doubles(&arena, all->form.size);
  if (arena.failed) return run_out_of_memory(run);
  Scope members;
  Status status = scout_members(run, &arena, survey->scout, &cluster, 1, &members);
  if (status || members.problem.distinct == 0) return status;
  Mixture rest = move_remove(all, cluster, picks, values);
  Assignment with = {0}, without = {.sizes = inherited};
  status = mixture_assign(run, &members.problem.rows, all, &with);
  if (!status) status = mixture_assign(run, &members.problem.rows, &rest, &without);
  *loss = with.loglik - without.loglik;
  return status;
}

// Lists the cluster, and then its heirs unless it is clearly needed.
static Status choose_heirs(Run *run, const Survey *survey, int cluster, Proposal *proposal) {
  const Candidate *current = survey->current;
  int others = current->model.groups - 1;
  double *inherited = arena_doubles(&proposal->arena, others), loss = 0;
  if (!inherited) return run_out_of_memory(run);
  Status status = find_heirs(run, survey, cluster, inherited, &loss);
  double size = mixture_weights(&current->mixture)[cluster] * survey->scout->scope.problem.count;
  double parameters = model_parameter_count(&current->model) / current->model.groups;
  proposal->clusters[proposal->count++] = cluster;
  if (status || loss > MOST_LOSS * (size + parameters)) return status;
  while (proposal->count < MOST_REPLACED) {
    int heir = (int)gsl_stats_max_index(inherited, 1, others);
    if (!(inherited[heir] > LEAST_INHERITANCE * size)) break;
    proposal->clusters[proposal->count++] = heir < cluster ? heir : heir + 1;
    inherited[heir] = 0;
  }
  return STATUS_OK;
}

// docs/dirichlet-methods.md: Variational inference.
Status move_dissolve(Run *run, const Survey *survey, int cluster, Proposal *proposal) {
  SITE site = {0};
  Status status = choose_heirs(run, survey, cluster, proposal);
  if (status || proposal->count == 1) return status;
  status = open_site(run, survey, proposal, &site);
  if (status || !is_open(&site)) return status;
  Candidate heirs =
      candidate_pick(&site.arena, survey->current, proposal->clusters + 1, proposal->count - 1);
  status = climb(&site, NULL, &heirs);
  if (!status) offer(&site, &heirs);
  return status;
}

static int count_factors(const Candidate *single) {
  Ellipsoids own = ellipsoids_of(&single->mixture);
  return bound_count_factors(&own, 0);
}

Status move_add_factors(Run *run, const Survey *survey, int cluster, Proposal *proposal) {
  SITE site = {0};
  Status status = open_alone(run, survey, cluster, proposal, &site);
  if (status || !is_open(&site)) return status;
  Ellipsoids all = ellipsoids_of(&survey->current->mixture);
  int had = bound_count_factors(&all, cluster);
  double most = fmin(site.members.most_factors, site.members.problem.distinct / ROWS_PER_PART);
  Candidate grown = site.present;
  grown.model.factors = (int)fmin(had + fmax(had, FEWEST_ADDED), most);
  if (grown.model.factors <= had) return STATUS_OK;
  // Loadings of 0 would stay so, and a start without any gets new ones.
  if (count_factors(&grown) == 0) grown.mixture.values = NULL;
  status = climb(&site, NULL, &grown);
  if (!status && isfinite(grown.bound) && count_factors(&grown) > had) offer(&site, &grown);
  return status;
}

Status move_to_other_model(Run *run, const Survey *survey, int cluster, Proposal *proposal) {
  SITE site = {0};
  Status status = open_alone(run, survey, cluster, proposal, &site);
  if (status || !is_open(&site)) return status;
  Candidate changed = {.model = survey->other, .mixture = site.present.mixture};
  changed.model.groups = 1;
  if (changed.model.factors) changed.model.factors = site.present.model.factors;
  status = climb(&site, NULL, &changed);
  if (isfinite(changed.bound) && !overfits_sample(&site.members, &changed))
    proposal->gain = changed.bound - site.present.bound;
  return status;
}
