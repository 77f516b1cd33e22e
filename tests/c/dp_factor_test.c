// Geweke's (2004) test of the sweep of clusters with factors. Sweeps alternate
// with fresh rows from the model, and the state must then follow the prior.
#include "dp/blocked/blocked.h"
#include "suite.h"
#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { ROWS = 5, COLUMNS = 3, RANK = 2, BATCHES = 40, BATCH_SWEEPS = 2500 };
enum { GROUPS, TOGETHER, SCALE, HEAVY, OFF, WEAKEST, SCORE, GAP, STATISTICS };

// The default df is 3p + 1, which leaves 2p + 2 to a variance, and the default scale has the mean
// p.
static const double KAPPA = 0.5, DF = 8;

typedef struct {
  double cells[COLUMNS][ROWS];
  Chain chain;
} World;

static double loading_variance(int strength) {
  return strength ? 2.0 / COLUMNS * pow(5, strength - 1) : 0;
}

// The rows keep the scales and scores that the chain drew, so that a wrong law of those builds up.
static void draw_column(World *world, int cluster, int column) {
  Chain *chain = &world->chain;
  const Blocked *blocked = chain->blocked;
  Stream *stream = &chain->stream;
  gsl_rng generator = stream_gsl(stream);
  double deviation = sqrt(chain->clusters.prior.scale[column] / gsl_ran_chisq(&generator, DF));
  double mean = stream_normal(stream) / sqrt(KAPPA), loadings[RANK];
  for (int h = 0; h < RANK; h++)
    loadings[h] =
        sqrt(loading_variance(chain->clusters.each[cluster].strengths[h])) * stream_normal(stream);
  for (int i = 0; i < ROWS; i++) {
    if (chain->labels[i] != cluster) continue;
    double cell = mean + stream_normal(stream) / sqrt(blocked->scales[i]);
    for (int h = 0; h < RANK; h++) cell += loadings[h] * blocked->scores[i * RANK + h];
    blocked->cells[column * ROWS + i] = deviation * cell;
    if (!isnan(world->cells[column][i])) world->cells[column][i] = deviation * cell;
  }
}

static void observe(const Chain *chain, double *sums) {
  const Blocked *blocked = chain->blocked;
  const Cluster *own = &chain->clusters.each[chain->labels[0]];
  double scale = chain->clusters.prior.scale[0], variance = 1 / KAPPA + 1 / blocked->scales[0];
  for (int h = 0; h < RANK; h++) {
    variance += loading_variance(own->strengths[h]) * pow(blocked->scores[h], 2);
    sums[OFF] += own->strengths[h] == 0;
    sums[WEAKEST] += own->strengths[h] == 1;
    sums[SCORE] += pow(blocked->scores[h], 2) * blocked->scales[0];
  }
  sums[GROUPS] += chain->clusters.count;
  sums[TOGETHER] += chain->labels[0] == chain->labels[ROWS - 1];
  sums[SCALE] += scale;
  sums[HEAVY] += own->tail != GAUSSIAN_TAIL;
  sums[GAP] += pow(blocked->cells[0], 2) / scale / variance;
}

static void check_means(double sums[BATCHES][STATISTICS]) {
  // At alpha = 1, row i from 0 opens a cluster with the chance 1 / (1 + i).
  const double expected[STATISTICS] = {
      [GROUPS] = 137.0 / 60, [TOGETHER] = 0.5,           [SCALE] = COLUMNS, [HEAVY] = 0.2,
      [OFF] = RANK * 0.5,    [WEAKEST] = RANK * 0.5 / 9, [SCORE] = RANK,    [GAP] = 1 / (DF - 2)};
  for (int s = 0; s < STATISTICS; s++) {
    double mean = gsl_stats_mean(&sums[0][s], STATISTICS, BATCHES) / BATCH_SWEEPS;
    double error = gsl_stats_sd(&sums[0][s], STATISTICS, BATCHES) / BATCH_SWEEPS / sqrt(BATCHES);
    ck_assert_msg(error < 0.1 * expected[s] && fabs(mean - expected[s]) <= 4 * error,
                  "statistic %d has mean %g +- %g, not %g", s, mean, error, expected[s]);
  }
}

START_TEST(the_state_follows_the_prior) {
  SCOPED Arena arena = {0};
  Run run = {.threads = 1};
  World world = {.cells = {{NAN}, {NAN, NAN}}};
  double zeros[COLUMNS] = {0}, ones[COLUMNS] = {1, 1, 1};
  Rows rows = {
      .data = {.rows = ROWS,
               .columns = COLUMNS,
               .values = (const double *[]){world.cells[0], world.cells[1], world.cells[2]},
               .center = zeros,
               .scale = ones}};
  ck_assert(!rows_find_patterns(&run, &arena, &rows));
  PriorChoice choice = {
      .process.alpha = 1, .has_tails = true, .rank = RANK, .kappa = KAPPA, .mean = zeros};
  Model model = {.blocks = &(Blocks){.numbers = COLUMNS},
                 .structure = STRUCTURE_FACTOR,
                 .volume = LEVEL_FREE,
                 .shape = LEVEL_FREE,
                 .orientation = LEVEL_FREE,
                 .tails = LEVEL_FREE,
                 .factors = RANK};
  Sketch sketches[COLUMNS] = {
      {.interquartile_range = 1e-9}, {.interquartile_range = 1e-9}, {.interquartile_range = 1e-9}};
  Prior prior;
  Chain *chain = &world.chain;
  ck_assert(!prior_new(&run, &arena, &rows.data, &choice, sketches, &prior));
  prior_tabulate(&arena, &prior, ROWS);
  ck_assert(!blocked_chain_new(&run, &arena, &rows, model, &prior, DEFAULT_MOVES,
                               stream_from_seed(1), chain));
  Status status = STATUS_OK;
  double sums[BATCHES][STATISTICS] = {0};
  for (int sweep = 0; sweep < BATCHES * BATCH_SWEEPS && !status; sweep++) {
    for (int i = 0; i < chain->clusters.count * COLUMNS; i++)
      draw_column(&world, i / COLUMNS, i % COLUMNS);
    status = chain_rebuild(&run, chain, chain->clusters.count);
    if (!status) status = chain_sweep(&run, chain);
    observe(chain, sums[sweep / BATCH_SWEEPS]);
  }
  ck_assert(!status);
  check_means(sums);
}

void add_tests(TCase *tests) {
  tcase_add_test(tests, the_state_follows_the_prior);
}
