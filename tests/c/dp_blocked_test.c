// Geweke's (2004) test of the blocked sampler's whole sweep. Sweeps alternate with fresh rows drawn
// from the model, and if every update is right the state then follows the prior.
#include "dp/blocked/blocked.h"
#include "dp/gibbs/rounded.h"
#include "mixture/density/table.h"
#include "suite.h"
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sf_psi.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { ROWS = 10, COLUMNS = 2, LEVELS = 2, BATCHES = 40, BATCH_SWEEPS = 1000 };
enum { ALPHA, GROUPS, TOGETHER, SCALE, HEAVY, LOG_U, GAP, PAIR, DISTANCE, SAME_CODE, STATISTICS };

// The default df is 3p + 1, and the default scale has the mean p I at any firmness.
static const double KAPPA = 0.5, DF = 7, LEVEL_ROWS[LEVELS] = {0.5, 1.5};

static const double WIDTHS[COLUMNS] = {2, 0}; // in the last case, x is rounded

// Row 0 lacks x, row 1 lacks y, and row 2 lacks both.
static bool is_missing(int row, int column) {
  return row == column || row == 2;
}

typedef struct {
  double cells[COLUMNS + 1][ROWS]; // the last column has the categories
  double rounded[ROWS];
  Chain chain;
} World;

// The Cholesky factor of an inverse Wishart draw, by the law of its blocks: xx, xy and yy.
static void draw_root(const Prior *prior, gsl_rng *generator, double *root) {
  double xx = prior->scale[0], yy = prior->scale[prior_diagonal(prior, 1)];
  double xy = prior->is_dense ? prior->scale[1] : 0;
  double rest = (yy - xy * xy / xx) / gsl_ran_chisq(generator, prior->is_dense ? DF : DF - 1);
  double slope = prior->is_dense ? xy / xx + gsl_ran_gaussian(generator, sqrt(rest / xx)) : 0;
  root[0] = sqrt(xx / gsl_ran_chisq(generator, DF - 1));
  root[1] = slope * root[0];
  root[2] = sqrt(rest);
}

// The rows keep the scales that the chain drew, so that a wrong law of those builds up.
static void draw_cluster(World *world, int cluster) {
  Chain *chain = &world->chain;
  Stream *stream = &chain->stream;
  gsl_rng generator = stream_gsl(stream);
  double root[3], second_level = gsl_ran_beta(&generator, LEVEL_ROWS[1], LEVEL_ROWS[0]);
  draw_root(&chain->clusters.prior, &generator, root);
  double mean_u = stream_normal(stream) / sqrt(KAPPA), mean_v = stream_normal(stream) / sqrt(KAPPA);
  for (int i = 0; i < ROWS; i++) {
    if (chain->labels[i] != cluster) continue;
    double stretch = 1 / sqrt(chain->blocked->scales[i]);
    double u = mean_u + stretch * stream_normal(stream);
    double v = mean_v + stretch * stream_normal(stream);
    double row[COLUMNS] = {root[0] * u, root[1] * u + root[2] * v};
    for (int j = 0; j < COLUMNS; j++) {
      chain->blocked->cells[j * ROWS + i] = row[j];
      world->cells[j][i] = is_missing(i, j) ? NAN : row[j];
    }
    world->rounded[i] = WIDTHS[0] * round(row[0] / WIDTHS[0]);
    world->cells[COLUMNS][i] = stream_uniform(stream) < second_level;
  }
}

// Between the last two rows, by the scale's inverse.
static double squared_distance(const Chain *chain) {
  const Prior *prior = &chain->clusters.prior;
  const double *x = chain->blocked->cells + ROWS - 2, *y = x + ROWS;
  const double *scales = chain->blocked->scales + ROWS - 2;
  double xx = prior->scale[0], xy = prior->is_dense ? prior->scale[1] : 0;
  double across = x[1] - x[0], rest = y[1] - y[0] - across * xy / xx;
  double sum =
      across * across / xx + rest * rest / (prior->scale[prior_diagonal(prior, 1)] - xy * xy / xx);
  return sum / (1 / scales[0] + 1 / scales[1]);
}

static void observe(const World *world, double *sums) {
  const Chain *chain = &world->chain;
  const Prior *prior = &chain->clusters.prior;
  const double *x = chain->blocked->cells, *codes = world->cells[COLUMNS];
  bool are_together = chain->labels[0] == chain->labels[ROWS - 1];
  sums[ALPHA] += prior->process.alpha;
  sums[GROUPS] += chain->clusters.count;
  sums[TOGETHER] += are_together;
  sums[SCALE] += prior->scale[0];
  sums[HEAVY] += chain->clusters.each[chain->labels[0]].tail != GAUSSIAN_TAIL;
  sums[LOG_U] += log(chain->blocked->scales[0]);
  // x is Gaussian with the variance s (1 / kappa + 1 / u), where s is scale / chi-square(df - 1).
  sums[GAP] += x[0] * x[0] / prior->scale[0] / (1 / KAPPA + 1 / chain->blocked->scales[0]);
  double gap = x[2] - x[ROWS - 1];
  double spread = 1 / chain->blocked->scales[2] + 1 / chain->blocked->scales[ROWS - 1];
  if (chain->labels[2] == chain->labels[ROWS - 1])
    sums[PAIR] += gap * gap / spread / prior->scale[0];
  if (chain->labels[ROWS - 2] == chain->labels[ROWS - 1]) sums[DISTANCE] += squared_distance(chain);
  sums[SAME_CODE] += are_together && codes[0] == codes[ROWS - 1];
}

