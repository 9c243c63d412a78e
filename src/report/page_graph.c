/* The sums of calls are made here, since only the model knows how to count recursion once. */
#include "report/page_graph.h"

#include <stdlib.h>

#include "model/calls.h"

struct graph_writer {
    struct json *json;
    const struct profile *profile;
    const struct summary *summaries;
    const uint32_t *numbers;
    struct table totals[MAX_EVENTS]; /* by event, all with the same rows */
};

void lcg_put_page_number(struct json *json, uint32_t number) {
    lcg_json_difference(json, NULL, number == NONE ? 0 : number, number == NONE);
}

static bool total_calls(struct graph_writer *writer, enum call_grouping grouping) {
    bool ok = true;
    for (uint32_t event = 0; ok && event < writer->profile->event_count; event++) {
        lcg_table_free(&writer->totals[event]);
        ok = lcg_total_calls(&writer->totals[event], &writer->summaries[event], grouping);
    }
    return ok;
}

static bool put_calls(struct graph_writer *writer) {
    bool ok = total_calls(writer, CALLS_BY_CALLEE);
    lcg_json_open(writer->json, "calls", '[');
    for (uint32_t row = 0; ok && row < writer->totals[0].count; row++) {
        struct call call = KEY_AT(struct call, &writer->totals[0], row);
        if (writer->numbers[call.caller] == NONE || writer->numbers[call.callee] == NONE) {
            continue;
        }
        lcg_json_count(writer->json, NULL, writer->numbers[call.caller]);
        lcg_json_count(writer->json, NULL, writer->numbers[call.callee]);
        lcg_json_count(writer->json, NULL, lcg_call_total(&writer->totals[0], row)->calls);
        for (uint32_t event = 0; event < writer->profile->event_count; event++) {
            lcg_json_count(writer->json, NULL, lcg_call_total(&writer->totals[event], row)->cost);
        }
    }
    lcg_json_close(writer->json, ']');
    return ok;
}

/* Fills `dearest`, by the rows of the totals by line and then by event, with a row of `sites` + 1.
 */
static bool find_dearest(const struct graph_writer *writer, struct table *sites,
                         uint32_t *dearest) {
    uint32_t events = writer->profile->event_count;
    for (uint32_t event = 0; event < events; event++) {
        lcg_table_free(sites);
        if (!lcg_total_calls(sites, &writer->summaries[event], CALLS_BY_BOTH)) {
            return false;
        }
        for (uint32_t row = 0; row < sites->count; row++) {
            struct call line = lcg_group_call(KEY_AT(struct call, sites, row), CALLS_BY_LINE);
            uint32_t *best =
                &dearest[(size_t)lcg_table_find(&writer->totals[0], NAMED_KEY(line)) * events +
                         event];
            if (!*best ||
                lcg_call_total(sites, row)->cost > lcg_call_total(sites, *best - 1)->cost) {
                *best = row + 1;
            }
        }
    }
    return true;
}

static bool put_call_lines(struct graph_writer *writer) {
    uint32_t events = writer->profile->event_count, *dearest = NULL;
    struct table sites = {0};
    bool ok = total_calls(writer, CALLS_BY_LINE) &&
              (dearest = lcg_array_new(writer->totals[0].count, events * sizeof *dearest)) &&
              find_dearest(writer, &sites, dearest);
    lcg_json_open(writer->json, "callLines", '[');
    for (uint32_t row = 0; ok && row < writer->totals[0].count; row++) {
        struct call call = KEY_AT(struct call, &writer->totals[0], row);
        if (writer->numbers[call.caller] == NONE ||
            call.file != writer->profile->functions.items[call.caller].file) {
            continue;
        }
        lcg_json_count(writer->json, NULL, writer->numbers[call.caller]);
        lcg_json_count(writer->json, NULL, call.line);
        for (uint32_t event = 0; event < events; event++) {
            lcg_json_count(writer->json, NULL, lcg_call_total(&writer->totals[event], row)->cost);
        }
        for (uint32_t event = 0; event < events; event++) {
            struct call site =
                KEY_AT(struct call, &sites, dearest[(size_t)row * events + event] - 1);
            lcg_put_page_number(writer->json, writer->numbers[site.callee]);
        }
    }
    lcg_json_close(writer->json, ']');
    lcg_table_free(&sites);
    free(dearest);
    return ok;
}

/* A node's number is its id in the profile. */
static bool put_nodes(const struct graph_writer *writer) {
    const struct profile *profile = writer->profile;
    uint32_t events = profile->event_count;
    uint64_t *own = lcg_array_new(profile->functions.count, events * sizeof *own);
    for (uint32_t row = 0; own && row < profile->lines.count; row++) {
        for (uint32_t event = 0; event < events; event++) {
            own[(size_t)lcg_line_at(profile, row).function * events + event] +=
                lcg_table_row(&profile->lines, row)[event];
        }
    }
    lcg_json_open(writer->json, "nodes", '[');
    for (uint32_t id = 0; own && id < profile->functions.count; id++) {
        lcg_put_page_number(writer->json, writer->numbers[id]);
        for (uint32_t event = 0; event < events; event++) {
            lcg_json_count(writer->json, NULL, own[(size_t)id * events + event]);
        }
    }
    lcg_json_close(writer->json, ']');
    bool ok = own != NULL;
    free(own);
    return ok;
}

static void put_edges(const struct graph_writer *writer) {
    const struct profile *profile = writer->profile;
    lcg_json_open(writer->json, "edges", '[');
    for (uint32_t row = 0; row < profile->edges.count; row++) {
        struct call edge = lcg_edge_at(profile, row);
        if (writer->numbers[edge.callee] == NONE) {
            continue;
        }
        lcg_put_page_number(writer->json,
                            writer->numbers[edge.caller] == NONE ? NONE : edge.caller);
        lcg_json_count(writer->json, NULL, edge.callee);
        for (uint32_t event = 0; event < profile->event_count; event++) {
            lcg_json_count(writer->json, NULL,
                           lcg_table_row(&profile->edges, row)[EDGE_COSTS + event]);
        }
    }
    lcg_json_close(writer->json, ']');
}

bool lcg_put_page_graph(struct json *json, const struct summary *summaries,
                        const uint32_t *numbers) {
    struct graph_writer writer = {json, summaries[0].profile, summaries, numbers, {{0}}};
    bool ok = put_calls(&writer) && put_call_lines(&writer) && put_nodes(&writer);
    put_edges(&writer);
    for (uint32_t event = 0; event < writer.profile->event_count; event++) {
        lcg_table_free(&writer.totals[event]);
    }
    return ok;
}
