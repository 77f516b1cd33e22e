#include "dp/variational/variational.h"

#include "mixture/covariance/ellipsoids.h"
#include "mixture/density/table.h"
#include "mixture/em/pass.h"
#include <gsl/gsl_sf_psi.h>
#include <math.h>
#include <string.h>

enum {
  LEARNING_STEPS = 5, // of alpha and the scale after each pass, beside which they cost little
  HALVING_STARTS = 2, // as one random direction may lie across the gap
  // The steps from one start. In few columns they are cheap, and overlapping clusters part slowly.
  FEWEST_HALVING_STEPS = 20,
  MOST_HALVING_STEPS = 100,
  HALVING_STEPS_BY_COLUMNS = 600,
};

// The expected log density of a row is that of a Gaussian with the mean precision, less a constant.
static void set_gaussian(const Prior *prior, const Cluster *cluster, double *mean,
                         double *covariance) {
  double *scale = prior_work_matrix(prior, 0);
  cluster_scale(prior, cluster, scale);
  memcpy(mean, cluster->student.location, prior->columns * sizeof *mean);
  for (int i = 0; i < prior->order; i++)
    for (int j = 0; j < prior->columns; j++)
      *covariance++ = scale[i * prior->stride + j] / (prior->df + cluster->size);
}

// docs/dirichlet-methods.md: Variational inference under a given prior.
static double expected_log_constant(const Prior *prior, const Cluster *cluster) {
  double digammas = 0;
  for (int j = 0; j < prior->order; j++)
    digammas += gsl_sf_psi((prior->df + cluster->size - j) / 2);
  double per_column = digammas / prior->order - log(M_PI) - 1 / (prior->kappa + cluster->size);
  return gsl_sf_psi(cluster->size - prior->process.discount) +
         (prior->columns * per_column - cluster->log_det) / 2;
}

// The sum over the rows of membership x squared distance.
static double total_distance(const Prior *prior, const Cluster *cluster, const double *products) {
  const double *precision = cluster->student.precision;
  size_t p = prior->columns;
  double sum = 0;
  for (size_t i = 0; i < p; i++) {
    sum += precision[prior_diagonal(prior, (int)i)] * products[prior->is_dense ? i * p + i : i];
    if (!prior->is_dense) continue;
    for (size_t j = 0; j < i; j++)
      sum += 2 * precision[i * prior->stride + j] * products[i * p + j];
  }
  return (prior->df + cluster->size) * sum;
}

// Replaces the clusters' moments, and gives the entropy of the memberships behind them.
// docs/dirichlet-methods.md: Variational inference under a given prior.
static Status update_moments(Run *run, const Dataset *data, Clusters *clusters, double *entropy) {
  SCOPED Arena arena = {0};
  const Prior *prior = &clusters->prior;
  Rows rows = {.data = *data};
  Level full = prior->is_dense ? LEVEL_FREE : LEVEL_NONE;
  Blocks blocks = {.numbers = data->columns};
  Form form =
      model_form(&(Model){.blocks = &blocks, .groups = clusters->count, .orientation = full});
  Mixture mixture = mixture_new(&arena, &form);
  Point point = point_at(&arena, &mixture, &rows);
  point_add_statistics(&point, &arena, &rows);
  Pass pass = pass_new(run, &arena, &rows, &point);
  if (arena.failed) return run_out_of_memory(run);
  Ellipsoids gaussians = ellipsoids_of(&mixture);
  for (int g = 0; g < form.groups; g++)
    set_gaussian(prior, &clusters->each[g], ellipsoid_mean(&gaussians, g),
                 ellipsoid_covariance(&gaussians, g));
  if (!point_prepare(&point)) return prior_breakdown(run, prior);
  for (int g = 0; g < form.groups; g++)
    point.log_constants[g] = expected_log_constant(prior, &clusters->each[g]);
  Status status = pass_run(run, &pass, (Memberships){0}, &point);
  if (status) return status;
  const TermPoint *term = &point.terms[form.term_count - 1];
  Ellipsoids sums = ellipsoids_in(&term->term, term->statistics, NULL);
  *entropy = point_loglik(&point);
  for (int g = 0; g < form.groups; g++) {
    Cluster *cluster = &clusters->each[g];
    const double *products = ellipsoid_covariance(&sums, g);
    double size = term->tallies[g].count;
    *entropy -= size * point.log_constants[g] - total_distance(prior, cluster, products) / 2;
    cluster_clear(prior, cluster);
    if (size > 0)
      cluster_add_sums(prior, cluster, size, ellipsoid_mean(&gaussians, g),
                       ellipsoid_mean(&sums, g), products);
  }
  return STATUS_OK;
}

