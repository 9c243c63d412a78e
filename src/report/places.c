/* Tidies paths, and spells a function with its place. */
#include "report/places.h"

#include "base/text.h"

const char *lcg_tidy_path(const char *path) {
    while (lcg_starts_with(path, "./") && path[2] && path[2] != '/') {
        path += 2;
    }
    return path;
}

bool lcg_names_a_file(const char *path) {
    return *path && !lcg_equal(path, FILE_UNKNOWN) && !(*path == '[' && lcg_ends_with(path, "]"));
}

const char *lcg_spell_function(struct output *buffer, const struct summary *summary, uint32_t id) {
    const struct function *function = &summary->profile->functions.items[id];
    const char *name = lcg_text(summary->profile, function->name);
    lcg_output_rewind(buffer);
    lcg_put(buffer, *name ? name : NAME_ANONYMOUS);
    if (function->twin > 0) {
        lcg_printf(buffer, " #%u", function->twin + 1);
    }
    return lcg_output_text(buffer);
}

const char *lcg_spell_place(struct output *buffer, const char *file, uint32_t line) {
    lcg_output_rewind(buffer);
    lcg_put(buffer, *file ? lcg_tidy_path(file) : FILE_UNKNOWN);
    if (line > 0) {
        lcg_printf(buffer, ":%u", line);
    }
    return lcg_output_text(buffer);
}

const char *lcg_spell_definition(struct output *buffer, const struct profile *profile,
                                 uint32_t id) {
    const struct function *function = &profile->functions.items[id];
    const char *file = lcg_text(profile, function->file);
    if (function->object && !lcg_names_a_file(file)) {
        file = lcg_text(profile, function->object);
    }
    return lcg_spell_place(buffer, file, function->line);
}
