#include "record/sampling.h"

#include "os/signals.h"
#include "vm/resumers.h"

atomic_int lcg_ticks_ignored;

struct reading {
    struct sampler *sampler;
    bool wants_capture, is_cut, failed;
};

static void add_frame(struct reading *reading, struct routine *routine, int line) {
    struct sampler *sampler = reading->sampler;
    if (sampler->frames.count == sampler->depth) {
        reading->is_cut = true;
    } else if (!routine ||
               !ARRAY_PUSH(sampler->frames, (struct seen_frame){routine, MAX(line, 0)})) {
        reading->failed = true;
    }
}

/* False if the innermost frame is the profiler's own. */
static bool read_thread(struct reading *reading, lua_State *thread, struct moment moment) {
    struct sampler *sampler = reading->sampler;
    const struct tracer *tracer = sampler->tracer;
    lua_Debug real;
    bool more = lua_getstack(thread, 0, &real);
    for (int level = 0; more && !reading->is_cut && !reading->failed; level++) {
        lua_Debug frame = real;
        more = lcg_vm_caller(tracer->vm, thread, level + 1, &real);
        if (level == 0 && moment.skips_top) {
            continue;
        }
        struct routine *routine = lcg_catalog_routine(tracer->catalog, thread, &frame);
        enum role role = routine ? routine->role : ROLE_PLAIN;
        if (role == ROLE_HIDDEN && sampler->frames.count == 0) {
            return false;
        }
        if (role == ROLE_HIDDEN ||
            (role == ROLE_FOREIGN && !more && thread == tracer->main_thread && level > 0)) {
            continue;
        }
        int line = level == 0 ? moment.line : 0;
        if (line == 0) {
            lua_getinfo(thread, "l", &frame);
            line = frame.currentline;
        }
        add_frame(reading, routine, line < 0 && routine ? (int)routine->line : line);
        if (routine && reading->wants_capture && !routine->native) {
            reading->wants_capture =
                !lcg_samples_capture(sampler->samples, thread, &frame, routine->parameters);
        }
        if (routine && !routine->name && !tracer->vm->luajit) {
            reading->failed |=
                !lcg_catalog_note_call_site(tracer->catalog, routine, thread, &frame);
        }
    }
    return true;
}

/* The branch of the frames that have been read, or NONE when memory runs out. */
static uint32_t find_branch(struct sampler *sampler) {
    struct graph *graph = sampler->graph;
    struct node *node = graph->nodes.items[0];
    uint32_t branch = NONE;
    for (uint32_t at = sampler->frames.count; at-- > 0;) {
        const struct seen_frame *frame = &sampler->frames.items[at];
        if (!(node = lcg_graph_callee(graph, node, frame->routine)) ||
            (branch = lcg_tree_child(&graph->tree, branch, node->id, frame->line)) == NONE) {
            return NONE;
        }
    }
    return branch;
}

static bool count(struct samples *samples, uint32_t branch, struct moment moment) {
    samples->figures[FIGURE_STACK_READS]++;
    samples->figures[FIGURE_STATES + moment.state] += moment.weight;
    if (samples->records.count == MAX_RECORDS) {
        samples->figures[FIGURE_DROPPED_RECORDS]++;
        return true;
    }
    return !(samples->keeps_records || samples->by_frame) ||
           ARRAY_PUSH(samples->records, (struct sample){branch, moment.weight, moment.state, NONE});
}

static void read_stack(struct sampler *sampler, lua_State *L, struct moment moment) {
    struct tracer *tracer = sampler->tracer;
    struct reading reading = {.sampler = sampler,
                              .wants_capture =
                                  sampler->samples->formatters != LUA_NOREF && !moment.is_spoilt};
    struct resumers resumers;
    sampler->frames.count = 0;
    if (moment.last_name) {
        add_frame(&reading, lcg_catalog_stand_in(tracer->catalog, moment.last_name), 0);
    }
    lcg_find_resumers(&resumers, tracer->vm, tracer->main_thread, L);
    for (uint32_t at = resumers.count; at-- > 0;) {
        if (!read_thread(&reading, resumers.threads[at],
                         at + 1 == resumers.count ? moment : (struct moment){0})) {
            return;
        }
    }
    /* With no frame at all, it is the host that has been busy. */
    if (reading.is_cut || sampler->frames.count == 0) {
        struct routine *mark =
            lcg_catalog_stand_in(tracer->catalog, reading.is_cut ? NAME_DROPPED : NAME_SOME_C);
        reading.failed |= !mark || !ARRAY_PUSH(sampler->frames, (struct seen_frame){mark, 0});
    }
    if (!reading.failed && !moment.last_name && sampler->frames.items[0].routine->native &&
        moment.state == STATE_INTERPRETER) {
        moment.state = STATE_C;
    }
    uint32_t branch = reading.failed ? NONE : find_branch(sampler);
    if (branch == NONE || !count(sampler->samples, branch, moment)) {
        sampler->doubts |= DOUBT_OUT_OF_MEMORY;
    }
    if (branch != NONE) {
        lcg_branch(&sampler->graph->tree, branch)->own.of[0] += moment.weight;
    }
}

void lcg_take_sample(struct sampler *sampler, lua_State *L, struct moment moment) {
    const struct tracer *tracer = sampler->tracer;
    lcg_ticks_ignored++;
    lcg_gate_enter(tracer->exit_duty);
    if (!(sampler->doubts & DOUBT_OUT_OF_MEMORY)) {
        read_stack(sampler, L, moment);
    }
    /* After 1, 2, 4, 8... samples, so that this costs ever less. */
    uint64_t reads = sampler->samples->figures[FIGURE_STACK_READS];
    if (sampler->watches_names && !moment.is_spoilt && (reads & (reads - 1)) == 0) {
        lcg_scan_refresh(tracer->scan, tracer->vm, tracer->catalog->helper);
    }
    lcg_gate_leave(tracer->exit_duty);
    lcg_ticks_ignored--;
    lcg_signals_renew(false);
    lcg_signals_at_safe_point();
}
