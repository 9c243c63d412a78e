/* Lays out a top list as JSON. */
#include "report/heading.h"
#include "report/top_layout.h"

static void put_identity(struct json *json, const struct profile *profile, const struct row *row) {
    const struct function *function = &profile->functions.items[row->function];
    lcg_json_text(json, "name", lcg_text(profile, function->name));
    lcg_json_text(json, "file", row->file);
    lcg_json_count(json, "line", row->line);
    if (function->object) {
        lcg_json_text(json, "object", lcg_text(profile, function->object));
    }
}

static void put_calls(struct json *json, const struct top *top, uint64_t calls) {
    if (top->summary.profile->counts_calls) {
        lcg_json_count(json, "calls", calls);
    } else {
        lcg_json_literal(json, "calls", "null");
    }
}

static void put_neighbours(struct json *json, const struct top *top, const char *key,
                           struct row_list list) {
    lcg_json_open(json, key, '[');
    for (uint32_t at = 0; at < list.count; at++) {
        lcg_json_open(json, NULL, '{');
        put_identity(json, top->summary.profile, &list.items[at]);
        put_calls(json, top, list.items[at].calls);
        lcg_json_count(json, "inclusive", list.items[at].cost);
        lcg_json_close(json, '}');
    }
    lcg_json_close(json, ']');
}

/* A row without a function has its path under `path_key`. */
static void put_own_costs(struct json *json, const struct top *top, const char *key,
                          const char *path_key, struct row_list list) {
    lcg_json_open(json, key, '[');
    for (uint32_t at = 0; at < list.count; at++) {
        lcg_json_open(json, NULL, '{');
        if (list.items[at].function == NONE) {
            lcg_json_text(json, path_key, list.items[at].file);
        } else {
            put_identity(json, top->summary.profile, &list.items[at]);
        }
        lcg_json_count(json, "self", list.items[at].cost);
        lcg_json_close(json, '}');
    }
    lcg_json_close(json, ']');
}

static struct row_list details_of(const struct top *top, const struct rows *rows, uint32_t id) {
    struct row_list list = lcg_rows_of(rows, id);
    if (top->options->function) {
        list.count = lcg_top_cut(top, list);
    }
    return list;
}

static void put_chains(struct json *json, const struct top *top, uint32_t id) {
    const struct profile *profile = top->summary.profile;
    const struct chain *chain;
    lcg_json_open(json, "chains", '[');
    for (uint32_t rank = 0; (chain = lcg_chain_of(&top->chains, id, rank)); rank++) {
        lcg_json_open(json, NULL, '{');
        lcg_json_count(json, "cost", chain->cost);
        lcg_json_open(json, "callers", '[');
        for (uint32_t at = 0; at < chain->length; at++) {
            struct row caller =
                lcg_function_row(profile, top->chains.callers.items[chain->first + at]);
            lcg_json_open(json, NULL, '{');
            put_identity(json, profile, &caller);
            lcg_json_close(json, '}');
        }
        lcg_json_close(json, ']');
        lcg_json_close(json, '}');
    }
    lcg_json_close(json, ']');
}

static void put_functions(struct json *json, const struct top *top) {
    lcg_json_open(json, "functions", '[');
    for (uint32_t at = 0; at < top->shown; at++) {
        const struct row *row = &top->rows.all.items[at];
        uint32_t id = row->function;
        lcg_json_open(json, NULL, '{');
        put_identity(json, top->summary.profile, row);
        put_calls(json, top, row->calls);
        lcg_json_count(json, "self", top->summary.totals[id].self);
        lcg_json_count(json, "inclusive", top->summary.totals[id].inclusive);
        if (lcg_states_of(top->summary.profile, id)) {
            lcg_json_states(json, lcg_states_of(top->summary.profile, id));
        }
        if (top->options->chains > 0) {
            put_chains(json, top, id);
        }
        if (at < top->detailed) {
            put_neighbours(json, top, "callers", details_of(top, &top->callers, id));
            put_neighbours(json, top, "callees", details_of(top, &top->callees, id));
        }
        if (at < top->detailed && top->options->function) {
            put_own_costs(json, top, "lines", "file", details_of(top, &top->lines, id));
        }
        lcg_json_close(json, '}');
    }
    lcg_json_close(json, ']');
}

void lcg_top_as_json(struct output *out, const struct top *top) {
    struct json json = {.out = out};
    struct row_list shown = {top->rows.all.items, top->shown};
    enum grouping by = top->options->by;
    lcg_json_open(&json, NULL, '{');
    lcg_json_profile_heading(&json, &top->summary);
    lcg_json_count(&json, "selected", top->selected_cost);
    lcg_json_count(&json, "omitted", top->rows.all.count - top->shown);
    if (by == BY_FUNCTION || top->options->function) {
        put_functions(&json, top);
    } else if (by == BY_TYPE || by == BY_LABEL) {
        put_own_costs(&json, top, by == BY_TYPE ? "types" : "labels", "name", shown);
    } else if (by == BY_FOLDER) {
        put_own_costs(&json, top, "folders", "folder", shown);
    } else {
        put_own_costs(&json, top, by == BY_LINE ? "lines" : "files", "file", shown);
    }
    lcg_json_close(&json, '}');
    lcg_put_char(out, '\n');
}
