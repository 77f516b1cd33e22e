#include "parallel/blocks.h"
#include "suite.h"
#include <math.h>

static void add_reciprocals(void *context, size_t first, size_t count, int worker, double *sums) {
  (void)context, (void)worker;
  for (size_t i = first; i < first + count; i++) sums[0] += 1 / (double)(i + 1);
}

static double harmonic_number(size_t n, int threads) {
  SCOPED Arena arena = {0};
  Run run = {.threads = threads};
  BlockSum plan = block_sum_plan(&run, &arena, &(Dataset){.rows = n}, 1);
  double total = NAN;
  ck_assert_int_eq(block_sum_run(&run, &plan, add_reciprocals, NULL, &total), STATUS_OK);
  return total;
}

START_TEST(a_sum_has_the_same_bits_on_any_number_of_threads) {
  const size_t sizes[] = {BLOCK_ROWS, BLOCK_ROWS + 1, 77777, 1000003};
  double n = (double)sizes[_i], euler = 0.57721566490153286;
  double alone = harmonic_number(sizes[_i], 1);
  ck_assert_double_eq_tol(alone, log(n) + euler + 1 / (2 * n) - 1 / (12 * n * n), 1e-12);
  for (int threads = 2; threads <= 8; threads += 3)
    ck_assert_double_eq(harmonic_number(sizes[_i], threads), alone);
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_sum_has_the_same_bits_on_any_number_of_threads, 0, 4);
}
