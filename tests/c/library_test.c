// libdpwb, as a host calls it. This program has an OpenBLAS and a GSL of its own.
#include "library/dpwb.h"
#include "suite.h"
#include <cblas.h>
#include <dirent.h>
#include <gsl/gsl_errno.h>
#include <locale.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROWS = 6 };
static const double LENGTHS[ROWS] = {1, 2, 4, 8, 16, 32};
static const DpwbValue COLUMN = {
    .kind = DPWB_NUMBERS, .name = "length", .data = LENGTHS, .length = ROWS};
static const DpwbValue FRAME = {.kind = DPWB_FRAME, .items = &COLUMN, .count = 1};

static DpwbValue text(const char *words) {
  return (DpwbValue){.kind = DPWB_TEXT, .data = words, .length = strlen(words)};
}

static DpwbValue done(Dpwb *dpwb, const char *name, const DpwbValue *arguments, size_t count) {
  if (dpwb_call(dpwb, name, arguments, count) != DPWB_DONE)
    ck_abort_msg("%s: %s", name, (const char *)dpwb_result(dpwb)->data);
  return *dpwb_result(dpwb);
}

static void refused(Dpwb *dpwb, const char *name, DpwbValue argument, const char *cause) {
  ck_assert_int_eq(dpwb_call(dpwb, name, &argument, 1), DPWB_FAILED);
  const char *message = dpwb_result(dpwb)->data;
  ck_assert_msg(strstr(message, cause), "%s", message);
}

static DpwbValue one_gaussian(Dpwb *dpwb, DpwbValue frame) {
  DpwbValue groups = {.kind = DPWB_INTEGER, .name = "groups", .integer = 1};
  DpwbValue arguments[] = {frame, {.kind = DPWB_RECORD, .items = &groups, .count = 1}};
  return done(dpwb, "mixture.fit", arguments, 2);
}

START_TEST(a_fit_has_the_likelihood_of_the_formula) {
  Dpwb *dpwb = dpwb_open();
  DpwbValue fit = one_gaussian(dpwb, FRAME);
  ck_assert_str_eq(fit.data, "fit");
  double variance = 1365.0 / ROWS - 10.5 * 10.5;
  double expected = -ROWS * (log(2 * M_PI * variance) + 1) / 2;
  ck_assert_double_eq_tol(done(dpwb, ".loglik", &fit, 1).number, expected, 1e-9);
  dpwb_release(dpwb, fit.integer);
  refused(dpwb, ".loglik", fit, "no object with the handle");
  dpwb_close(dpwb);
}

START_TEST(numbers_are_lent_and_rows_become_columns) {
  Dpwb *dpwb = dpwb_open();
  ck_assert_ptr_eq(done(dpwb, "data.frame", &COLUMN, 1).items[0].data, LENGTHS);
  enum { MANY = 9001 };
  static double cells[MANY][2];
  for (int i = 0; i < MANY; i++) cells[i][1] = i;
  DpwbValue names[] = {{.name = "zero"}, {.name = "row"}};
  DpwbValue rows = {.kind = DPWB_FRAME, .data = cells, .length = MANY, .items = names, .count = 2};
  DpwbValue column = done(dpwb, ":column", (DpwbValue[]){rows, text("row")}, 2);
  ck_assert_uint_eq(column.length, MANY);
  for (int i = 0; i < MANY; i++)
    if (((const double *)column.data)[i] != i) ck_abort_msg("row %d", i);
  dpwb_close(dpwb);
}

START_TEST(bad_calls_name_their_cause) {
  Dpwb *dpwb = dpwb_open();
  refused(dpwb, "mixture.fits", FRAME, "no function \"mixture.fits\"");
  refused(dpwb, ":predict", COLUMN, "needs a result");
  refused(dpwb, ":bic", one_gaussian(dpwb, FRAME), "no method \"bic\"");
  DpwbValue level = text("only");
  DpwbValue codes = {
      .kind = DPWB_CODES, .data = (int32_t[]){0, 1}, .length = 2, .items = &level, .count = 1};
  refused(dpwb, "data.frame", codes, "no level for the code 1");
  refused(dpwb, "cluster", (DpwbValue){.kind = DPWB_FRAME, .items = &level, .count = 1}, "a name");
  dpwb_close(dpwb);
}

