/* Writes folded stacks, sorted, without holding the text of more than one. */
#include <stdlib.h>

#include "base/text.h"
#include "format/folded.h"
#include "model/labels.h"

/* Stacks that read the same are one line, whatever told their frames apart. */
struct folding {
    struct strings names;
    struct table tree; /* by struct named_node: own cost */
};

struct named_node {
    uint32_t parent, name;
};

static struct named_node node_at(const struct folding *folding, uint32_t row) {
    return KEY_AT(struct named_node, &folding->tree, row);
}

static uint32_t frame_name(struct folding *folding, const struct profile *profile,
                           const struct labels *labels, struct stack_node frame) {
    const struct function *function = &profile->functions.items[frame.function];
    bool has_line = profile->stacks_by_line && frame.line > 0;
    const char *label =
        has_line ? lcg_text(profile, function->name) : labels->text[function->plain];
    struct output name = {0};
    lcg_put(&name, *label == '#' ? "\\x23" : ""); /* it would begin a comment */
    lcg_put_escaped_also(&name, label + (*label == '#'), ";");
    if (has_line) {
        lcg_put(&name, " at ");
        lcg_put_escaped_also(&name, lcg_text(profile, function->file), ";");
        lcg_printf(&name, ":%u", frame.line);
    }
    /* flamegraph.pl takes a last word that is a number for a second count. */
    char *space = name.error || !name.data ? NULL : strrchr(name.data, ' ');
    if (space && space[strspn(space, " 0123456789.")] == '\0') {
        *space = '_';
    }
    uint32_t id = name.error ? NONE : lcg_intern_text(&folding->names, lcg_output_text(&name));
    lcg_output_close(&name);
    return id;
}

static bool fold(struct folding *folding, const struct profile *profile, uint32_t event) {
    struct labels labels;
    uint32_t *rows = lcg_array_new(profile->stacks.count, sizeof *rows);
    bool ok = lcg_labels_make(&labels, profile, LABEL_IN_STACK) && rows;
    for (uint32_t node = 0; ok && node < profile->stacks.count; node++) {
        struct stack_node frame = lcg_stack_at(profile, node);
        struct named_node named = {frame.parent == NONE ? NONE : rows[frame.parent],
                                   frame_name(folding, profile, &labels, frame)};
        if ((ok = named.name != NONE &&
                  (rows[node] = lcg_table_add(&folding->tree, NAMED_KEY(named))) != NONE)) {
            *lcg_table_row(&folding->tree, rows[node]) +=
                lcg_table_row(&profile->stacks, node)[event];
        }
    }
    lcg_labels_free(&labels);
    free(rows);
    return ok;
}

/*
 * Whole lines must come out in byte order. So each node is two entries among its siblings: its own
 * line, where a space follows the name, and the lines below it, where a semicolon does.
 */
static int compare_entries(const void *context, uint32_t a, uint32_t b) {
    const struct folding *folding = context;
    struct named_node x = node_at(folding, a / 2), y = node_at(folding, b / 2);
    if (x.parent != y.parent) {
        return COMPARE(x.parent + 1, y.parent + 1);
    }
    const char *texts[2] = {lcg_string(&folding->names, x.name),
                            lcg_string(&folding->names, y.name)};
    for (; *texts[0] && *texts[0] == *texts[1]; texts[0]++, texts[1]++) {
    }
    char ends[2][24];
    for (int side = 0; side < 2; side++) {
        uint32_t entry = side ? b : a;
        if (!*texts[side]) {
            snprintf(ends[side], sizeof ends[side], entry % 2 ? ";" : " %llu",
                     (unsigned long long)*lcg_table_row(&folding->tree, entry / 2));
            texts[side] = ends[side];
        }
    }
    return strcmp(texts[0], texts[1]);
}

/* `order` has the entries of each parent together, and `next` where to go on for each parent. */
static void put_lines(struct output *out, const struct folding *folding, const uint32_t *order,
                      uint32_t *next) {
    const struct table *tree = &folding->tree;
    struct output path = {0};
    for (uint32_t at = 2 * tree->count; at-- > 0;) {
        next[node_at(folding, order[at] / 2).parent + 1] = at;
    }
    for (uint32_t parent = NONE; !path.error;) {
        uint32_t at = next[parent + 1]++;
        if (at >= 2 * tree->count || node_at(folding, order[at] / 2).parent != parent) {
            if (parent == NONE) {
                break;
            }
            path.length -= folding->names.all.items[node_at(folding, parent).name].length + 1;
            parent = node_at(folding, parent).parent;
            continue;
        }
        uint32_t node = order[at] / 2;
        const char *name = lcg_string(&folding->names, node_at(folding, node).name);
        if (order[at] % 2) {
            lcg_printf(&path, "%s;", name);
            parent = node;
        } else if (*lcg_table_row(tree, node) > 0) {
            lcg_put_bytes(out, path.data, path.length);
            lcg_printf(out, "%s %llu\n", name, (unsigned long long)*lcg_table_row(tree, node));
        }
    }
    lcg_output_close_scratch(&path, out);
}

void lcg_write_folded(struct output *out, const struct profile *profile, uint32_t event) {
    struct folding folding = {.tree.width = 1};
    bool folded = fold(&folding, profile, event);
    uint32_t *order =
        folded ? lcg_sorted_ids(2 * folding.tree.count, compare_entries, &folding) : NULL;
    uint32_t *next = lcg_array_new((size_t)folding.tree.count + 1, sizeof *next);
    if (order && next) {
        put_lines(out, &folding, order, next);
    } else {
        lcg_output_fail(out);
    }
    free(order);
    free(next);
    lcg_strings_free(&folding.names);
    lcg_table_free(&folding.tree);
}
