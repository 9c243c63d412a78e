/* Turns paths into functions, and types into files, as model/heap_paths.h has it. */
#include "record/heap/heap_profile.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/header.h"
#include "model/heap_paths.h"

struct copy {
    struct profile *profile;
    struct vocabulary vocabulary;
    struct holders holders;
    struct copied_path {
        uint64_t own[HELD_COLUMNS], all[HELD_COLUMNS];
        uint32_t function, stack;
    } * paths;
    struct output text;
};

/* A class goes by its __name, or by the name that it is held under. NULL if it has neither. */
static const char *name_of_class(const struct copy *copy, uint32_t row) {
    const struct class_row *class = lcg_class_at(&copy->vocabulary, row);
    const struct path_tree *tree = &copy->holders.tree;
    const char *own =
        class->own_name ? copy->vocabulary.heap->reader->text(class->own_name).bytes : "";
    if (lcg_can_be_step(own)) {
        return own;
    }
    uint32_t path = class->path - 1;
    while (path != NONE && lcg_starts_with(lcg_step_of(tree, path), "__")) {
        path = tree->paths.items[path].parent; /* as in Enemy.__instanceDict */
    }
    return path != NONE && tree->paths.items[path].parent != NONE &&
                   lcg_is_named_step(lcg_step_of(tree, path))
               ? lcg_step_of(tree, path)
               : NULL;
}

static uint32_t add_text(struct copy *copy) {
    if (copy->text.error) {
        lcg_profile_fail(copy->profile, OUT_OF_MEMORY);
    }
    uint32_t id = lcg_profile_string(copy->profile, lcg_output_text(&copy->text));
    lcg_output_rewind(&copy->text);
    return id;
}

static uint32_t file_of_type(struct copy *copy, struct holding holding) {
    static const char *const kinds[] = {
        [OBJECT_STRING] = "string",      [OBJECT_TABLE] = "table",
        [OBJECT_FUNCTION] = "function",  [OBJECT_USERDATA] = "userdata",
        [OBJECT_THREAD] = "thread",      [OBJECT_CDATA] = "cdata",
        [OBJECT_PROTOTYPE] = "bytecode", [OBJECT_TRACE] = "compiled code",
        [OBJECT_KINDS] = "no object"};
    const char *class = holding.class_row == NONE ? NULL : name_of_class(copy, holding.class_row);
    lcg_printf(&copy->text, "[%s]", class ? class : kinds[holding.kind]);
    return add_text(copy);
}

static bool add_unexplained(struct holders *holders, uint64_t size) {
    uint64_t found = 0;
    for (uint32_t row = 0; row < holders->holdings.count; row++) {
        found += lcg_table_row(&holders->holdings, row)[HELD_BYTES];
    }
    found -= holders->uncounted_bytes;
    struct holding rest = {lcg_path_tree_step(&holders->tree, NONE, STEP_UNEXPLAINED), OBJECT_KINDS,
                           NONE};
    uint64_t *held =
        rest.path == NONE ? NULL : lcg_table_values(&holders->holdings, NAMED_KEY(rest));
    if (held) {
        held[HELD_BYTES] = size - MIN(size, found);
    }
    return held != NULL;
}

static void add_up(struct copy *copy) {
    const struct holders *holders = &copy->holders;
    for (uint32_t row = 0; row < holders->holdings.count; row++) {
        struct copied_path *path =
            &copy->paths[KEY_AT(struct holding, &holders->holdings, row).path];
        lcg_profile_sum(copy->profile, path->own, lcg_table_row(&holders->holdings, row),
                        HELD_COLUMNS);
    }
    for (uint32_t at = holders->tree.paths.count; at-- > 0;) {
        uint32_t parent = holders->tree.paths.items[at].parent;
        lcg_profile_sum(copy->profile, copy->paths[at].all, copy->paths[at].own, HELD_COLUMNS);
        if (parent != NONE) {
            lcg_profile_sum(copy->profile, copy->paths[parent].all, copy->paths[at].all,
                            HELD_COLUMNS);
        }
    }
}

static void copy_path(struct copy *copy, uint32_t at, uint32_t root) {
    struct profile *profile = copy->profile;
    struct copied_path *path = &copy->paths[at];
    uint32_t parent = copy->holders.tree.paths.items[at].parent;
    uint32_t holder = parent == NONE ? root : copy->paths[parent].function;
    if (parent != NONE) {
        lcg_printf(&copy->text, "%s%c", lcg_text(profile, profile->functions.items[holder].name),
                   PATH_SEPARATOR);
    }
    lcg_put(&copy->text, lcg_step_of(&copy->holders.tree, at));
    struct function function = {.name = add_text(copy), .context = NONE};
    function.file = lcg_profile_string(profile, FILE_HEAP);
    path->function = lcg_profile_function(profile, function);
    path->stack = lcg_profile_add_stack(profile, parent == NONE ? NONE : copy->paths[parent].stack,
                                        path->function, 0, path->own);
    lcg_profile_add_call(profile, (struct place){holder, profile->functions.items[holder].file, 0},
                         path->function, 1, path->all);
}

/* A path is left out if others have taken all its objects. */
static void copy_paths(struct copy *copy) {
    struct profile *profile = copy->profile;
    const struct holders *holders = &copy->holders;
    uint32_t root = lcg_profile_named_function(profile, NAME_ROOT, FILE_NATIVE, 0);
    add_up(copy);
    for (uint32_t at = 0; at < holders->tree.paths.count && !profile->failure; at++) {
        if (copy->paths[at].all[HELD_BYTES] > 0) {
            copy_path(copy, at, root);
        }
    }
    for (uint32_t row = 0; row < holders->holdings.count && !profile->failure; row++) {
        struct holding holding = KEY_AT(struct holding, &holders->holdings, row);
        const uint64_t *held = lcg_table_row(&holders->holdings, row);
        if (held[HELD_BYTES] > 0) {
            lcg_profile_add_cost(
                profile,
                (struct place){copy->paths[holding.path].function, file_of_type(copy, holding), 0},
                held);
        }
    }
}

void lcg_fill_heap_profile(struct profile *profile, struct heap *heap, struct own_objects own,
                           uint64_t size) {
    struct copy copy = {.profile = profile};
    lcg_profile_set_mode(profile, MODE_HEAP);
    lcg_profile_add_event(profile, EVENT_BYTES, NULL);
    lcg_profile_add_event(profile, EVENT_OBJECTS, NULL);
    profile->has_stacks = true;
    if (lcg_vocabulary_learn(&copy.vocabulary, heap) &&
        lcg_holders_find(&copy.holders, &copy.vocabulary, own) &&
        add_unexplained(&copy.holders, size) &&
        (copy.paths = lcg_array_new(copy.holders.tree.paths.count, sizeof *copy.paths))) {
        copy_paths(&copy);
    } else {
        lcg_profile_fail(profile, OUT_OF_MEMORY);
    }
    if (copy.holders.tree.was_full) {
        lcg_profile_warn(profile, WARNING_PATHS_TOO_MANY);
    }
    free(copy.paths);
    lcg_output_close(&copy.text);
    lcg_holders_free(&copy.holders);
    lcg_vocabulary_free(&copy.vocabulary);
}