// Drops the clusters that are left with next to no rows, but never the last one.
static void drop_emptied(Clusters *clusters) {
  double least = (1 + clusters->prior.process.discount) / 2;
  for (int c = clusters->count - 1; c >= 0; c--)
    if (clusters->count > 1 && clusters->each[c].size < least) clusters_remove(clusters, c);
  clusters_refresh(clusters);
}

// docs/dirichlet-methods.md: Variational inference under a given prior.
Status mean_field_step(Run *run, const Dataset *data, MeanField *field) {
  Clusters *clusters = &field->clusters;
  double entropy = 0, rows = (double)dataset_total_rows(data);
  int before = 0;
  do {
    before = clusters->count;
    Status status = update_moments(run, data, clusters, &entropy);
    if (status) return status;
    drop_emptied(clusters);
  } while (clusters->count != before);
  if (clusters->prior.learns_alpha || clusters->prior.learns_scale)
    for (int step = 0; step < LEARNING_STEPS; step++) clusters_learn(clusters, rows, NULL);
  field->bound = clusters_log_density(clusters, rows) + entropy;
  return isfinite(field->bound) ? STATUS_OK : prior_breakdown(run, &clusters->prior);
}

// Two copies of the whole, which are moved apart along the line to a random row.
static bool start_pair(const Dataset *sample, const Clusters *whole, Stream *stream,
                       Clusters *pair) {
  if (!clusters_copy(pair, whole) || !clusters_append(pair, whole->each)) return false;
  size_t row = stream_below(stream, sample->rows);
  for (int j = 0; j < sample->columns; j++) {
    double shift = (dataset_cell(sample, row, j) - whole->each->mean[j]) / sqrt(sample->columns);
    pair->each[0].mean[j] += shift;
    pair->each[1].mean[j] -= shift;
  }
  clusters_grow(pair, 0.5);
  return true;
}

// Ascends until the steps are used up, or one of the two is emptied.
static Status part_pair(Run *run, const Dataset *sample, MeanField *pair) {
  int affordable = HALVING_STEPS_BY_COLUMNS / sample->columns;
  int steps = (int)fmax(FEWEST_HALVING_STEPS, fmin(MOST_HALVING_STEPS, affordable));
  for (int step = 0; step < steps; step++) {
    Status status = mean_field_step(run, sample, pair);
    if (status || pair->clusters.count < 2) return status;
  }
  return STATUS_OK;
}

// The bound if each row of the sample stood for `factor` rows. It grows the clusters.
static double grown_bound(MeanField *field, double rows, double factor) {
  double entropy = field->bound - clusters_log_density(&field->clusters, rows);
  clusters_grow(&field->clusters, factor);
  return clusters_log_density(&field->clusters, factor * rows) + factor * entropy;
}

Status mean_field_halve(Run *run, const Dataset *sample, double size, Stream *stream,
                        Clusters *halves, double *gain) {
  SCOPED Arena arena = {0};
  const Prior *prior = &halves->prior;
  Clusters whole = clusters_new(&arena, prior);
  MeanField pair = {.clusters = clusters_new(&arena, prior)};
  int32_t *zeros = arena_alloc(&arena, sample->rows, sizeof *zeros);
  if (arena.failed || !clusters_from_labels(&whole, sample, zeros, 1))
    return run_out_of_memory(run);
  double rows = (double)sample->rows, factor = size / rows, highest = -INFINITY;
  for (int start = 0; start < HALVING_STARTS; start++) {
    if (!start_pair(sample, &whole, stream, &pair.clusters)) return run_out_of_memory(run);
    Status status = part_pair(run, sample, &pair);
    if (status) return status;
    double bound = pair.clusters.count == 2 ? grown_bound(&pair, rows, factor) : -INFINITY;
    if (bound > highest && !clusters_copy(halves, &pair.clusters)) return run_out_of_memory(run);
    highest = fmax(highest, bound);
  }
  clusters_grow(&whole, factor);
  // By chance alone the pair gains about 1 for each parameter, which must not grow with the rows.
  double parameters = prior->columns * (prior->order + 3) / 2.0 + 1;
  *gain = highest - clusters_log_density(&whole, size) - fmax(0, factor - 1) * parameters;
  return STATUS_OK;
}
