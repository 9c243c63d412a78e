/* What both fuzzers do with an input. */
#ifndef LCG_TEST_FUZZ_EXERCISE_H
#define LCG_TEST_FUZZ_EXERCISE_H

#include <stddef.h>
#include <stdint.h>

/* Reads it as the command reads a file, and uses the profile in every way. Aborts on a fault. */
void fuzz_exercise(const void *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
