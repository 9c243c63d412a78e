/* Adds costs up by function, line, file, folder, caller or callee, and sorts the rows. */
#include "report/rows.h"

#include <stdlib.h>

#include "base/path.h"
#include "base/text.h"
#include "model/calls.h"
#include "report/places.h"

/* Each level holds a copy of the path so far, which a bad file could make quadratic. */
enum { MAX_FOLDER_DEPTH = 64 };

#define NO_FOLDER "(no folder)"
#define NO_LABEL "(no label)"

struct maker {
    struct rows *rows;
    const struct summary *summary;
    struct row_request request;
    struct table index; /* its row n belongs to row n */
    bool failed;
};

/* Returns the row's number, or NONE. */
static uint32_t add(struct maker *maker, struct key key, struct row row) {
    uint32_t at = maker->failed ? NONE : lcg_table_add(&maker->index, key);
    if (at == NONE || (at == maker->rows->all.count && !ARRAY_RESERVE(maker->rows->all, at + 1))) {
        maker->failed = true;
        return NONE;
    }
    struct row *held = &maker->rows->all.items[at];
    if (at == maker->rows->all.count) {
        *held = row;
        maker->rows->all.count++;
    } else {
        held->cost += row.cost;
    }
    return at;
}

struct row lcg_function_row(const struct profile *profile, uint32_t id) {
    const struct function *function = &profile->functions.items[id];
    return (struct row){
        .function = id, .file = lcg_text(profile, function->file), .line = function->line};
}

static void add_functions(struct maker *maker) {
    const struct summary *summary = maker->summary;
    for (uint32_t at = 0; at < summary->count; at++) {
        uint32_t id = summary->order[at];
        struct function_total total = summary->totals[id];
        struct row row = lcg_function_row(summary->profile, id);
        row.cost = maker->request.by_inclusive ? total.inclusive : total.self;
        row.calls = total.calls;
        if (maker->request.selected[id] && !ARRAY_PUSH(maker->rows->all, row)) {
            maker->failed = true;
        }
    }
}

static uint32_t add_path(struct maker *maker, const char *path, size_t length, uint64_t cost) {
    uint32_t id = lcg_intern(&maker->rows->paths, path, length);
    if (id == NONE) {
        maker->failed = true;
        return NONE;
    }
    struct row row = {.function = NONE, .file = lcg_string(&maker->rows->paths, id), .cost = cost};
    return add(maker, KEY(id), row);
}

/* The index keeps the number of each folder's parent, plus one. */
static uint32_t add_folder(struct maker *maker, const char *path, size_t length, uint64_t cost,
                           uint32_t parent) {
    uint32_t at = add_path(maker, path, length, cost);
    if (at != NONE && parent != NONE) {
        *lcg_table_row(&maker->index, at) = (uint64_t)parent + 1;
    }
    return at;
}

static void add_folders_of(struct maker *maker, const char *file, uint64_t cost) {
    if (!lcg_names_a_file(file)) {
        add_path(maker, NO_FOLDER, strlen(NO_FOLDER), cost);
        return;
    }
    char *path = lcg_direct_path(NULL, file);
    if (!path) {
        maker->failed = true;
        return;
    }
    size_t end = strcspn(path, "/");
    bool outside = path[end] && (end == 0 || path[end - 1] == ':' || lcg_starts_with(path, "../"));
    uint32_t parent = outside ? NONE : add_path(maker, ".", 1, cost);
    for (uint32_t depth = 0; path[end] && depth < MAX_FOLDER_DEPTH; depth++) {
        parent = add_folder(maker, path, MAX(end, 1), cost, parent);
        end += 1 + strcspn(path + end + 1, "/");
    }
    free(path);
}

static void mark_leading_folders(struct maker *maker) {
    struct row *rows = maker->rows->all.items;
    for (uint32_t at = 0; !maker->failed && at < maker->rows->all.count; at++) {
        uint64_t parent = *lcg_table_row(&maker->index, at);
        if (parent > 0 && rows[parent - 1].cost == rows[at].cost) {
            rows[parent - 1].only_leads_on = true;
        }
    }
}

/* `file_costs` is by string id. */
static void add_files(struct maker *maker, const uint64_t *file_costs) {
    const struct profile *profile = maker->summary->profile;
    for (uint32_t file = 0; file < profile->strings.all.count; file++) {
        const char *path = file ? lcg_tidy_path(lcg_text(profile, file)) : FILE_UNKNOWN;
        if (file_costs[file] > 0 && maker->request.kind == ROWS_FILES) {
            add_path(maker, path, strlen(path), file_costs[file]);
        } else if (file_costs[file] > 0 && maker->request.kind == ROWS_TYPES) {
            size_t brackets = *path == '[' && lcg_ends_with(path, "]");
            add_path(maker, path + brackets, strlen(path) - 2 * brackets, file_costs[file]);
        } else if (file_costs[file] > 0) {
            add_folders_of(maker, path, file_costs[file]);
        }
    }
    mark_leading_folders(maker);
}

