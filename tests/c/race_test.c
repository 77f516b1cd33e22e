// A density of no columns adds nothing to a mixture, and sees every run of a search begin and end.
#include "mixture/search/search.h"
#include "suite.h"
#include <math.h>

enum { ROWS = 300, COLUMNS = 2, GROUPS = 6 };

static int runs_begun, runs_finished;
static FitKind verdict = FIT_CONVERGED;

static const Parameter *list_parameters(const Term *term) {
  (void)term;
  static const Parameter none[] = {{0}};
  return none;
}

static double count_parameters(const Term *term, const Model *model) {
  (void)term, (void)model;
  return 0;
}

static bool prepare(TermPoint *point, double *log_constants) {
  (void)point, (void)log_constants;
  return true;
}

static void start(const Estimator *estimator, const Mixture *warm_start, Stream *stream,
                  TermPoint *to) {
  (void)estimator, (void)warm_start, (void)stream, (void)to;
  runs_begun++;
}

static void update(const Estimator *estimator, const TermPoint *from, Step step, TermPoint *to) {
  (void)estimator, (void)from, (void)step, (void)to;
}

static FitStatus check_maximum(const Estimator *estimator, const TermPoint *point) {
  (void)estimator, (void)point;
  runs_finished++;
  return fit_flaw(verdict);
}

static const Density witness = {.name = "witness",
                                .list_parameters = list_parameters,
                                .count_parameters = count_parameters,
                                .prepare = prepare,
                                .start = start,
                                .update = update,
                                .check_maximum = check_maximum};

static const double ZEROS[COLUMNS] = {0}, ONES[COLUMNS] = {1, 1};

static Rows normal_rows(Stream *stream) {
  static double cells[COLUMNS][ROWS];
  static const double *const columns[] = {cells[0], cells[1]};
  for (int j = 0; j < COLUMNS; j++)
    for (int i = 0; i < ROWS; i++) cells[j][i] = stream_normal(stream);
  return (Rows){
      .data = {
          .rows = ROWS, .columns = COLUMNS, .values = columns, .center = ZEROS, .scale = ONES}};
}

static const Blocks BLOCKS = {.numbers = COLUMNS, .count = 1, .others = {{.density = &witness}}};
static const Model MODEL = {.blocks = &BLOCKS, .groups = GROUPS, .volume = LEVEL_SHARED};
static const EmOptions EM = {.tolerance = 1e-3, .max_iterations = 1000, .accelerate = true};

static DataSummary summarize(Run *run, Arena *arena) {
  Stream stream = stream_from_seed(1);
  Rows rows = normal_rows(&stream);
  DataSummary summary;
  SampleDesign design = {.size = ROWS};
  ck_assert_int_eq(summary_take(run, arena, &rows, ONES, design, &summary), STATUS_OK);
  return summary;
}

START_TEST(most_starts_are_dropped_before_they_converge) {
  SCOPED Arena arena = {0};
  Run run = {.threads = 1};
  SearchOptions options = {.em = EM, .starts = 10, .stream = stream_from_seed(2)};
  FitRequest request = {.model = MODEL};
  DataSummary summary = summarize(&run, &arena);
  ck_assert_int_eq(search_run(&run, &arena, &summary, &options, &request, 1), STATUS_OK);
  ck_assert_int_gt(runs_finished, 0);
  ck_assert_int_lt(runs_finished, runs_begun / 2);
}

START_TEST(a_watched_run_that_stays_degenerate_ends_at_the_second_look) {
  SCOPED Arena arena = {0};
  Run run = {.threads = 1};
  DataSummary summary = summarize(&run, &arena);
  EmOptions options = {.max_iterations = 100, .bar = -INFINITY, .is_watched = true};
  Em *em = em_new(&run, &arena, &summary.sample, &MODEL, options.max_iterations);
  int32_t labels[ROWS];
  for (int i = 0; i < ROWS; i++) labels[i] = i % GROUPS;
  Start from_labels = {.memberships.labels = labels};
  Outcome outcome;
  ck_assert_int_eq(em_fit(&run, em, &from_labels, &options, &outcome), STATUS_OK);
  ck_assert_int_eq(outcome.iterations, 100);
  verdict = FIT_THIN;
  ck_assert_int_eq(em_fit(&run, em, &from_labels, &options, &outcome), STATUS_OK);
  verdict = FIT_CONVERGED;
  ck_assert_int_eq(outcome.iterations, 20);
  ck_assert_int_eq(outcome.status.kind, FIT_THIN);
}

void add_tests(TCase *tests) {
  tcase_add_test(tests, most_starts_are_dropped_before_they_converge);
  tcase_add_test(tests, a_watched_run_that_stays_degenerate_ends_at_the_second_look);
}
