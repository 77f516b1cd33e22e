// The Gaussian density of the plain numbers.
#include "mixture/density/elliptical/answers.h"
#include "mixture/density/elliptical/degeneracy.h"
#include "mixture/density/elliptical/distances.h"
#include "mixture/density/elliptical/estimate.h"
#include "mixture/density/elliptical/prior.h"
#include <math.h>

static const Parameter *list_parameters(const Term *term) {
  return ellipsoids_parameters(term, false);
}

static double log_normalizer(const TermPoint *point, int group, int dimension) {
  (void)point, (void)group;
  return -0.5 * dimension * log(2 * M_PI);
}

static bool prepare(TermPoint *point, double *log_constants) {
  return elliptical_prepare(point, log_normalizer, log_constants);
}

static void add_logs(const TermPoint *point, Batch *batch, void *scratch) {
  for (int g = 0; g < point->term.components; g++) {
    double *logs = batch->logs + tile_offset(g);
    kernels()->add_gaussian_logs(batch->tile.rows, elliptical_measure(point, batch, scratch, g),
                                 logs);
    elliptical_add_offsets(batch, scratch, logs);
  }
}

static void add_statistics(const TermPoint *point, Batch *batch, void *scratch, double *sums) {
  for (int g = 0; g < point->term.components; g++)
    elliptical_add_scatter(point, batch, scratch, g, batch->posterior + tile_offset(g), sums);
}

static void finish_statistics(const Estimator *estimator, Cycle next, TermPoint *point) {
  for (int g = 0; g < point->term.components; g++)
    elliptical_center(estimator, point, g, point->tallies[g].count, next);
  elliptical_pool_scatters(estimator, point);
}

static void draw(const Term *term, const double *parameters, int component, Stream *stream,
                 double *cells) {
  elliptical_draw(term, parameters, component, 1, stream, cells);
}

const Density gaussian_density = {
    .name = "gaussian",
    .list_parameters = list_parameters,
    .count_parameters = elliptical_count_parameters,
    .new_cache = elliptical_new_cache,
    .new_scratch = elliptical_new_scratch,
    .prepare = prepare,
    .add_logs = add_logs,
    .count_statistics = elliptical_count_statistics,
    .add_statistics = add_statistics,
    .finish_statistics = finish_statistics,
    .open = elliptical_open,
    .start = elliptical_start,
    .update = elliptical_update,
    .realize = elliptical_realize,
    .find_units = elliptical_find_units,
    .log_prior = elliptical_log_prior,
    .check_model = elliptical_check_model,
    .check_parameters = elliptical_check_parameters,
    .check_maximum = elliptical_check_maximum,
    .answer = elliptical_answer,
    .prepare_draws = elliptical_prepare_draws,
    .draw = draw,
};
