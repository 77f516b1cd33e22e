// Each kind of move, alone, must reach the posterior that a sum over all partitions gives.
#include "dp/gibbs/chain.h"
#include "dp/model/setting.h"
#include "suite.h"
#include <math.h>

enum { ROWS = 8, COLUMNS = 2, SWEEPS = 60000 };

static const double X[ROWS] = {-1.5, -1.1, -0.7, 0, 0.4, 1, 1.6, 2.1};
static const double Y[ROWS] = {-1, -0.3, -1.2, 0.2, -0.3, 1.3, 0.8, -0.9};
static const double MEAN[COLUMNS] = {0.1, -0.2}, SCALE[COLUMNS * COLUMNS] = {1.2, 0.3, 0.3, 0.8};
static const double KAPPA = 0.5, DF = 4.5;

typedef struct {
  double total, groups[ROWS + 1], together[ROWS][ROWS];
} Visits;

static void tally_add(Visits *tally, const int32_t *labels, int groups, double weight) {
  tally->total += weight;
  tally->groups[groups] += weight;
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < i; j++) tally->together[i][j] += labels[i] == labels[j] ? weight : 0;
}

// The density of Student's t with this scale times df, at this squared distance under that product.
static double student(int dimension, double df, double determinant, double distance) {
  return tgamma((df + dimension) / 2) / tgamma(df / 2) / sqrt(pow(M_PI, dimension) * determinant) *
         pow(1 + distance, -(df + dimension) / 2);
}

// The marginal likelihood of one cluster, as the product of each row's predictive density.
static double likelihood(const int32_t *labels, int cluster, bool is_dense) {
  double x = MEAN[0], y = MEAN[1], xx = SCALE[0], xy = SCALE[1], yy = SCALE[3];
  double kappa = KAPPA, df = DF - 1, product = 1;
  for (int i = 0; i < ROWS; i++) {
    if (labels[i] != cluster) continue;
    double u = X[i] - x, v = Y[i] - y, w = kappa / (kappa + 1), det = xx * yy - xy * xy;
    if (is_dense)
      product *= student(2, df, det / w / w, w * (yy * u * u - 2 * xy * u * v + xx * v * v) / det);
    else
      product *= student(1, df, xx / w, w * u * u / xx) * student(1, df, yy / w, w * v * v / yy);
    xx += w * u * u, xy += w * u * v, yy += w * v * v;
    kappa++, df++;
    x += u / kappa, y += v / kappa;
  }
  return product;
}

static void add_partition(const PriorChoice *choice, const int32_t *labels, Visits *tally) {
  double alpha = choice->process.alpha, discount = choice->process.discount, weight = 1;
  int sizes[ROWS] = {0}, groups = 0;
  for (int i = 0; i < ROWS; i++) {
    if (labels[i] > groups) return; // each partition counts once, numbered by first rows
    int size = sizes[labels[i]]++;
    weight *= (size ? size - discount : alpha + discount * groups++) / (alpha + i);
  }
  for (int c = 0; c < groups; c++) weight *= likelihood(labels, c, choice->is_dense);
  tally_add(tally, labels, groups, weight);
}

static Visits exact_posterior(const PriorChoice *choice) {
  Visits tally = {0};
  // The digits of a code below ROWS! are the labels: that of row i is at most i.
  for (int code = 0; code < 40320; code++) {
    int32_t labels[ROWS];
    for (int i = 0, rest = code; i < ROWS; rest /= ++i) labels[i] = rest % (i + 1);
    add_partition(choice, labels, &tally);
  }
  return tally;
}

static Visits sampled_posterior(const PriorChoice *choice, Moves moves) {
  SCOPED Arena arena = {0};
  Run run = {.threads = 1};
  Dataset data = {.rows = ROWS,
                  .columns = COLUMNS,
                  .values = (const double *[]){X, Y},
                  .center = (double[]){0.5, -1},
                  .scale = (double[]){2, 0.5}};
  Setting setting;
  Chain chain;
  ck_assert(!setting_new(&run, &arena, &data, choice, &setting));
  prior_tabulate(&arena, &setting.prior, ROWS);
  Status status =
      chain_new(&run, &arena, &data, &setting.prior, moves, stream_from_seed(1), &chain);
  Visits tally = {0};
  for (int sweep = 0; sweep < SWEEPS && !status; sweep++) {
    status = chain_sweep(&run, &chain);
    tally_add(&tally, chain.labels, chain.clusters.count, 1);
  }
  ck_assert(!status);
  return tally;
}

static PriorChoice model(double discount, bool is_dense) {
  return (PriorChoice){.process = {1, discount},
                       .is_dense = is_dense,
                       .kappa = KAPPA,
                       .df = DF,
                       .mean = MEAN,
                       .scale = SCALE};
}

// The figures come from a separate implementation of the sum.
START_TEST(the_sum_over_partitions_is_right) {
  static const double expected[][4] = {{0, -25.7869876774, 0.295245, 0.589994},
                                       {0.3, -24.9123989014, 0.0853192, 0.398393}};
  PriorChoice choice = model(expected[_i][0], true);
  Visits exact = exact_posterior(&choice);
  ck_assert_double_eq_tol(log(exact.total), expected[_i][1], 1e-9);
  ck_assert_double_eq_tol(exact.groups[3] / exact.total, expected[_i][2], 1e-6);
  ck_assert_double_eq_tol(exact.together[1][0] / exact.total, expected[_i][3], 1e-6);
}

static void check_moves(int variant, Moves moves) {
  PriorChoice choice = model(variant == 0 ? 0 : 0.3, variant < 2);
  Visits exact = exact_posterior(&choice), found = sampled_posterior(&choice, moves);
  for (int i = 0; i < ROWS; i++) {
    ck_assert_double_eq_tol(found.groups[i + 1] / SWEEPS, exact.groups[i + 1] / exact.total, 0.01);
    for (int j = 0; j < i; j++)
      ck_assert_double_eq_tol(found.together[i][j] / SWEEPS, exact.together[i][j] / exact.total,
                              0.01);
  }
}

START_TEST(gibbs_alone_is_exact) {
  check_moves(_i, (Moves){.has_gibbs_pass = true});
}

START_TEST(split_merge_alone_is_exact) {
  check_moves(_i, (Moves){.proposals = 12, .first_gate = DEFAULT_MOVES.first_gate});
}

START_TEST(splits_that_may_be_given_up_are_exact) {
  check_moves(0, (Moves){.proposals = 16, .first_gate = 1});
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, the_sum_over_partitions_is_right, 0, 2);
  tcase_add_loop_test(tests, gibbs_alone_is_exact, 0, 3);
  tcase_add_loop_test(tests, split_merge_alone_is_exact, 0, 3);
  tcase_add_test(tests, splits_that_may_be_given_up_are_exact);
}
