#include "dp/variational/modal/scores.h"

#include "dp/variational/modal/search.h"
#include "mixture/predict/assign.h"
#include "numeric/linalg.h"
#include <math.h>

// Fewer scores than this fall into groups by chance.
enum { FEWEST_ROWS = 40 };

static const double TOLERANCE = 0.1;
enum { MOST_PASSES = 100 };

// A cluster, with the scores of its rows.
typedef struct {
  Arena arena;
  Candidate whole;
  Scope members;
  int factors;
  double *signals; // of each factor: its squared length in units of noise
  Rows scores;
} Scored;

static void close_scored(Scored *scored) {
  arena_release(&scored->arena);
}

static double find_signal(const Ellipsoids *own, int factor) {
  const double *loadings = ellipsoid_loadings(own, 0) + (size_t)factor * own->columns;
  double signal = 0;
  for (int j = 0; j < own->columns; j++) signal += loadings[j] * loadings[j] / own->covariances[j];
  return signal;
}

// By least squares, and so each is its factor plus an error of variance 1 / signal.
static Status take_scores(Run *run, Scored *s) {
  const Rows *rows = &s->members.problem.rows;
  size_t n = rows->data.rows, q = s->factors;
  Assignment wanted = {.answers.scores = arena_doubles(&s->arena, n * q)};
  double *cells = arena_doubles(&s->arena, n * q), *weights = arena_doubles(&s->arena, n);
  s->scores = (Rows){.data = dataset_of_cells(&s->arena, cells, n, s->factors), .weights = weights};
  s->signals = arena_doubles(&s->arena, q);
  if (s->arena.failed) return run_out_of_memory(run);
  Status status = mixture_assign(run, rows, &s->whole.mixture, &wanted);
  Ellipsoids own = ellipsoids_of(&s->whole.mixture);
  for (size_t h = 0; h < q; h++) {
    s->signals[h] = find_signal(&own, (int)h);
    for (size_t i = 0; i < n; i++)
      cells[h * n + i] = wanted.answers.scores[i * q + h] * (1 + 1 / s->signals[h]);
  }
  for (size_t i = 0; i < n; i++) weights[i] = rows->weights[i] / s->members.stand_in;
  return status;
}

static Status search_scores(Run *run, Scored *s, Stream stream, ModalFit *fit) {
  Level shape = s->factors > 1 ? LEVEL_FREE : LEVEL_NONE;
  ModalOptions options = {.model = {.blocks = &(Blocks){.numbers = s->factors},
                                    .groups = 1,
                                    .volume = LEVEL_FREE,
                                    .shape = shape,
                                    .orientation = shape,
                                    .tails = LEVEL_FREE},
                          .process = s->members.process,
                          .learns_alpha = s->members.learns_alpha,
                          .may_drop_tails = true,
                          .tolerance = TOLERANCE,
                          .max_iterations = MOST_PASSES};
  const double *variances = s->scores.data.scale; // all 1, as the factors' are
  return modal_search(run, &s->arena, &s->scores, variances, &options, stream, fit);
}

// Adds the whole's loadings, each times its number, to a vector.
static void add_factors(const Ellipsoids *whole, const double *times, double *vector) {
  for (size_t h = 0; h < (size_t)whole->rank; h++)
    for (int j = 0; j < whole->columns; j++)
      vector[j] += times[h] * ellipsoid_loadings(whole, 0)[h * whole->columns + j];
}

// A part's factors are the axes along which its scores vary by more than their errors, as BIC has
// it. `work` holds q x q + 2 q numbers and symmetric_eigen's.
static void set_loadings(const Scored *s, const Ellipsoids *found, int part, double *work,
                         double *loadings) {
  Ellipsoids whole = ellipsoids_of(&s->whole.mixture);
  int q = s->factors;
  double *axes = work, *variances = axes + (size_t)q * q, *times = variances + q;
  double size = found->weights[part] * s->members.problem.count / s->members.stand_in;
  for (int a = 0; a < q; a++)
    for (int b = 0; b < q; b++)
      axes[a * q + b] = ellipsoid_entry(found, part, a, b) * sqrt(s->signals[a] * s->signals[b]);
  symmetric_eigen(q, axes, variances, times + q);
  for (int k = q - 1; k >= 0; k--, loadings += whole.columns) {
    double excess = variances[k] - 1;
    if (!(excess > 0 && size * (excess - log1p(excess)) > (k + 1) * log1p(size))) return;
    for (int h = 0; h < q; h++) times[h] = axes[k * q + h] * sqrt(excess / s->signals[h]);
    add_factors(&whole, times, loadings);
  }
}

static Status make_parts(Run *run, Scored *s, const Mixture *of_scores, Proposal *proposal) {
  int q = s->factors;
  Ellipsoids found = ellipsoids_of(of_scores), whole = ellipsoids_of(&s->whole.mixture);
  double *work = arena_doubles(&s->arena, (size_t)q * (q + 2) + symmetric_eigen_work(q));
  proposal->found = candidate_blank(&proposal->arena, &s->whole, found.groups, q);
  if (!work || proposal->arena.failed) return run_out_of_memory(run);
  Mixture *mixture = &proposal->found.mixture;
  Ellipsoids parts = ellipsoids_of(mixture);
  for (int g = 0; g < found.groups; g++) {
    double *loadings = ellipsoid_loadings(&parts, g);
    mixture_copy_group(mixture, g, &s->whole.mixture, 0);
    mixture_weights(mixture)[g] = found.weights[g];
    add_factors(&whole, ellipsoid_mean(&found, g), ellipsoid_mean(&parts, g));
    for (int i = 0; i < q * parts.columns; i++) loadings[i] = 0;
    set_loadings(s, &found, g, work, loadings);
  }
  proposal->count = 1;
  proposal->gain = 1;
  return STATUS_OK;
}

// docs/dirichlet-methods.md: Variational inference.
Status move_divide_scores(Run *run, const Survey *survey, int cluster, Proposal *proposal) {
  __attribute__((cleanup(close_scored))) Scored s = {0};
  Ellipsoids all = ellipsoids_of(&survey->current->mixture);
  proposal->clusters[0] = cluster;
  s.factors = bound_count_factors(&all, cluster);
  s.whole = candidate_pick(&s.arena, survey->current, &cluster, 1);
  ModalFit *fit = arena_alloc(&s.arena, 1, sizeof *fit);
  if (s.arena.failed) return run_out_of_memory(run);
  Status status = scout_members(run, &s.arena, survey->scout, &cluster, 1, &s.members);
  if (status || s.factors == 0 || s.members.problem.distinct < FEWEST_ROWS) return status;
  status = take_scores(run, &s);
  if (!status) status = search_scores(run, &s, stream_split(&survey->stream, cluster), fit);
  if (status || fit->model.groups == 1) return status;
  return make_parts(run, &s, &fit->mixture, proposal);
}
