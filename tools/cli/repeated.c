#include "repeated.h"

#include "base/text.h"

const char **cli_values(const struct arguments *arguments, const char *flag, uint32_t *count) {
    const char **values = lcg_array_new(arguments->flags.count, sizeof *values);
    if (!values) {
        cli_die(OUT_OF_MEMORY);
    }
    *count = 0;
    for (uint32_t at = 0; at < arguments->flags.count; at++) {
        if (lcg_equal(arguments->flags.items[at].name, flag)) {
            values[(*count)++] = arguments->flags.items[at].value;
        }
    }
    return values;
}