START_TEST(a_cancelled_call_ends_and_the_next_one_works) {
  Dpwb *dpwb = dpwb_open();
  DpwbValue sweeps = {.kind = DPWB_INTEGER, .name = "sweeps", .integer = 10000000};
  DpwbValue arguments[] = {FRAME, {.kind = DPWB_RECORD, .items = &sweeps, .count = 1}};
  dpwb_start(dpwb, "dp.mixture", arguments, 2);
  ck_assert_int_eq(dpwb_wait(dpwb, 50), DPWB_RUNNING);
  dpwb_cancel(dpwb);
  ck_assert_int_eq(dpwb_wait(dpwb, 60000), DPWB_CANCELLED);
  one_gaussian(dpwb, FRAME);
  dpwb_close(dpwb);
}

START_TEST(a_note_is_kept_for_its_own_call) {
  Dpwb *dpwb = dpwb_open();
  DpwbValue columns[] = {COLUMN, COLUMN};
  columns[1].name = "copy";
  one_gaussian(dpwb, (DpwbValue){.kind = DPWB_FRAME, .items = columns, .count = 2});
  ck_assert_ptr_nonnull(strstr(dpwb_notes(dpwb), "copy"));
  one_gaussian(dpwb, FRAME);
  ck_assert_str_eq(dpwb_notes(dpwb), "");
  dpwb_close(dpwb);
}

static int count_threads(void) {
  struct dirent **entries = NULL;
  int count = scandir("/proc/self/task", &entries, NULL, NULL);
  for (int i = 0; i < count; i++) free(entries[i]);
  free(entries);
  return count;
}

static void on_gsl_error(const char *reason, const char *file, int line, int number) {
  ck_abort_msg("%s:%d: %s (%d)", file, line, reason, number);
}

// A locale that writes 1,5.
static void use_decimal_commas(const char *folder) {
  char command[256];
  snprintf(command, sizeof command, "localedef -i de_DE -f ISO-8859-1 %s/comma", folder);
  ck_assert_int_eq(system(command), 0);
  setenv("LOCPATH", folder, true);
  ck_assert_ptr_nonnull(setlocale(LC_NUMERIC, "comma"));
  snprintf(command, sizeof command, "rm -r %s/comma", folder);
  ck_assert_int_eq(system(command), 0);
}

START_TEST(the_host_keeps_its_settings) {
  char folder[] = "/tmp/dpwb-library-XXXXXX", path[64];
  use_decimal_commas(mkdtemp(folder));
  snprintf(path, sizeof path, "%s/fit.json", folder);
  signal(SIGUSR1, SIG_DFL);
  openblas_set_num_threads(2);
  gsl_set_error_handler(on_gsl_error);
  int threads = count_threads();

  Dpwb *dpwb = dpwb_open();
  done(dpwb, "threads", &(DpwbValue){.kind = DPWB_INTEGER, .integer = 3}, 1);
  DpwbValue fit = one_gaussian(dpwb, FRAME);
  ck_assert_ptr_nonnull(strstr(done(dpwb, "library.text", &fit, 1).data, "10.5"));
  done(dpwb, ":save", (DpwbValue[]){fit, text(path)}, 2);
  DpwbValue figure = done(dpwb, "library.overview", &fit, 1);
  ck_assert_ptr_nonnull(strstr(done(dpwb, "library.svg", &figure, 1).data, "<svg"));

  ck_assert_str_eq(setlocale(LC_NUMERIC, NULL), "comma");
  ck_assert(signal(SIGUSR1, SIG_DFL) == SIG_DFL);
  ck_assert_int_eq(openblas_get_num_threads(), 2);
  ck_assert(gsl_set_error_handler_off() == on_gsl_error);
  while (count_threads() > threads) usleep(1000); // OpenMP's end soon after the call's
  dpwb_close(dpwb);
  setlocale(LC_NUMERIC, "C");
  ck_assert_int_eq(unlink(path) | rmdir(folder), 0);
}

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_fit_has_the_likelihood_of_the_formula);
  tcase_add_test(tests, numbers_are_lent_and_rows_become_columns);
  tcase_add_test(tests, bad_calls_name_their_cause);
  tcase_add_test(tests, a_cancelled_call_ends_and_the_next_one_works);
  tcase_add_test(tests, a_note_is_kept_for_its_own_call);
  tcase_add_test(tests, the_host_keeps_its_settings);
}
