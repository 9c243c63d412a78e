/* A first line is put before the input, so that no mutant drifts off to the other reader. */
#include <stdlib.h>
#include <string.h>

#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char first[] = "main 0\n";
    char *text = malloc(sizeof first + size);
    if (text) {
        memcpy(text, first, sizeof first - 1);
        memcpy(text + sizeof first - 1, data, size);
        /* The marks of gzip and UTF-16 count only at the very start. */
        if (size > 0 && (data[0] == 0x1f || data[0] >= 0xfe)) {
            fuzz_exercise(data, size);
        } else {
            fuzz_exercise(text, sizeof first - 1 + size);
        }
        free(text);
    }
    return 0;
}
