// What every Check program shares: each NAME_test.c defines add_tests, and suite.c runs them.
#pragma once

#include <check.h>

void add_tests(TCase *tests);
