/* The input is a whole file, which may be gzipped or UTF-16. */
#include <stdlib.h>
#include <string.h>

#include "exercise.h"

/* Few mutants keep their totals true, and the rest would never get past the reader. */
static void exercise_without_totals(const uint8_t *data, size_t size) {
    static const char totals[] = "\ntotals:", waiver[] = "\ncreator: fuzzer\n";
    static const char version[] = "#lcg version 1";
    const uint8_t *end = memmem(data, size, totals, strlen(totals));
    const uint8_t *mark = end ? memmem(data, (size_t)(end - data), version, strlen(version)) : NULL;
    char *text = mark ? malloc(size + sizeof waiver) : NULL;
    if (text) {
        size_t head = (size_t)(mark - data) + strlen(version), tail = (size_t)(end - data) - head;
        /* NOLINTNEXTLINE(bugprone-not-null-terminated-result) */
        memcpy(text, data, head);
        memcpy(text + head, waiver, sizeof waiver - 1);
        memcpy(text + head + sizeof waiver - 1, data + head, tail);
        fuzz_exercise(text, head + sizeof waiver - 1 + tail);
        free(text);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_exercise(data, size);
    exercise_without_totals(data, size);
    return 0;
}