static void add_own_costs(struct maker *maker) {
    const struct profile *profile = maker->summary->profile;
    uint64_t *file_costs = lcg_array_new(profile->strings.all.count, sizeof *file_costs);
    if (!file_costs) {
        maker->failed = true;
        return;
    }
    for (uint32_t at = 0; at < profile->lines.count; at++) {
        struct place place = lcg_line_at(profile, at);
        uint64_t cost = lcg_table_row(&profile->lines, at)[maker->summary->event];
        place.function = profile->functions.items[place.function].plain;
        if (cost == 0 || !maker->request.selected[place.function]) {
            continue;
        }
        file_costs[place.file] += cost;
        if (maker->request.kind == ROWS_LINES) {
            add(maker, NAMED_KEY(place),
                (struct row){.owner = maker->request.by_owner ? place.function : 0,
                             .function = place.function,
                             .file = lcg_text(profile, place.file),
                             .line = place.line,
                             .cost = cost});
        }
    }
    if (maker->request.kind != ROWS_LINES) {
        add_files(maker, file_costs);
    }
    free(file_costs);
}

static void add_labels(struct maker *maker) {
    const struct summary *summary = maker->summary;
    const struct profile *profile = summary->profile;
    uint64_t rest = 0;
    for (uint32_t at = 0; at < summary->count; at++) {
        uint32_t id = summary->order[at];
        rest += maker->request.selected[id] ? summary->totals[id].self : 0;
    }
    for (uint32_t row = 0; row < profile->labelled.count; row++) {
        struct labelled place = lcg_labelled_at(profile, row);
        uint32_t id = profile->functions.items[lcg_stack_at(profile, place.stack).function].plain;
        uint64_t cost = lcg_table_row(&profile->labelled, row)[summary->event];
        if (cost > 0 && maker->request.selected[id]) {
            add_path(maker, lcg_text(profile, place.label),
                     profile->strings.all.items[place.label].length, cost);
            rest -= MIN(rest, cost);
        }
    }
    if (rest > 0) {
        add_path(maker, NO_LABEL, strlen(NO_LABEL), rest);
    }
}

static void add_calls(struct maker *maker) {
    struct table totals = {0};
    bool wants_callers = maker->request.kind == ROWS_CALLERS;
    maker->failed = !lcg_total_calls(&totals, maker->summary, CALLS_BY_CALLEE);
    for (uint32_t at = 0; !maker->failed && at < totals.count; at++) {
        struct call call = KEY_AT(struct call, &totals, at);
        struct row row =
            lcg_function_row(maker->summary->profile, wants_callers ? call.caller : call.callee);
        row.owner = wants_callers ? call.callee : call.caller;
        row.calls = lcg_call_total(&totals, at)->calls;
        row.cost = lcg_call_total(&totals, at)->cost;
        maker->failed = maker->request.selected[row.owner] && !ARRAY_PUSH(maker->rows->all, row);
    }
    lcg_table_free(&totals);
}

static int compare_rows(const void *context, uint32_t a, uint32_t b) {
    const struct maker *maker = context;
    const struct row *x = &maker->rows->all.items[a], *y = &maker->rows->all.items[b];
    const uint32_t *rank = maker->summary->labels.rank;
    int order = COMPARE(x->owner, y->owner);
    order = order ? order : COMPARE(y->cost, x->cost);
    if (order || maker->request.kind == ROWS_FUNCTIONS) {
        return order; /* Functions that tie keep the summary's order. */
    }
    order = x->file == y->file ? 0 : strcmp(x->file, y->file);
    order = order ? order : COMPARE(x->line, y->line);
    return order || x->function == NONE ? order : COMPARE(rank[x->function], rank[y->function]);
}

static bool sort(struct maker *maker) {
    struct rows *rows = maker->rows;
    uint32_t *order = lcg_sorted_ids(rows->all.count, compare_rows, maker);
    struct row *sorted = order ? lcg_array_new(rows->all.count, sizeof *sorted) : NULL;
    if (sorted) {
        for (uint32_t at = 0; at < rows->all.count; at++) {
            sorted[at] = rows->all.items[order[at]];
        }
        free(rows->all.items);
        rows->all.items = sorted;
        rows->all.capacity = rows->all.count;
    }
    free(order);
    return sorted != NULL;
}

bool lcg_rows_make(struct rows *rows, const struct summary *summary, struct row_request request) {
    struct maker maker = {.rows = rows, .summary = summary, .request = request, .index.width = 1};
    *rows = (struct rows){0};
    if (request.kind == ROWS_FUNCTIONS) {
        add_functions(&maker);
    } else if (request.kind == ROWS_CALLERS || request.kind == ROWS_CALLEES) {
        add_calls(&maker);
    } else if (request.kind == ROWS_LABELS) {
        add_labels(&maker);
    } else {
        add_own_costs(&maker);
    }
    lcg_table_free(&maker.index);
    return !maker.failed && sort(&maker);
}

void lcg_rows_free(struct rows *rows) {
    free(rows->all.items);
    lcg_strings_free(&rows->paths);
    *rows = (struct rows){0};
}

static uint32_t first_owned_from(const struct rows *rows, uint32_t owner) {
    uint32_t low = 0, high = rows->all.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (rows->all.items[middle].owner < owner) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct row_list lcg_rows_of(const struct rows *rows, uint32_t owner) {
    uint32_t first = first_owned_from(rows, owner), end = first_owned_from(rows, owner + 1);
    return (struct row_list){first < end ? rows->all.items + first : NULL, end - first};
}
