#include "suite.h"

#include "base/run.h"
#include <stdlib.h>

int main(void) {
  run_prepare_libraries();
  TCase *tests = tcase_create("all");
  tcase_set_timeout(tests, 300);
  add_tests(tests);
  Suite *suite = suite_create("dpwb");
  suite_add_tcase(suite, tests);
  SRunner *runner = srunner_create(suite);
  srunner_run_all(runner, CK_ENV);
  int failed = srunner_ntests_failed(runner);
  srunner_free(runner);
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
