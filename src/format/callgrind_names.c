/* Reads the names of files, objects and functions, which may be compressed. */
#include "format/callgrind_body.h"

struct alias *lcg_alias_of(struct body *body, enum name_space space, uint64_t number) {
    uint64_t *values = lcg_table_values(&body->aliases, lcg_key_of_words(number, space));
    if (!values) {
        lcg_reject_line(body->reader.lines, OUT_OF_MEMORY);
    }
    return (struct alias *)values;
}

struct alias *lcg_read_name(struct body *body, enum name_space space, char *text,
                            struct alias *plain) {
    char *rest = text + (*text == '(');
    uint64_t number;
    bool numbered = *text == '(' && lcg_is_digit(*rest), fits = lcg_scan_digits(&rest, &number);
    if (!numbered || *rest != ')') {
        *plain = (struct alias){.text = lcg_read_text(&body->reader, text)};
        return plain;
    }
    struct alias *alias = fits ? lcg_alias_of(body, space, number) : NULL;
    rest = lcg_skip_spaces(rest + 1);
    if (alias && *rest) {
        alias->text = lcg_read_text(&body->reader, rest);
        alias->spelt = true;
        alias->resolved = false;
    } else if (!fits || (alias && !alias->spelt)) {
        lcg_reject_line(body->reader.lines, "the name %.30s %s", text,
                        fits ? "has not been defined" : "has too large a number");
        return NULL;
    }
    return alias;
}

bool lcg_read_path(struct body *body, enum name_space space, char *text, uint32_t *path) {
    struct alias plain;
    const struct alias *alias = lcg_read_name(body, space, text, &plain);
    if (alias) {
        bool is_unknown = alias->text == 0 || alias->text == body->unknown;
        *path = !is_unknown ? alias->text : space == FILES ? body->unknown : 0;
    }
    return alias != NULL;
}

uint32_t lcg_function_numbered(struct body *body, uint64_t number) {
    uint32_t row = lcg_table_find(&body->aliases, lcg_key_of_words(number, FUNCTIONS));
    const struct alias *alias =
        row == NONE ? NULL : (struct alias *)lcg_table_row(&body->aliases, row);
    if (!alias || !alias->resolved) {
        lcg_reject_line(body->reader.lines, "function %llu has not been defined",
                        (unsigned long long)number);
        return NONE;
    }
    return alias->function;
}

bool lcg_read_stack_number(struct body *body, char **text, uint32_t *stack) {
    uint64_t number;
    if (!lcg_read_number(body->reader.lines, text, &number)) {
        return false;
    }
    if (number == 0 || number > body->stacks.count) {
        return lcg_reject_line(body->reader.lines, "stack %llu has not been defined",
                               (unsigned long long)number);
    }
    *stack = body->stacks.items[number - 1];
    return true;
}

/* The name in the file is a label, which may have a suffix after the function's own name. */
static bool add_details(struct body *body, const struct alias *alias, struct function *function) {
    struct profile *profile = body->reader.profile;
    const struct string *label = &profile->strings.all.items[alias->text];
    function->line = alias->line;
    function->twin = alias->twin;
    function->level = alias->level;
    function->origin = alias->origin;
    function->name =
        lcg_intern(&profile->strings, label->text, MIN(alias->name_length, label->length));
    if (function->name == NONE) {
        return lcg_reject_line(body->reader.lines, OUT_OF_MEMORY);
    }
    if (alias->context &&
        (function->context = lcg_function_numbered(body, alias->context)) == NONE) {
        return false;
    }
    uint32_t depth = 0;
    for (uint32_t id = function->context; id != NONE; id = profile->functions.items[id].context) {
        depth++;
    }
    return depth <= MAX_CONTEXT_DEPTH ||
           lcg_reject_line(body->reader.lines, "contexts nest too deeply");
}

bool lcg_read_function(struct body *body, char *text, uint32_t file, uint32_t object,
                       uint32_t *id) {
    struct alias plain, *alias = lcg_read_name(body, FUNCTIONS, text, &plain);
    if (!alias) {
        return false;
    }
    if (!alias->resolved || alias->file != file || alias->object != object) {
        struct function function = {alias->text, file, object, .context = NONE};
        if (alias->detailed && !add_details(body, alias, &function)) {
            return false;
        }
        alias->function = lcg_profile_function(body->reader.profile, function);
        alias->file = file;
        alias->object = object;
        alias->resolved = true;
    }
    *id = alias->function;
    return true;
}
