/*
 * What LuaJIT's compiler has given up on, and why. A *region* is the loop or function at which a
 * trace began. After an abort it has a *cause*, which is charged with the interpreter's samples in
 * that region until a trace succeeds there. The log lasts as long as the Lua state, since a
 * blacklisting does.
 */
#ifndef LCG_RECORD_STATE_JIT_LOG_H
#define LCG_RECORD_STATE_JIT_LOG_H

#include "model/jit_reasons.h"
#include "record/state/catalog.h"

struct call_frame;

struct logged_cause {
    enum jit_reason reason;
    const char *detail;      /* a name that lasts as long as the Lua state, or NULL */
    struct routine *routine; /* or NULL */
    uint32_t line;
};

struct region {
    struct routine *routine;
    uint32_t start; /* the instruction's index */
    struct line_range lines;
    bool is_side;      /* the trace goes on from another, which therefore exists */
    bool is_too_large; /* with our checks in it */
    uint32_t cause;    /* or NONE */
    uint32_t aborts;
    uint32_t next; /* another region of the routine, or NONE */
};

/* Begin with lcg_jit_log_init. */
struct jit_log {
    ARRAY(struct logged_cause) causes;
    ARRAY(struct region) regions;
    struct table cause_index;  /* its row n belongs to cause n */
    struct table region_index; /* routine: its first region + 1 */

    struct region attempt; /* the trace that is being compiled, if it has a routine */
    uint64_t attempt_samples;
    uint32_t
        last_outcome;    /* the cause that gets the compiler's samples between attempts, or NONE */
    uint32_t last_flush; /* the cause of the last one in this recording, or NONE */

    struct table *costs; /* of the recording that is counting, by cause: JIT_VALUES; or NULL */
    uint64_t *traces;    /* its count of those that were compiled */
};

void lcg_jit_log_init(struct jit_log *log);
void lcg_jit_log_free(struct jit_log *log);

/* These four follow the compiler's events. Past a limit, or without memory, they note less. */

/* Returns whether the trace must do without our checks. The routine may be NULL. */
bool lcg_jit_log_start(struct jit_log *log, struct region attempt);
void lcg_jit_log_success(struct jit_log *log);
void lcg_jit_log_abort(struct jit_log *log, struct logged_cause cause, bool is_blacklisted,
                       bool had_checks);
void lcg_jit_log_flush(struct jit_log *log, enum jit_reason reason);

void lcg_jit_log_charge_compiler(struct jit_log *log, uint32_t weight);

/* The cause that explains why that stack was interpreted, or NONE. */
uint32_t lcg_jit_log_explain(const struct jit_log *log, const struct call_frame *frames,
                             uint32_t count);

/* Whether an abort has been heard of the loop or function that begins on this line. */
bool lcg_jit_log_has_heard(const struct jit_log *log, const struct routine *routine, uint32_t line);

/* True also for NONE. */
bool lcg_jit_log_is_weak(const struct jit_log *log, uint32_t cause);

/* For a cause that has sent no event. NONE if there is no room. */
uint32_t lcg_jit_log_add_cause(struct jit_log *log, struct logged_cause cause);

void lcg_jit_log_charge_interpreter(struct jit_log *log, uint32_t cause, uint32_t weight);

/* A trace takes in the functions that it calls, so an abort explains their samples too. */
enum { MAX_EXPLAINED_FRAMES = 3 };

#endif
