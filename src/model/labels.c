/* Sorts functions, and gives a suffix to each name that another function has too. */
#include "model/labels.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/heap_paths.h"

static uint32_t context_depth(const struct profile *profile, uint32_t id) {
    uint32_t depth = 0;
    for (; (id = profile->functions.items[id].context) != NONE; depth++) {
    }
    return depth;
}

static int compare_text(const struct profile *profile, uint32_t a, uint32_t b) {
    return a == b ? 0 : strcmp(lcg_text(profile, a), lcg_text(profile, b));
}

static int compare_functions(const void *context, uint32_t a, uint32_t b) {
    const struct profile *profile = context;
    uint32_t depth_a = context_depth(profile, a), depth_b = context_depth(profile, b);
    int order = COMPARE(depth_a, depth_b);
    while (order == 0 && a != b) {
        const struct function *x = &profile->functions.items[a], *y = &profile->functions.items[b];
        order = compare_text(profile, x->object, y->object);
        order = order ? order : compare_text(profile, x->file, y->file);
        order = order ? order : COMPARE(x->line, y->line);
        order = order ? order : compare_text(profile, x->name, y->name);
        order = order ? order : COMPARE(x->twin, y->twin);
        order = order ? order : COMPARE(x->level, y->level);
        a = x->context;
        b = y->context;
    }
    return order;
}

/* By string id, for each function's file. Many functions may share one very long path. */
static uint32_t *hash_base_names(const struct profile *profile) {
    uint32_t *hashes = lcg_array_new(profile->strings.all.count, sizeof *hashes);
    for (uint32_t id = 0; hashes && id < profile->functions.count; id++) {
        uint32_t file = profile->functions.items[id].file;
        if (!hashes[file]) {
            const char *base = lcg_base_name(lcg_text(profile, file));
            hashes[file] = (uint32_t)lcg_hash_bytes(1, base, strlen(base));
        }
    }
    return hashes;
}

/* What a viewer compares beside the label: the file's base name and the object, or nothing. */
static uint64_t scope_of(const uint32_t *bases, const struct function *function,
                         enum label_scope scope) {
    return scope == LABEL_WITH_FILE ? (uint64_t)bases[function->file] << 32 | function->object : 0;
}

/* The functions that a viewer would take for one, and those among them that share a file. */
static struct key namesakes(const uint32_t *bases, const struct function *function,
                            enum label_scope scope, bool same_file) {
    uint64_t file = same_file ? function->file : NONE;
    return lcg_key_of_words(file << 32 | function->name, scope_of(bases, function, scope));
}

static bool count_namesakes(struct table *counts, const struct profile *profile,
                            const uint32_t *bases, enum label_scope scope) {
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const struct function *function = &profile->functions.items[id];
        for (int same_file = 0; same_file < 2 && function->plain == id; same_file++) {
            uint64_t *count =
                lcg_table_values(counts, namesakes(bases, function, scope, same_file));
            if (!count) {
                return false;
            }
            ++*count;
        }
    }
    return true;
}

static uint64_t count_of(const struct table *counts, struct key key) {
    uint32_t row = lcg_table_find(counts, key);
    return row == NONE ? 0 : *lcg_table_row(counts, row);
}

bool lcg_says_nothing(const char *name) {
    return lcg_equal(name, NAME_MAIN) || lcg_equal(name, NAME_ANONYMOUS);
}

static void put_plain_label(struct output *out, const struct profile *profile,
                            const struct function *function, const struct table *counts,
                            const uint32_t *bases, enum label_scope scope) {
    const char *name = lcg_text(profile, function->name);
    uint64_t all = count_of(counts, namesakes(bases, function, scope, false));
    uint64_t here = count_of(counts, namesakes(bases, function, scope, true));
    bool says_nothing = scope == LABEL_ALONE && lcg_says_nothing(name);
    bool with_file = all > here || says_nothing;
    bool with_line = (here > 1 || says_nothing) && function->line > 0;

    lcg_put(out, *name ? name : NAME_ANONYMOUS); /* Viewers cannot read an empty name. */
    if (with_file || with_line) {
        lcg_printf(out, " (%s", with_file ? lcg_text(profile, function->file) : "");
        if (with_line) {
            lcg_printf(out, "%s%u", with_file ? ":" : "line ", function->line);
        }
        if (function->twin > 0) {
            lcg_printf(out, " #%u", function->twin + 1);
        }
        lcg_put_char(out, ')');
    }
}

