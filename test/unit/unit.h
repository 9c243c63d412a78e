/* What the Check suites share. Each test runs in a process and an empty folder of its own. */
#ifndef LCG_TEST_UNIT_H
#define LCG_TEST_UNIT_H

#include <check.h>
#include <stdint.h>

/* Each suite defines this. */
void add_tests(TCase *tests);

/* A number below `limit`. Every test sees the same sequence on every run. */
uint32_t random_below(uint32_t limit);

void write_text(const char *path, const char *text);

#endif
