/* Adds to a profile, with every sum checked for overflow. */
#include "model/profile.h"

#include <stdlib.h>

#include "base/text.h"

const char *const lcg_state_names[STATE_COUNT] = {
    [STATE_COMPILED] = "compiled",
    [STATE_INTERPRETER] = "interpreter",
    [STATE_C] = "C",
    [STATE_COLLECTOR] = "collector",
    [STATE_COMPILER] = "compiler",
    [STATE_WAITING] = "waiting",
};

const char *const lcg_figure_names[FIGURE_COUNT] = {
    [FIGURE_RECORDINGS] = "Recordings",
    [FIGURE_TRACES] = "Compiled traces",
    [FIGURE_CPU_MICROSECONDS] = "CPU microseconds",
    [FIGURE_REAL_MICROSECONDS] = "Real microseconds",
    [FIGURE_STACK_READS] = "Stack reads",
    [FIGURE_DROPPED_RECORDS] = "Dropped records",
    [FIGURE_DROPPED_CAPTURES] = "Dropped captures",
    [FIGURE_STATES + STATE_COMPILED] = "Samples in compiled code",
    [FIGURE_STATES + STATE_INTERPRETER] = "Samples in the interpreter",
    [FIGURE_STATES + STATE_C] = "Samples in C",
    [FIGURE_STATES + STATE_COLLECTOR] = "Samples in the collector",
    [FIGURE_STATES + STATE_COMPILER] = "Samples in the compiler",
    [FIGURE_STATES + STATE_WAITING] = "Samples of waiting",
};

void lcg_profile_init(struct profile *profile) {
    *profile = (struct profile){
        .counts_calls = true, .states.width = STATE_COUNT, .jit_causes.width = JIT_VALUES};
    lcg_profile_string(profile, "");
}

void lcg_profile_free(struct profile *profile) {
    lcg_strings_free(&profile->strings);
    lcg_strings_free(&profile->function_index);
    free(profile->periods.items);
    free(profile->warnings.items);
    free(profile->notes.items);
    free(profile->samples.items);
    free(profile->functions.items);
    lcg_table_free(&profile->lines);
    lcg_table_free(&profile->edges);
    lcg_table_free(&profile->nested);
    lcg_table_free(&profile->corrections);
    lcg_table_free(&profile->stacks);
    lcg_table_free(&profile->labelled);
    lcg_timeline_free(&profile->timeline);
    lcg_table_free(&profile->states);
    lcg_table_free(&profile->jit_causes);
    *profile = (struct profile){0};
}

void lcg_profile_fail(struct profile *profile, const char *failure) {
    if (!profile->failure) {
        profile->failure = failure;
    }
}

uint32_t lcg_profile_string(struct profile *profile, const char *text) {
    uint32_t id = lcg_intern_text(&profile->strings, text);
    if (id == NONE) {
        lcg_profile_fail(profile, OUT_OF_MEMORY);
        return 0;
    }
    return id;
}

void lcg_profile_add_event(struct profile *profile, const char *name, const char *description) {
    if (profile->event_count == MAX_EVENTS) {
        lcg_profile_fail(profile, "more than 32 events");
        return;
    }
    struct event_type type = lcg_event_type(name);
    description = description ? description : type.description;
    struct event *event = &profile->events[profile->event_count++];
    event->name = lcg_profile_string(profile, name);
    event->description = description ? lcg_profile_string(profile, description) : 0;
    event->unit = type.unit;
    event->combination = type.combination;
    profile->lines.width = profile->nested.width = profile->stacks.width = profile->event_count;
    profile->corrections.width = profile->labelled.width = profile->event_count;
    profile->edges.width = EDGE_COSTS + profile->event_count;
}

uint32_t lcg_profile_find_event(const struct profile *profile, const char *name) {
    uint32_t found = NONE;
    for (uint32_t event = 0; event < profile->event_count && !profile->failure; event++) {
        const char *held = lcg_text(profile, profile->events[event].name);
        if (lcg_equal(held, name)) {
            return event;
        }
        if (found == NONE && lcg_equal_ignoring_case(held, name)) {
            found = event;
        }
    }
    return found;
}

static struct origin combine_origins(struct origin a, struct origin b) {
    if (!a.source || !b.source) {
        return a.source || (!b.source && (a.text || a.name)) ? a : b;
    }
    return (struct origin){a.source == b.source ? a.source : SOURCE_OUTDATED,
                           a.text == b.text ? a.text : 0, a.name == b.name ? a.name : 0};
}

static bool is_node(struct function function) {
    return function.context != NONE || function.level > 0;
}

static uint32_t add_function(struct profile *profile, struct function function) {
    uint32_t id = NONE;
    if (!profile->failure && ARRAY_RESERVE(profile->functions, profile->functions.count + 1)) {
        id = lcg_intern(&profile->function_index, &function, offsetof(struct function, plain));
    }
    if (id == NONE) {
        lcg_profile_fail(profile, OUT_OF_MEMORY);
        return 0;
    }
    if (id == profile->functions.count) {
        function.plain = is_node(function) ? function.plain : id;
        profile->functions.items[profile->functions.count++] = function;
    }
    struct origin *origin = &profile->functions.items[id].origin;
    *origin = combine_origins(*origin, function.origin);
    return id;
}

uint32_t lcg_profile_function(struct profile *profile, struct function function) {
    if (is_node(function)) {
        struct function plain = function;
        plain.context = NONE;
        plain.level = 0;
        function.plain = add_function(profile, plain);
        function.origin = (struct origin){0};
    }
    return add_function(profile, function);
}

uint32_t lcg_profile_named_function(struct profile *profile, const char *name, const char *file,
                                    uint32_t line) {
    struct function function = {.line = line, .context = NONE};
    function.name = lcg_profile_string(profile, name);
    function.file = lcg_profile_string(profile, file);
    return lcg_profile_function(profile, function);
}