/* Numbers a label that is still not unique, as when a name imitates a suffix. */
static bool make_unique(struct output *label, struct table *seen, uint64_t scope) {
    size_t length = label->length;
    for (uint64_t *first = NULL;;) {
        uint64_t hash = lcg_hash_bytes(0, lcg_output_text(label), label->error ? 0 : label->length);
        struct key key = lcg_key_of_words(hash, scope);
        uint32_t row = lcg_table_find(seen, key);
        if (row == NONE || label->error) {
            return lcg_table_add(seen, key) != NONE;
        }
        first = first ? first : lcg_table_row(seen, row);
        label->length = length;
        lcg_printf(label, " #%u", (unsigned)++*first + 1);
    }
}

/* Contexts are spelt as in `contexts`, which may be `text` itself. */
static bool make_text(char **text, char *const *contexts, const struct profile *profile,
                      const uint32_t *order, enum label_scope scope) {
    struct table counts = {.width = 1}, seen = {.width = 1};
    uint32_t *bases = hash_base_names(profile);
    bool made = bases && count_namesakes(&counts, profile, bases, scope);
    for (uint32_t at = 0; made && at < profile->functions.count; at++) {
        const struct function *function = &profile->functions.items[order[at]];
        struct output label = {0};
        if (function->plain == order[at]) {
            put_plain_label(&label, profile, function, &counts, bases, scope);
        } else if (function->context == NONE) {
            lcg_printf(&label, "%s'%u", text[function->plain], function->level + 1);
        } else {
            lcg_printf(&label, "%s <%s>", text[function->plain], contexts[function->context]);
        }
        made = make_unique(&label, &seen, scope_of(bases, function, scope));
        text[order[at]] = lcg_output_take(&label);
        made = made && text[order[at]];
    }
    free(bases);
    lcg_table_free(&counts);
    lcg_table_free(&seen);
    return made;
}

static void free_text(char **text, uint32_t count) {
    for (uint32_t id = 0; text && id < count; id++) {
        free(text[id]);
    }
    free(text);
}

static bool make_steps(char **text, const struct profile *profile) {
    uint32_t id = 0;
    while (id < profile->functions.count && (text[id] = lcg_copy_text(lcg_last_step(lcg_text(
                                                 profile, profile->functions.items[id].name))))) {
        id++;
    }
    return id == profile->functions.count;
}

bool lcg_labels_make(struct labels *labels, const struct profile *profile, enum label_scope scope) {
    uint32_t count = profile->functions.count;
    *labels = (struct labels){.count = count};
    labels->order = lcg_sorted_ids(count, compare_functions, profile);
    labels->rank = lcg_array_new(count, sizeof *labels->rank);
    labels->text = lcg_array_new(count, sizeof(char *));
    if (!labels->order || !labels->rank || !labels->text) {
        return false;
    }
    for (uint32_t at = 0; at < count; at++) {
        labels->rank[labels->order[at]] = at;
    }
    if (scope == LABEL_IN_STACK && lcg_is_heap(profile)) {
        return make_steps(labels->text, profile);
    }
    scope = scope == LABEL_IN_STACK ? LABEL_ALONE : scope;
    if (!make_text(labels->text, labels->text, profile, labels->order,
                   scope == LABEL_ALONE ? scope : LABEL_AS_CONTEXT)) {
        return false;
    }
    if (scope == LABEL_ALONE) {
        return true;
    }
    /* A context is shown without its file, so it needs a label of its own. */
    char **alone = labels->text;
    labels->text = lcg_array_new(count, sizeof(char *));
    bool made = labels->text && make_text(labels->text, alone, profile, labels->order, scope);
    free_text(alone, count);
    return made;
}

void lcg_labels_free(struct labels *labels) {
    free(labels->order);
    free(labels->rank);
    free_text(labels->text, labels->count);
    *labels = (struct labels){0};
}
