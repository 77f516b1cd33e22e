#include "base/run.h"
#include "suite.h"
#include <omp.h>

// Stands in for an OpenBLAS built for OpenMP, which sets OpenMP's count along with its own.
void openblas_set_num_threads(int count) {
  omp_set_num_threads(count);
}

enum { THREADS = 5 };

// The suite prepares the libraries first of all.
__attribute__((constructor)) static void ask_for_threads(void) {
  omp_set_num_threads(THREADS);
}

START_TEST(keeping_openblas_at_one_thread_leaves_dpwb_all_of_them) {
  ck_assert_int_eq(omp_get_max_threads(), 1);
  ck_assert_int_eq(run_prepare_libraries(), THREADS);
}

void add_tests(TCase *tests) {
  tcase_add_test(tests, keeping_openblas_at_one_thread_leaves_dpwb_all_of_them);
}
