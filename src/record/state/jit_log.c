/* Keeps regions and causes, and joins them with samples. */
#include "record/state/jit_log.h"

#include <stdlib.h>

#include "record/state/call_stack.h"

enum { MAX_CAUSES = 10000, MAX_REGIONS = 20000 };

void lcg_jit_log_init(struct jit_log *log) {
    *log = (struct jit_log){.region_index.width = 1, .last_outcome = NONE, .last_flush = NONE};
}

void lcg_jit_log_free(struct jit_log *log) {
    free(log->causes.items);
    free(log->regions.items);
    lcg_table_free(&log->cause_index);
    lcg_table_free(&log->region_index);
}

/* Keeps the catalog from sweeping it out. */
static void keep(struct routine *routine) {
    if (routine) {
        routine->holders++;
    }
}

uint32_t lcg_jit_log_add_cause(struct jit_log *log, struct logged_cause cause) {
    struct key key = KEY(cause.reason, (uint32_t)(uintptr_t)cause.detail,
                         cause.routine ? cause.routine->id : NONE, cause.line);
    uint32_t id = lcg_table_find(&log->cause_index, key);
    bool has_room = log->causes.count < MAX_CAUSES || !cause.routine;
    if (id == NONE && has_room && lcg_table_make_room(&log->cause_index) &&
        ARRAY_PUSH(log->causes, cause)) {
        id = lcg_table_add(&log->cause_index, key);
        keep(cause.routine);
    }
    return id;
}

static void charge(struct jit_log *log, uint32_t cause, int column, uint64_t amount) {
    uint64_t *values =
        log->costs && cause != NONE && amount > 0 ? lcg_table_values(log->costs, KEY(cause)) : NULL;
    if (values) {
        values[column] += amount;
    }
}

static uint32_t first_region(const struct jit_log *log, const struct routine *routine) {
    uint32_t row = lcg_table_find(&log->region_index, lcg_key_of_pointer(routine));
    return row == NONE ? NONE : (uint32_t)*lcg_table_row(&log->region_index, row) - 1;
}

bool lcg_jit_log_has_heard(const struct jit_log *log, const struct routine *routine,
                           uint32_t line) {
    uint32_t at = first_region(log, routine);
    for (; at != NONE &&
           (log->regions.items[at].is_side || log->regions.items[at].lines.first != line);
         at = log->regions.items[at].next) {
    }
    return at != NONE;
}

static struct region *find_attempted(struct jit_log *log) {
    for (uint32_t at = first_region(log, log->attempt.routine); at != NONE;
         at = log->regions.items[at].next) {
        struct region *region = &log->regions.items[at];
        if (region->start == log->attempt.start && region->is_side == log->attempt.is_side) {
            return region;
        }
    }
    return NULL;
}

static struct region *add_attempted(struct jit_log *log) {
    struct region *region = find_attempted(log), added = log->attempt;
    if (region || !added.routine || log->regions.count == MAX_REGIONS) {
        return region;
    }
    added.cause = NONE;
    added.next = first_region(log, added.routine);
    uint64_t *first = lcg_table_values(&log->region_index, lcg_key_of_pointer(added.routine));
    if (!first || !ARRAY_PUSH(log->regions, added)) {
        return NULL;
    }
    *first = log->regions.count;
    keep(added.routine);
    return &ARRAY_LAST(log->regions);
}

bool lcg_jit_log_is_weak(const struct jit_log *log, uint32_t cause) {
    return cause == NONE || lcg_jit_reasons[log->causes.items[cause].reason].is_weak;
}

static bool explains_better(const struct jit_log *log, const struct region *a,
                            const struct region *b) {
    int order = COMPARE(lcg_jit_log_is_weak(log, b->cause), lcg_jit_log_is_weak(log, a->cause));
    order = order ? order : COMPARE(b->is_side, a->is_side);
    order = order ? order : COMPARE(b->lines.last - b->lines.first, a->lines.last - a->lines.first);
    return (order ? order : COMPARE(a->aborts, b->aborts)) > 0;
}

static uint32_t cause_at(const struct jit_log *log, const struct routine *routine, uint32_t line) {
    const struct region *best = NULL;
    for (uint32_t at = first_region(log, routine); at != NONE; at = log->regions.items[at].next) {
        const struct region *region = &log->regions.items[at];
        if (region->cause != NONE && line >= region->lines.first && line <= region->lines.last &&
            (!best || explains_better(log, region, best))) {
            best = region;
        }
    }
    return best ? best->cause : NONE;
}

