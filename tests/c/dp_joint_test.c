// Geweke's (2004) test of the whole sweep, with alpha and the scale learned. Sweeps alternate with
// fresh data drawn from the model, and if every update is right the state then follows the prior.
#include "dp/gibbs/chain.h"
#include "suite.h"
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sf_psi.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { ROWS = 12, COLUMNS = 2, BATCHES = 50, BATCH_SWEEPS = 1000 };
enum { ALPHA, LOG_ALPHA, GROUPS, TOGETHER, FIRST_SCALE, LAST_SCALE, CROSS, LOG_DET, STATISTICS };

// The default df is 3p + 1, and the default scale is 2p Wishart(p, 0.5 I / p).
static const double KAPPA = 0.5, DF = 7, HYPER_SCALE = 1;

// The lower triangle of a 2 x 2 matrix.
typedef struct {
  double xx, xy, yy;
} Triangle;

static Triangle scale_of(const Prior *prior) {
  return (Triangle){prior->scale[0], prior->is_dense ? prior->scale[1] : 0,
                    prior->scale[prior_diagonal(prior, 1)]};
}

// The Cholesky factor of an inverse Wishart draw, by the law of its blocks.
static Triangle draw_covariance_root(const Prior *prior, Stream *stream) {
  gsl_rng generator = stream_gsl(stream);
  Triangle scale = scale_of(prior);
  double first = sqrt(scale.xx / gsl_ran_chisq(&generator, DF - 1));
  if (!prior->is_dense)
    return (Triangle){first, 0, sqrt(scale.yy / gsl_ran_chisq(&generator, DF - 1))};
  double rest = (scale.yy - scale.xy * scale.xy / scale.xx) / gsl_ran_chisq(&generator, DF);
  double slope = scale.xy / scale.xx + sqrt(rest / scale.xx) * stream_normal(stream);
  return (Triangle){first, slope * first, sqrt(rest)};
}

static void draw_data(Chain *chain, double *x, double *y) {
  Stream *stream = &chain->stream;
  for (int c = 0; c < chain->clusters.count; c++) {
    Triangle root = draw_covariance_root(&chain->clusters.prior, stream);
    double mean_u = stream_normal(stream) / sqrt(KAPPA);
    double mean_v = stream_normal(stream) / sqrt(KAPPA);
    for (int i = 0; i < ROWS; i++) {
      if (chain->labels[i] != c) continue;
      double u = mean_u + stream_normal(stream), v = mean_v + stream_normal(stream);
      x[i] = root.xx * u;
      y[i] = root.xy * u + root.yy * v;
    }
  }
  clusters_from_labels(&chain->clusters, chain->data, chain->labels, chain->clusters.count);
}

static void observe(const Chain *chain, double *sums) {
  const Prior *prior = &chain->clusters.prior;
  Triangle scale = scale_of(prior);
  sums[ALPHA] += prior->process.alpha;
  sums[LOG_ALPHA] += log(prior->process.alpha);
  sums[GROUPS] += chain->clusters.count;
  sums[TOGETHER] += chain->labels[0] == chain->labels[ROWS - 1];
  sums[FIRST_SCALE] += scale.xx;
  sums[LAST_SCALE] += scale.yy;
  sums[CROSS] += prior->is_dense ? scale.xy * scale.xy / (scale.xx * scale.yy) : 0.5;
  sums[LOG_DET] += log(scale.xx * scale.yy - scale.xy * scale.xy);
}

static void prior_means(double discount, bool is_dense, double *means) {
  means[ALPHA] = 2.0 / 4;
  means[LOG_ALPHA] = gsl_sf_psi(2) - log(4);
  means[FIRST_SCALE] = means[LAST_SCALE] = COLUMNS * HYPER_SCALE;
  means[CROSS] = 1.0 / COLUMNS;
  means[LOG_DET] = gsl_sf_psi(1) + gsl_sf_psi(is_dense ? 0.5 : 1) + 2 * log(2 * HYPER_SCALE);
  means[GROUPS] = means[TOGETHER] = 0;
  for (int step = 0; step < 8000; step++) {
    double alpha = (step + 0.5) / 1000, weight = gsl_ran_gamma_pdf(alpha, 2, 0.25) / 1000;
    double tables = 0;
    for (int i = 0; i < ROWS; i++) tables += (alpha + tables * discount) / (alpha + i);
    means[GROUPS] += weight * tables;
    means[TOGETHER] += weight * (1 - discount) / (1 + alpha);
  }
}

START_TEST(the_state_follows_the_prior) {
  SCOPED Arena arena = {0};
  Run run = {.threads = 1};
  double x[ROWS] = {0}, y[ROWS] = {0}, zeros[COLUMNS] = {0}, ones[COLUMNS] = {1, 1};
  Dataset data = {.rows = ROWS,
                  .columns = COLUMNS,
                  .values = (const double *[]){x, y},
                  .center = zeros,
                  .scale = ones};
  PriorChoice choice = {.process.discount = _i == 0 ? 0 : 0.3,
                        .learns_alpha = true,
                        .is_dense = _i < 2,
                        .kappa = KAPPA,
                        .mean = zeros};
  Sketch sketches[COLUMNS] = {{.interquartile_range = 1e-9}, {.interquartile_range = 1e-9}};
  Prior prior;
  Chain chain;
  ck_assert(!prior_new(&run, &arena, &data, &choice, sketches, &prior));
  prior_tabulate(&arena, &prior, ROWS);
  Moves moves = {.has_gibbs_pass = true, .proposals = 2, .first_gate = DEFAULT_MOVES.first_gate};
  Status status = chain_new(&run, &arena, &data, &prior, moves, stream_from_seed(1), &chain);
  double sums[BATCHES][STATISTICS] = {0}, expected[STATISTICS];
  for (int sweep = 0; sweep < BATCHES * BATCH_SWEEPS && !status; sweep++) {
    draw_data(&chain, x, y);
    status = chain_sweep(&run, &chain);
    observe(&chain, sums[sweep / BATCH_SWEEPS]);
  }
  ck_assert(!status);
  prior_means(choice.process.discount, choice.is_dense, expected);
  for (int s = 0; s < STATISTICS; s++) {
    double mean = gsl_stats_mean(&sums[0][s], STATISTICS, BATCHES) / BATCH_SWEEPS;
    double error = gsl_stats_sd(&sums[0][s], STATISTICS, BATCHES) / BATCH_SWEEPS / sqrt(BATCHES);
    ck_assert_msg(error < 0.15 && fabs(mean - expected[s]) <= 4 * error,
                  "statistic %d has mean %g +- %g, not %g", s, mean, error, expected[s]);
  }
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, the_state_follows_the_prior, 0, 3);
}