static void prior_means(double discount, double *means) {
  for (int step = 0; step < 8000; step++) {
    double alpha = (step + 0.5) / 1000, weight = gsl_ran_gamma_pdf(alpha, 2, 0.25) / 1000;
    double tables = 0;
    for (int i = 0; i < ROWS; i++) tables += (alpha + tables * discount) / (alpha + i);
    means[GROUPS] += weight * tables;
    means[TOGETHER] += weight * (1 - discount) / (1 + alpha);
  }
  for (int t = 1; t < TAILS; t++) {
    means[HEAVY] += TAIL_CHANCES[t];
    means[LOG_U] += TAIL_CHANCES[t] * (gsl_sf_psi(TAIL_DF[t] / 2) - log(TAIL_DF[t] / 2));
  }
  means[ALPHA] = 2.0 / 4;
  means[SCALE] = COLUMNS;
  means[GAP] = 1 / (DF - 3);
  means[PAIR] = means[TOGETHER] * means[GAP];
  means[DISTANCE] = COLUMNS * means[PAIR];
  means[SAME_CODE] = means[TOGETHER] * (0.5 * 1.5 + 1.5 * 2.5) / (2 * 3);
}

static void check_means(double sums[BATCHES][STATISTICS], double discount) {
  double expected[STATISTICS] = {0};
  prior_means(discount, expected);
  for (int s = 0; s < STATISTICS; s++) {
    double mean = gsl_stats_mean(&sums[0][s], STATISTICS, BATCHES) / BATCH_SWEEPS;
    double error = gsl_stats_sd(&sums[0][s], STATISTICS, BATCHES) / BATCH_SWEEPS / sqrt(BATCHES);
    ck_assert_msg(error < 0.15 * fabs(expected[s]) && fabs(mean - expected[s]) <= 4 * error,
                  "statistic %d has mean %g +- %g, not %g", s, mean, error, expected[s]);
  }
}

START_TEST(the_state_follows_the_prior) {
  SCOPED Arena arena = {0};
  Run run = {.threads = 1};
  World world = {.cells = {{NAN, 0, NAN}, {0, NAN, NAN}}};
  double zeros[COLUMNS + 1] = {0}, ones[COLUMNS + 1] = {1, 1, 1};
  int32_t levels[COLUMNS + 1] = {0, 0, LEVELS};
  Rows rows = {
      .data = {.rows = ROWS,
               .columns = COLUMNS + 1,
               .values = (const double *[]){world.cells[0], world.cells[1], world.cells[2]},
               .center = zeros,
               .scale = ones},
      .other_columns = 1,
      .levels = levels};
  ck_assert(!rows_find_patterns(&run, &arena, &rows));
  PriorChoice choice = {.process.discount = _i == 0 ? 0 : 0.3,
                        .learns_alpha = true,
                        .has_tails = true,
                        .is_dense = _i != 2,
                        .kappa = KAPPA,
                        .firmness = _i == 0 ? 3 : 0,
                        .mean = zeros};
  Blocks blocks = {.numbers = COLUMNS,
                   .count = 1,
                   .others = {{density_named("categorical"), 1}},
                   .levels = levels};
  Model model = {.blocks = &blocks,
                 .volume = LEVEL_FREE,
                 .shape = LEVEL_FREE,
                 .orientation = choice.is_dense ? LEVEL_FREE : LEVEL_NONE,
                 .tails = LEVEL_FREE};
  Sketch sketches[COLUMNS] = {{.interquartile_range = 1e-9}, {.interquartile_range = 1e-9}};
  Dataset numbers = rows_of_numbers(&rows);
  Prior prior;
  ck_assert(!prior_new(&run, &arena, &numbers, &choice, sketches, &prior));
  prior.categories = (CategoryPrior){
      .columns = 1, .level_count = LEVELS, .levels = levels + COLUMNS, .rows = LEVEL_ROWS};
  prior_tabulate(&arena, &prior, ROWS);
  Moves moves = {.has_gibbs_pass = _i != 1, .proposals = 2, .first_gate = DEFAULT_MOVES.first_gate};
  Chain *chain = &world.chain;
  Status status =
      blocked_chain_new(&run, &arena, &rows, model, &prior, moves, stream_from_seed(1), chain);
  Dataset given = numbers;
  given.values = (const double *[]){world.rounded, world.cells[1]};
  Rounded rounded = {
      .given = &given, .widths = WIDTHS, .draws = (double *[]){world.cells[0], NULL}};
  if (_i == 3) chain->rounded = &rounded;
  double sums[BATCHES][STATISTICS] = {0};
  for (int sweep = 0; sweep < BATCHES * BATCH_SWEEPS && !status; sweep++) {
    for (int c = 0; c < chain->clusters.count; c++) draw_cluster(&world, c);
    status = chain_rebuild(&run, chain, chain->clusters.count);
    if (!status && chain->rounded) status = rounded_draw(&run, chain);
    if (!status) status = chain_sweep(&run, chain);
    observe(&world, sums[sweep / BATCH_SWEEPS]);
  }
  ck_assert(!status);
  check_means(sums, choice.process.discount);
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, the_state_follows_the_prior, 0, 4);
}