static void end_attempt(struct jit_log *log, uint32_t outcome) {
    charge(log, outcome, JIT_COMPILING, log->attempt_samples);
    if (log->attempt.routine) {
        log->attempt.routine->holders--;
    }
    log->attempt.routine = NULL;
    log->attempt_samples = 0;
    log->last_outcome = outcome;
}

bool lcg_jit_log_start(struct jit_log *log, struct region attempt) {
    end_attempt(log, log->last_outcome);
    log->attempt = attempt;
    keep(attempt.routine);
    const struct region *region = find_attempted(log);
    return region && region->is_too_large;
}

/* After a flush, the compiler is making again what it had. */
static uint32_t cause_of_compiling(struct jit_log *log) {
    return log->last_flush != NONE
               ? log->last_flush
               : lcg_jit_log_add_cause(log, (struct logged_cause){.reason = REASON_COMPILING});
}

/* Where side traces keep failing, LuaJIT ends with one that only leads to the interpreter. */
void lcg_jit_log_success(struct jit_log *log) {
    struct region *region = find_attempted(log);
    if (region && !region->is_side) {
        region->cause = NONE;
    }
    if (log->costs) {
        ++*log->traces;
    }
    end_attempt(log, cause_of_compiling(log));
}

static bool is_of_size(enum jit_reason reason) {
    return reason == REASON_TOO_LONG || reason == REASON_TOO_MANY_EXITS ||
           reason == REASON_CODE_TOO_LONG || reason == REASON_TOO_MANY_SPILLS;
}

void lcg_jit_log_abort(struct jit_log *log, struct logged_cause cause, bool is_blacklisted,
                       bool had_checks) {
    struct region *region = add_attempted(log);
    bool may_be_ours = region && had_checks && is_of_size(cause.reason);
    if (may_be_ours || cause.reason == REASON_RETRY || cause.reason == REASON_DOWN_RECURSION ||
        cause.reason == REASON_NO_CODE_MEMORY) { /* The last leads to a flush, which says more. */
        if (may_be_ours) {
            region->is_too_large = true;
        }
        end_attempt(log, cause_of_compiling(log));
        return;
    }
    bool follows = cause.reason == REASON_BLACKLISTED || cause.reason == REASON_INNER_LOOP;
    uint32_t id = follows ? cause_at(log, cause.routine, cause.line) : NONE;
    id = id == NONE ? lcg_jit_log_add_cause(log, cause) : id;
    if (region) {
        region->aborts++;
        region->cause = lcg_jit_log_is_weak(log, id) && !lcg_jit_log_is_weak(log, region->cause)
                            ? region->cause
                            : id;
    }
    charge(log, id, JIT_TIMES, 1);
    charge(log, region ? region->cause : id, JIT_BLACKLISTINGS, is_blacklisted);
    end_attempt(log, id);
}

void lcg_jit_log_flush(struct jit_log *log, enum jit_reason reason) {
    if (log->costs) {
        log->last_flush = lcg_jit_log_add_cause(log, (struct logged_cause){.reason = reason});
        charge(log, log->last_flush, JIT_TIMES, 1);
        end_attempt(log, log->last_flush);
    }
}

void lcg_jit_log_charge_compiler(struct jit_log *log, uint32_t weight) {
    if (log->attempt.routine) {
        log->attempt_samples += weight;
    } else {
        charge(log, log->last_outcome, JIT_COMPILING, weight);
    }
}

uint32_t lcg_jit_log_explain(const struct jit_log *log, const struct call_frame *frames,
                             uint32_t count) {
    uint32_t cause = NONE;
    for (uint32_t at = 0; at < MIN(count, MAX_EXPLAINED_FRAMES) && lcg_jit_log_is_weak(log, cause);
         at++) {
        uint32_t found = cause_at(log, frames[at].routine, frames[at].line);
        cause = cause == NONE || !lcg_jit_log_is_weak(log, found) ? found : cause;
    }
    return cause;
}

void lcg_jit_log_charge_interpreter(struct jit_log *log, uint32_t cause, uint32_t weight) {
    charge(log, cause, JIT_INTERPRETED, weight);
}
