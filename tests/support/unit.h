/* What the unit tests share. */
#ifndef RACETAPE_TESTS_UNIT_H
#define RACETAPE_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* A seeded generator, the same on every machine. */
void seed_random(uint64_t seed);
uint32_t random_below(uint32_t limit);
bool one_in(uint32_t odds);

/* RACETAPE_TEST_SEEDS asks for a longer run. */
uint64_t seeds_or(uint64_t usual);

/* Not empty, and more often regular than not. `lanes` is not empty either. */
uint32_t random_subset(uint32_t lanes);

/* As setup and teardown of a test, whose state is then the path of an empty directory. */
int make_directory(void **state);
int remove_directory(void **state);
#define TEST_IN_DIRECTORY(test)                                                                    \
    cmocka_unit_test_setup_teardown(test, make_directory, remove_directory)

#endif
