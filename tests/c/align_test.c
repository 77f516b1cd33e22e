#include "mixture/density/table.h"
#include "mixture/evidence/align.h"
#include "suite.h"
#include <math.h>

enum { GROUPS = 3, COLUMNS = 5, FACTORS = 2, ROWS = 3 };

static Mixture new_factor_mixture(Arena *arena) {
  static const Blocks blocks = {.numbers = COLUMNS};
  Model model = {
      .blocks = &blocks, .groups = GROUPS, .structure = STRUCTURE_FACTOR, .factors = FACTORS};
  Form form = model_form(&model);
  Mixture mixture = mixture_new(arena, &form);
  Stream stream = stream_from_seed(1);
  for (size_t i = 0; i < form.size; i++) mixture.values[i] = stream_normal(&stream);
  return mixture;
}

static void assert_same_values(const Mixture *found, const Mixture *expected) {
  for (size_t i = 0; i < expected->form.size; i++)
    ck_assert_double_eq_tol(found->values[i], expected->values[i], 1e-12);
}

START_TEST(a_cycle_of_the_groups_is_undone) {
  SCOPED Arena arena = {0};
  Run run = {.threads = 1};
  Mixture fit = new_factor_mixture(&arena);
  Mixture refit =
      mixture_pick(&fit, (int[]){1, 2, 0}, GROUPS, arena_doubles(&arena, fit.form.size));
  Rows rows = {.data.rows = ROWS, .weights = (double[]){1, 2, 1}};
  double wanted[] = {0.8, 0.1, 0.1, 0.2, 0.7, 0.1, 0, 0.1, 0.9};
  double posterior[] = {0.1, 0.1, 0.8, 0.7, 0.1, 0.2, 0.1, 0.9, 0};
  ck_assert_int_eq(align_groups(&run, &rows, wanted, 0, posterior, &refit), STATUS_OK);
  assert_same_values(&refit, &fit);
  ck_assert_mem_eq(posterior, wanted, sizeof wanted);
}

START_TEST(a_turn_and_a_reflection_of_the_factors_are_undone) {
  SCOPED Arena arena = {0};
  Run run = {.threads = 1};
  Mixture fit = new_factor_mixture(&arena), refit = new_factor_mixture(&arena);
  for (int g = 0; g < GROUPS; g++) {
    const double *from = mixture_parameter(&fit, "loadings", g);
    double *to = mixture_parameter(&refit, "loadings", g), angle = 1 + g, sign = g == 1 ? -1 : 1;
    for (int j = 0; j < COLUMNS; j++) {
      to[j] = cos(angle) * from[j] - sin(angle) * from[COLUMNS + j];
      to[COLUMNS + j] = sign * (sin(angle) * from[j] + cos(angle) * from[COLUMNS + j]);
    }
  }
  ck_assert_int_eq(align_loadings(&run, &fit, &refit), STATUS_OK);
  assert_same_values(&refit, &fit);
}

void add_tests(TCase *tests) {
  tcase_add_test(tests, a_cycle_of_the_groups_is_undone);
  tcase_add_test(tests, a_turn_and_a_reflection_of_the_factors_are_undone);
}