uint32_t lcg_profile_find_function(const struct profile *profile, struct function function) {
    return lcg_strings_find(&profile->function_index, &function, offsetof(struct function, plain));
}

bool lcg_profile_is_root(const struct profile *profile, uint32_t function) {
    const struct function *held = &profile->functions.items[function];
    return lcg_equal(lcg_text(profile, held->name), NAME_ROOT) &&
           lcg_equal(lcg_text(profile, held->file), FILE_NATIVE);
}

bool lcg_profile_has_root(const struct profile *profile) {
    struct function root = {.context = NONE};
    root.name = lcg_strings_find(&profile->strings, NAME_ROOT, strlen(NAME_ROOT));
    root.file = lcg_strings_find(&profile->strings, FILE_NATIVE, strlen(FILE_NATIVE));
    return lcg_profile_find_function(profile, root) != NONE;
}

bool lcg_profile_has_origins(const struct profile *profile) {
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        if (lcg_has_origin(&profile->functions.items[id])) {
            return true;
        }
    }
    return false;
}

void lcg_profile_sum(struct profile *profile, uint64_t *sums, const uint64_t *values,
                     uint32_t count) {
    if (!sums) {
        lcg_profile_fail(profile, OUT_OF_MEMORY);
        return;
    }
    for (uint32_t at = 0; at < count; at++) {
        if (__builtin_add_overflow(sums[at], values[at], &sums[at])) {
            lcg_profile_fail(profile, "the costs add up to more than 64 bits hold");
        }
    }
}

/* Rows of zeroes are left out, so that equal profiles have equal rows. */
static void add_row(struct profile *profile, struct table *table, struct key key,
                    const uint64_t *values) {
    for (uint32_t at = 0; at < table->width; at++) {
        if (values[at] != 0) {
            lcg_profile_sum(profile, lcg_table_values(table, key), values, table->width);
            return;
        }
    }
}

void lcg_profile_add_cost(struct profile *profile, struct place place, const uint64_t *costs) {
    add_row(profile, &profile->lines, NAMED_KEY(place), costs);
    lcg_profile_sum(profile, profile->totals, costs, profile->event_count);
}

void lcg_profile_add_call(struct profile *profile, struct place site, uint32_t callee,
                          uint64_t calls, const uint64_t *costs) {
    uint64_t values[EDGE_COSTS + MAX_EVENTS];
    values[EDGE_CALLS] = calls;
    memcpy(values + EDGE_COSTS, costs, profile->event_count * sizeof *costs);
    struct call call = {site.function, site.file, site.line, callee};
    lcg_profile_sum(profile, lcg_table_values(&profile->edges, NAMED_KEY(call)), values,
                    profile->edges.width);
}

void lcg_profile_add_nested(struct profile *profile, uint32_t function, const uint64_t *costs) {
    add_row(profile, &profile->nested, KEY(function), costs);
}

void lcg_profile_add_correction(struct profile *profile, struct correction correction,
                                const uint64_t *costs) {
    add_row(profile, &profile->corrections, NAMED_KEY(correction), costs);
}

uint32_t lcg_profile_add_stack(struct profile *profile, uint32_t parent, uint32_t function,
                               uint32_t line, const uint64_t *costs) {
    struct stack_node frame = {parent, function, line};
    uint32_t node = profile->failure ? NONE : lcg_table_add(&profile->stacks, NAMED_KEY(frame));
    lcg_profile_sum(profile, node == NONE ? NULL : lcg_table_row(&profile->stacks, node), costs,
                    profile->event_count);
    return node;
}

void lcg_profile_add_sample(struct profile *profile, struct sample sample) {
    profile->has_samples = true;
    if (!profile->failure && !ARRAY_PUSH(profile->samples, sample)) {
        lcg_profile_fail(profile, OUT_OF_MEMORY);
    }
}

static void add_values(struct profile *profile, struct table *table, struct key key,
                       const uint64_t *values) {
    lcg_profile_sum(profile, lcg_table_values(table, key), values, table->width);
}

void lcg_profile_add_labelled(struct profile *profile, struct labelled labelled,
                              const uint64_t *costs) {
    if (!profile->failure) {
        add_values(profile, &profile->labelled, NAMED_KEY(labelled), costs);
    }
}

void lcg_profile_add_track(struct profile *profile, uint32_t name) {
    if (!profile->failure && !ARRAY_PUSH(profile->timeline.tracks, name)) {
        lcg_profile_fail(profile, OUT_OF_MEMORY);
    }
}

void lcg_profile_add_entry(struct profile *profile, struct entry entry) {
    if (!profile->failure && !ARRAY_PUSH(profile->timeline.entries, entry)) {
        lcg_profile_fail(profile, OUT_OF_MEMORY);
    }
}

void lcg_costs_of_ticks(const struct profile *profile, const struct entry *ticks, uint64_t *costs) {
    for (uint32_t event = 0; event < profile->event_count; event++) {
        bool is_waiting = lcg_equal(lcg_text(profile, profile->events[event].name), EVENT_WAITING);
        costs[event] = !is_waiting || ticks->state == STATE_WAITING ? ticks->weight : 0;
    }
}

void lcg_profile_add_states(struct profile *profile, uint32_t function,
                            const uint64_t samples[STATE_COUNT]) {
    if (!profile->failure) {
        add_values(profile, &profile->states, KEY(profile->functions.items[function].plain),
                   samples);
    }
}

void lcg_profile_add_jit_cause(struct profile *profile, struct jit_cause cause,
                               const uint64_t values[JIT_VALUES]) {
    add_values(profile, &profile->jit_causes, NAMED_KEY(cause), values);
}
